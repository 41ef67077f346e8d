// One dot product after another, each spelt as somebody would. tests/suite/sums.rs checks them all.
#include <lanepack.h>

typedef int32_t i32x8 __attribute__((ext_vector_type(8)));
typedef int32_t i32x16 __attribute__((ext_vector_type(16)));
typedef int8_t i8x16 __attribute__((ext_vector_type(16)));

#define DOT(name) int name(const uint8_t *w, const int8_t *a, const int8_t *scales)
#define WIDE(v) __builtin_convertvector(v, lp_i32x32)
#define SUM(v) __builtin_reduce_add(v)
#define LOW(at) WIDE(lp_load(lp_u4x64, w + (at)).even)
#define HIGH(at) WIDE(lp_load(lp_u4x64, w + (at)).odd)
#define ACTS(at) WIDE(lp_load(lp_i8x32, a + (at)))

DOT(zero_point) { return SUM((LOW(0) - 8) * ACTS(0)) + SUM(ACTS(32) * (HIGH(0) - 8)); }

DOT(signed_nibbles) { return SUM(WIDE(lp_load(lp_i4x64, w).odd) * ACTS(0)); }

DOT(run_time_zero_point) { return SUM((LOW(0) - (w[32] & 15)) * ACTS(0)); }

DOT(scaled_halves) {
  lp_i32x32 p = LOW(0) * ACTS(0), q = HIGH(0) * ACTS(32);
  return scales[0] * SUM(p.lo) + scales[1] * SUM(p.hi) + scales[2] * SUM(q.lo) - scales[3] * SUM(q.hi);
}

DOT(scaled_weights) { return SUM((LOW(0) * scales[0] - scales[1]) * ACTS(0)); }

DOT(scaled_products) { return SUM(LOW(0) * ACTS(0) * scales[0] + HIGH(0) * ACTS(32) * scales[1]); }

DOT(even_and_odd) {
  lp_i32x32 p = HIGH(0) * ACTS(0);
  i32x16 pairs = p.even + p.odd;
  return SUM(pairs.even + pairs.odd);
}

DOT(halves_of_factors) { return scales[0] * SUM(LOW(0).lo * ACTS(0).lo) + scales[1] * SUM(LOW(0).hi * ACTS(0).hi); }

DOT(two_planes) { return SUM(((LOW(0) | WIDE(lp_load(lp_u1x32, w + 32)) << 4) - 16) * ACTS(0)); }

DOT(top_bits_of_a_word) {
  const lp_u4x64 low = lp_load(lp_u4x64, w);
  uint32_t top;
  __builtin_memcpy(&top, w + 32, 4);
  int sum = 0;
  for (int lane = 0; lane < 32; lane++) sum += ((int)(low[2 * lane] | (top >> lane & 1) << 4) - 16) * a[lane];
  return sum;
}

DOT(scales_in_an_array) {
  int decoded[4], sum = 0;
  for (int at = 0; at < 4; at++) decoded[at] = at < 2 ? scales[at] & 63 : scales[at + 2] >> 2;
  for (int at = 0; at < 2; at++) sum += (decoded[at] + decoded[at + 2]) * SUM(LOW(32 * at) * ACTS(32 * at));
  return sum;
}

DOT(signs) { return SUM((2 * WIDE(lp_load(lp_u1x32, w)) - 1) * ACTS(0)); }

DOT(chosen_signs) { return SUM(WIDE(lp_load(lp_u1x32, w)) != 0 ? ACTS(0) : -ACTS(0)); }

DOT(signed_table) {
  static const int8_t levels[16] = {-127, -90, -70, -50, -35, -20, -9, -1, 2, 11, 23, 37, 55, 75, 99, 127};
  lp_u4x32 codes = lp_load(lp_u4x64, w).even;
  lp_i32x32 weights;
  for (int lane = 0; lane < 32; lane++) weights[lane] = levels[codes[lane]];
  return SUM(weights * ACTS(0));
}

DOT(running_sums) {
  lp_i32x32 sums = 0;
#pragma nounroll
  for (int group = 0; group < 4; group++) sums += LOW(32 * group) * ACTS(32 * group) * scales[group];
  return SUM(sums);
}

// The lanes matter here: each is the sum of four neighbours.
DOT(sums_of_fours) {
  lp_i32x32 p = (HIGH(0) - 8) * ACTS(0);
  i32x16 pairs = p.even + p.odd;
  return __builtin_reduce_max(pairs.even + pairs.odd);
}

DOT(four_rows) {
  typedef int32_t i32x4 __attribute__((ext_vector_type(4)));
  i32x4 rows = {SUM(LOW(0) * ACTS(0)), SUM(HIGH(0) * ACTS(0)), SUM(LOW(32) * ACTS(0)), SUM(HIGH(32) * ACTS(0))};
  return __builtin_reduce_max(rows);
}
