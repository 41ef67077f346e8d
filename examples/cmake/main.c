#include <stdio.h>

#include "dot.h"

enum { N = 256 };

int main(void) {
  uint8_t weights[N / 2] = {0};
  int8_t values[N];
  int32_t expected = 0;
  for (int i = 0; i < N; i++) {
    int weight = i * 7 % 16 - 8;
    weights[i / 2] |= (weight & 15) << i % 2 * 4;
    values[i] = (int8_t)(i - 128);
    expected += weight * values[i];
  }
  int32_t sum = dot(weights, values, N);
  printf("%d %s the reference\n", sum, sum == expected ? "matches" : "differs from");
  return sum != expected;
}
