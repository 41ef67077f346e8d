// The same function as a plain loop, for `lanepack bench dot.c --against plain.c`.
#include <stddef.h>
#include <stdint.h>

int32_t dot(const uint8_t *weights, const int8_t *values, size_t n) {
  int32_t sum = 0;
  for (size_t i = 0; i < n / 2; i++) {
    int8_t low = (int8_t)(weights[i] << 4) >> 4, high = (int8_t)weights[i] >> 4;
    sum += low * values[2 * i] + high * values[2 * i + 1];
  }
  return sum;
}
