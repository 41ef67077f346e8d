#include "matvec.h"

#include <lanepack.h>

static int32_t dot(const uint8_t *weights, const uint8_t *zero_points, const int8_t *input, size_t columns) {
  int32_t sum = 0;
  for (size_t group = 0; group < columns / GROUP; group++) {
    lp_u4x128 packed = lp_load(lp_u4x128, weights + group * lp_bytes(lp_u4x128));
    lp_i32x128 centred = __builtin_convertvector(packed, lp_i32x128) - (zero_points[group] & 15);
    lp_i32x128 values = __builtin_convertvector(lp_load(lp_i8x128, input + group * GROUP), lp_i32x128);
    sum += __builtin_reduce_add(centred * values);
  }
  return sum;
}

static void requantize(uint8_t *output, const int32_t *sums, const int32_t *multipliers, int shift) {
  lp_i32x32 scaled = lp_load(lp_i32x32, sums) * lp_load(lp_i32x32, multipliers);
  lp_i32x32 rounded = (scaled + (1 << (shift - 1))) >> shift;
  lp_i32x32 clamped = __builtin_elementwise_min(__builtin_elementwise_max(rounded, (lp_i32x32)-8), (lp_i32x32)7);
  lp_pack(output, 4, clamped);
}

void matvec(const struct layer *layer, const int8_t *input, uint8_t *output) {
  for (size_t first = 0; first < layer->rows; first += 32) {
    int32_t sums[32];
    for (size_t row = 0; row < 32; row++) {
      const size_t start = (first + row) * layer->columns;
      sums[row] = dot(layer->weights + start / 2, layer->zero_points + start / GROUP, input, layer->columns);
    }
    requantize(output + first / 2, sums, layer->multipliers + first, layer->shift);
  }
}
