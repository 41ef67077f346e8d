#include "../harness.h"
#include "matvec.h"

enum { ROWS = 256, COLUMNS = 1024, SHIFT = 18 };

static _Alignas(64) uint8_t weights[ROWS * COLUMNS / 2], zero_points[ROWS * COLUMNS / GROUP];
static _Alignas(64) int8_t input[COLUMNS];
static int32_t multipliers[ROWS];
static uint8_t output[ROWS / 2], expected[ROWS / 2];

static void run(void) {
  const struct layer layer = {ROWS, COLUMNS, weights, zero_points, multipliers, SHIFT};
  matvec(&layer, input, output);
}

int main(void) {
  fill_random(weights, sizeof weights);
  fill_random(input, sizeof input);
  for (size_t group = 0; group < sizeof zero_points; group++)
    zero_points[group] = random_byte() % 16;

  for (size_t row = 0; row < ROWS; row++) {
    int sum = 0;
    for (size_t column = 0, at = row * COLUMNS; column < COLUMNS; column++, at++)
      sum += (get_lane(weights, 4, at) - zero_points[at / GROUP]) * input[column];
    multipliers[row] = 32 + random_byte() % 96;
    set_lane(expected, 4, row, clamp((sum * multipliers[row] + (1 << (SHIFT - 1))) >> SHIFT, -8, 7));
  }
  check_and_time("matvec", run, output, expected, sizeof output);
}
