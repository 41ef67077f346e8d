// Rows of GGUF's quantized weights. For each format, with n a multiple of its block:
//
//   void dot_FORMAT(int n, float *sum, const void *weights, const void *activations);
//   void dequantize_FORMAT(int n, float *values, const void *weights);
//
// The activations are q8_1 for q4_1 and q5_1, q8_K for blocks of 256, and otherwise q8_0.
#include "blocks.h"

#define ANY_ORDER _Pragma("clang fp reassociate(on)")
#define UNROLLED _Pragma("unroll")

typedef lp_i32x32 ints;

INLINE ints bytes(const int8_t *q) { return lp_unpack(ints, 8, q); }
INLINE ints bits(const uint8_t *q) { return (ints)lp_unpack(lp_u32x32, 1, q); }
INLINE ints nibbles(const uint8_t *q) { return lp_fields(ints, 0, lp_load(lp_u4x32, q)); }
INLINE ints look_up(const int8_t table[16], const uint8_t *q) {
  return lp_lookup(ints, table, lp_fields(lp_u4x32, 0, lp_load(lp_u4x32, q)));
}

// Field k of 32 bytes. Later fields go on into the next 32 bytes.
INLINE ints field1(const uint8_t *q, int k) { return lp_fields(ints, k, lp_load(lp_u1x256, q)); }
INLINE ints field2(const uint8_t *q, int k) { return lp_fields(ints, k % 4, lp_load(lp_u2x128, q + k / 4 * 32)); }
INLINE ints field4(const uint8_t *q, int k) { return lp_fields(ints, k % 2, lp_load(lp_u4x64, q + k / 2 * 32)); }

INLINE int sum(ints terms) { return __builtin_reduce_add(terms); }
INLINE lp_f32x32 floats(ints quants) { return __builtin_convertvector(quants, lp_f32x32); }

static const int8_t nonlinear[16] = {-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113};
static const int8_t doubled_fp4[16] = {0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};

// Blocks of 32, each of whose weights is scale * quant, plus the block's minimum where it has one.
#define BLOCKS_OF_32(format, activation, scale, quants, plus_in_dot, plus)                    \
  void dot_##format(int n, float *result, const void *weights, const void *activations) {     \
    ANY_ORDER                                                                                 \
    const format *x = weights;                                                                \
    const activation *y = activations;                                                        \
    float total = 0;                                                                          \
    for (int b = 0; b < n / 32; b++, x++, y++)                                                \
      total += (float)(scale) * (float)y->d * (float)sum((quants) * bytes(y->q)) plus_in_dot; \
    *result = total;                                                                          \
  }                                                                                           \
  void dequantize_##format(int n, float *values, const void *weights) {                       \
    const format *x = weights;                                                                \
    for (int b = 0; b < n / 32; b++, x++)                                                     \
      lp_store(values + 32 * b, (float)(scale) * floats(quants) plus);                        \
  }
#define SCALED(format, scale, quants) BLOCKS_OF_32(format, q8_0, scale, quants, , )
#define SCALED_FROM_MIN(format, quants) \
  BLOCKS_OF_32(format, q8_1, x->d, quants, +(float)x->min * (float)y->sum, +(float)x->min)

SCALED(q4_0, x->d, nibbles(x->q) - 8)
SCALED(q5_0, x->d, (nibbles(x->q) | bits(x->top) << 4) - 16)
SCALED(iq4_nl, x->d, look_up(nonlinear, x->q))
SCALED(mxfp4, half_scale(x->exponent), look_up(doubled_fp4, x->q))
SCALED_FROM_MIN(q4_1, nibbles(x->q))
SCALED_FROM_MIN(q5_1, nibbles(x->q) | bits(x->top) << 4)

// Blocks of 128 signs.
void dot_q1_0(int n, float *result, const void *weights, const void *activations) {
  ANY_ORDER
  const q1_0 *x = weights;
  const q8_0 *y = activations;
  float total = 0;
  for (int b = 0; b < n / 128; b++, x++) {
    float part = 0;
    UNROLLED for (int g = 0; g < 4; g++, y++)
      part += (float)y->d * (float)sum((2 * bits(x->signs + 4 * g) - 1) * bytes(y->q));
    total += (float)x->d * part;
  }
  *result = total;
}

void dequantize_q1_0(int n, float *values, const void *weights) {
  const q1_0 *x = weights;
  for (int b = 0; b < n / 128; b++, x++)
    for (int g = 0; g < 4; g++, values += 32)
      lp_store(values, (float)x->d * floats(2 * bits(x->signs + 4 * g) - 1));
}

// Blocks of 256, in which each 16 weights are d * scale * (quant - zero) - dmin * min.
typedef struct {
  float d, dmin;
  int zero;
  lp_i8x16 scale, min;
} scales;

INLINE lp_i32x16 widened(lp_i8x16 numbers) { return __builtin_convertvector(numbers, lp_i32x16); }

// The sum of all activations, each times the number for its 16.
INLINE int weighted_sum(const q8_K *y, lp_i32x16 numbers) {
  return __builtin_reduce_add(lp_unpack(lp_i32x16, 16, y->sums) * numbers);
}

