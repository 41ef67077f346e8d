// The blocks that a GGUF file's rows are made of, for little-endian targets.
// Most keep their weights by field: field 0 of every byte comes first, then field 1, and so on.
#pragma once

#include <lanepack.h>

// The helpers are static, so no other file depends on how they take vectors.
#pragma clang diagnostic ignored "-Wpsabi"
#define INLINE static inline __attribute__((always_inline))

typedef _Float16 half;

// Activations. `sum` is d times the sum of q, and `sums` has the sum of each 16 of q.
typedef struct { half d; int8_t q[32]; } q8_0;
typedef struct { half d, sum; int8_t q[32]; } q8_1;
typedef struct { float d; int8_t q[256]; int16_t sums[16]; } q8_K;

// 32 weights.
typedef struct { half d; uint8_t q[16]; } q4_0, iq4_nl;
typedef struct { half d, min; uint8_t q[16]; } q4_1;
typedef struct { half d; uint8_t top[4], q[16]; } q5_0;
typedef struct { half d, min; uint8_t top[4], q[16]; } q5_1;
typedef struct { uint8_t exponent, q[16]; } mxfp4;

// 128 weights.
typedef struct { half d; uint8_t signs[16]; } q1_0;

// 256 weights.
typedef struct { uint8_t scales[16], q[64]; half d, dmin; } q2_K;
typedef struct { uint8_t top[32], q[64], scales[8], scale_tops[4]; half d; } q3_K;
typedef struct { half d, dmin; uint8_t scales[12], q[128]; } q4_K;
typedef struct { half d, dmin; uint8_t scales[12], top[32], q[128]; } q5_K;
typedef struct { uint8_t q[128], top[64]; int8_t scales[16]; half d; } q6_K;
typedef struct { half d; uint8_t scale_tops[2], scales[4], q[128]; } iq4_xs;
typedef struct { uint8_t q[64]; half d; } tq2_0;

// 2 to the power of `exponent` - 128: the scale of an mxfp4 block whose values are doubled, to make them integers.
INLINE float half_scale(uint32_t exponent) {
  return __builtin_bit_cast(float, exponent < 2 ? 0x200000u << exponent : (exponent - 1) << 23);
}
