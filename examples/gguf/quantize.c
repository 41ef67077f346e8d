// Quantizes a row of n finite floats, for the formats whose scales need no search:
//
//   void quantize_FORMAT(int n, void *blocks, const float *values);
#include "blocks.h"

// Each step is rounded, so that all CPUs give the same bytes.
#pragma clang fp contract(off)

INLINE float inverse(float d) { return d != 0 ? 1 / d : 0; }
INLINE float largest_size(lp_f32x32 v) { return __builtin_reduce_max(__builtin_elementwise_abs(v)); }
INLINE lp_i32x32 truncated(lp_f32x32 v) { return __builtin_convertvector(v, lp_i32x32); }

// Halves go away from zero. Adding 0.5 would also round up the float just below a half.
INLINE lp_i32x32 rounded(lp_f32x32 v) {
  return truncated(v + __builtin_elementwise_copysign((lp_f32x32)0.49999997f, v));
}

// The first of the values of the largest size, with its sign.
INLINE float extreme(const float *values, int count) {
  lp_f32x32 sizes = 0;
  for (int at = 0; at < count; at += 32)
    sizes = __builtin_elementwise_max(sizes, __builtin_elementwise_abs(lp_load(lp_f32x32, values + at)));
  const float size = __builtin_reduce_max(sizes);
  for (int at = 0; at < count; at += 32) {
    const uint64_t found = lp_bitmask(__builtin_elementwise_abs(lp_load(lp_f32x32, values + at)) == size);
    if (found)
      return values[at + __builtin_ctzll(found)];
  }
  return 0;
}

INLINE void store_nibbles(uint8_t *q, lp_i32x32 quants) { lp_pack(q, 8, (quants.lo & 15) | quants.hi << 4); }

// The quants of a block whose extreme value gets the quant 0, and whose zero gets `zero`.
INLINE lp_i32x32 about_zero(half *d, const float *values, int zero) {
  const float scale = extreme(values, 32) / (float)-zero;
  *d = (half)scale;
  const lp_i32x32 quants = truncated(lp_load(lp_f32x32, values) * inverse(scale) + ((float)zero + 0.5f));
  return __builtin_elementwise_min(quants, (lp_i32x32)(2 * zero - 1));
}

// The quants of a block whose least value gets the quant 0, and whose greatest gets `most`.
INLINE lp_i32x32 from_min(half *d, half *min, const float *values, int most) {
  const lp_f32x32 v = lp_load(lp_f32x32, values);
  const float least = __builtin_reduce_min(v), scale = (__builtin_reduce_max(v) - least) / (float)most;
  *d = (half)scale, *min = (half)least;
  return __builtin_elementwise_min(truncated((v - least) * inverse(scale) + 0.5f), (lp_i32x32)most);
}

// Defines a format's function by what follows, which fills the block x from `values`.
#define QUANTIZE(format, size)                                       \
  INLINE void fill_##format(format *x, const float *values);         \
  void quantize_##format(int n, void *blocks, const float *values) { \
    for (int b = 0; b < n / size; b++)                               \
      fill_##format((format *)blocks + b, values + size * b);        \
  }                                                                  \
  INLINE void fill_##format(format *x, const float *values)

QUANTIZE(q4_0, 32) { store_nibbles(x->q, about_zero(&x->d, values, 8)); }
QUANTIZE(q4_1, 32) { store_nibbles(x->q, from_min(&x->d, &x->min, values, 15)); }

QUANTIZE(q5_0, 32) {
  const lp_i32x32 quants = about_zero(&x->d, values, 16);
  store_nibbles(x->q, quants);
  lp_pack(x->top, 1, quants >> 4);
}

QUANTIZE(q5_1, 32) {
  const lp_i32x32 quants = from_min(&x->d, &x->min, values, 31);
  store_nibbles(x->q, quants);
  lp_pack(x->top, 1, quants >> 4);
}

// The scale is the power of two that puts the largest size between 4 and 8.
QUANTIZE(mxfp4, 32) {
  const lp_f32x32 v = lp_load(lp_f32x32, values);
  const uint32_t exponent = __builtin_elementwise_sub_sat(__builtin_bit_cast(uint32_t, largest_size(v)) >> 23, 2u);
  const lp_u4x32 codes = lp_float_to_fp4(lp_u4x32, v * __builtin_bit_cast(float, (254 - exponent) << 23));
  x->exponent = (uint8_t)exponent;
  store_nibbles(x->q, __builtin_convertvector(codes, lp_i32x32));
}

QUANTIZE(tq2_0, 256) {
  const float scale = __builtin_fabsf(extreme(values, 256));
  x->d = (half)scale;
  for (int at = 0; at < 64; at += 32) {
    lp_i32x32 fields = 0;
    for (int k = 0; k < 4; k++, values += 32)
      fields |= (rounded(lp_load(lp_f32x32, values) * inverse(scale)) + 1) << 2 * k;
    lp_pack(x->q + at, 8, fields);
  }
}

// The scale is the mean size.
QUANTIZE(q1_0, 128) {
  float sizes = 0;
  for (int at = 0; at < 128; at++)
    sizes += __builtin_fabsf(values[at]);
  x->d = (half)(sizes / 128);
  lp_pack(x->signs, 1, lp_load(lp_f32x128, values) >= 0);
}

QUANTIZE(q8_0, 32) {
  const lp_f32x32 v = lp_load(lp_f32x32, values);
  const float scale = largest_size(v) / 127;
  x->d = (half)scale;
  lp_pack(x->q, 8, rounded(v * inverse(scale)));
}

QUANTIZE(q8_1, 32) {
  const lp_f32x32 v = lp_load(lp_f32x32, values);
  const float scale = largest_size(v) / 127;
  const lp_i32x32 quants = rounded(v * inverse(scale));
  x->d = (half)scale, x->sum = (half)(scale * (float)__builtin_reduce_add(quants));
  lp_pack(x->q, 8, quants);
}

QUANTIZE(q8_K, 256) {
  x->d = __builtin_fabsf(extreme(values, 256)) / 127;
  for (int at = 0; at < 256; at += 32)
    lp_pack(x->q + at, 8, rounded(lp_load(lp_f32x32, values + at) * inverse(x->d)));
  lp_store(x->sums, lp_sum_groups(lp_i16x16, lp_load(lp_i8x256, x->q)));
}
