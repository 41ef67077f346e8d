#include <lanepack.h>

// The dot product of n signed 4-bit weights with n signed bytes, for a multiple of 64.
// lanepack-args v1 dot: weights = 2048 bytes, values = 4096 bytes, n = 4096
int32_t dot(const uint8_t *weights, const int8_t *values, size_t n) {
  int32_t sum = 0;
  for (size_t i = 0; i < n; i += 64) {
    lp_i32x64 w = lp_unpack(lp_i32x64, 4, weights + i / 2);
    lp_i32x64 v = lp_unpack(lp_i32x64, 8, values + i);
    sum += __builtin_reduce_add(w * v);
  }
  return sum;
}