// `quants` gives the 32 quants of group g.
#define BLOCKS_OF_256(format, quants)                                                                     \
  void dot_##format(int n, float *result, const void *weights, const void *activations) {                 \
    ANY_ORDER                                                                                             \
    const format *x = weights;                                                                            \
    const q8_K *y = activations;                                                                          \
    float total = 0;                                                                                      \
    for (int b = 0; b < n / 256; b++, x++, y++) {                                                         \
      const scales s = scales_##format(x);                                                                \
      const lp_i32x16 scale = widened(s.scale);                                                           \
      int dot = -s.zero * weighted_sum(y, scale);                                                         \
      UNROLLED for (int g = 0; g < 8; g++) {                                                              \
        const ints products = (quants) * bytes(y->q + 32 * g);                                            \
        dot += scale[2 * g] * __builtin_reduce_add(products.lo);                                          \
        dot += scale[2 * g + 1] * __builtin_reduce_add(products.hi);                                      \
      }                                                                                                   \
      total += y->d * (s.d * (float)dot - s.dmin * (float)weighted_sum(y, widened(s.min)));               \
    }                                                                                                     \
    *result = total;                                                                                      \
  }                                                                                                       \
  void dequantize_##format(int n, float *values, const void *weights) {                                   \
    const format *x = weights;                                                                            \
    for (int b = 0; b < n / 256; b++, x++) {                                                              \
      const scales s = scales_##format(x);                                                                \
      UNROLLED for (int g = 0; g < 8; g++, values += 32) {                                                \
        const lp_f32x32 q = floats((quants) - s.zero);                                                    \
        lp_store(values, s.d * (float)s.scale[2 * g] * q.lo - s.dmin * (float)s.min[2 * g]);              \
        lp_store(values + 16, s.d * (float)s.scale[2 * g + 1] * q.hi - s.dmin * (float)s.min[2 * g + 1]); \
      }                                                                                                   \
    }                                                                                                     \
  }

// Gives both halves of each group of 32 its number.
INLINE lp_i8x16 twice(lp_i8x8 numbers) {
  lp_i8x16 both;
  both.even = both.odd = numbers;
  return both;
}

// Eight scales and eight minimums of 6 bits. The first four of each have the bytes of words x and y, and lend the top
// bits of those to the last four, whose low bits share word z.
INLINE scales six_bit_scales(half d, half dmin, const uint8_t *packed) {
  typedef uint32_t words __attribute__((ext_vector_type(4)));
  const words w = lp_load(words, packed); // its last word belongs to the next member
  const words low = w.xzyz >> (words){0, 0, 0, 4} & (words){0x3F3F3F3F, 0x0F0F0F0F, 0x3F3F3F3F, 0x0F0F0F0F};
  const lp_i8x16 both = (lp_i8x16)(low | (w.xxyy >> 2 & (words){0, 0x30303030, 0, 0x30303030}));
  return (scales){.d = d, .dmin = dmin, .scale = twice(both.lo), .min = twice(both.hi)};
}

INLINE scales scales_q2_K(const q2_K *x) {
  const lp_u4x32 both = lp_load(lp_u4x32, x->scales);
  const lp_i8x16 scale = lp_fields(lp_i8x16, 0, both), min = lp_fields(lp_i8x16, 1, both);
  return (scales){.d = x->d, .dmin = x->dmin, .scale = scale, .min = min};
}

INLINE scales scales_q3_K(const q3_K *x) {
  typedef unsigned _BitInt(4) u4x16 __attribute__((ext_vector_type(16)));
  typedef unsigned _BitInt(2) u2x16 __attribute__((ext_vector_type(16)));
  const lp_i8x16 low = lp_fields(lp_i8x16, 0, lp_load(u4x16, x->scales));
  const lp_i8x16 top = lp_fields(lp_i8x16, 0, lp_load(u2x16, x->scale_tops));
  return (scales){.d = x->d, .zero = 4, .scale = (low | top << 4) - 32};
}

INLINE scales scales_q4_K(const q4_K *x) { return six_bit_scales(x->d, x->dmin, x->scales); }
INLINE scales scales_q5_K(const q5_K *x) { return six_bit_scales(x->d, x->dmin, x->scales); }
INLINE scales scales_q6_K(const q6_K *x) {
  return (scales){.d = x->d, .zero = 32, .scale = lp_load(lp_i8x16, x->scales)};
}

INLINE scales scales_iq4_xs(const iq4_xs *x) {
  const lp_u8x8 scale = lp_unpack(lp_u8x8, 4, x->scales) | lp_unpack(lp_u8x8, 2, x->scale_tops) << 4;
  return (scales){.d = x->d, .scale = twice((lp_i8x8)scale - 32)};
}

INLINE scales scales_tq2_0(const tq2_0 *x) { return (scales){.d = x->d, .zero = 1, .scale = 1}; }

BLOCKS_OF_256(q2_K, field2(x->q, g))
BLOCKS_OF_256(q3_K, field2(x->q, g) | field1(x->top, g) << 2)
BLOCKS_OF_256(q4_K, field4(x->q, g))
BLOCKS_OF_256(q5_K, field4(x->q, g) | field1(x->top, g) << 4)
// Its nibbles go by fields of 64 bytes.
BLOCKS_OF_256(q6_K, field4(x->q + g / 4 * 64 + g % 2 * 32, g / 2 % 2) | field2(x->top, g) << 4)
BLOCKS_OF_256(iq4_xs, look_up(nonlinear, x->q + 16 * g))
BLOCKS_OF_256(tq2_0, field2(x->q, g))
