#include "../harness.h"

enum { WEIGHTS = 16384, BLOCK = 32 };

void dequantize(const uint8_t *weights, const float *scales, float *out);
int32_t dot(const uint8_t *weights, const int8_t *values);
void quantize(const int8_t *values, uint8_t *weights);

static _Alignas(64) uint8_t weights[WEIGHTS / 2], packed[WEIGHTS / 2], expected_packed[WEIGHTS / 2];
static _Alignas(64) int8_t values[WEIGHTS];
static _Alignas(64) float scales[WEIGHTS / BLOCK], floats[WEIGHTS], expected_floats[WEIGHTS];
static int32_t sum, expected_sum;

static void run_dequantize(void) { dequantize(weights, scales, floats); }

static void run_dot(void) { sum = dot(weights, values); }

static void run_quantize(void) { quantize(values, packed); }

int main(void) {
  fill_random(weights, sizeof weights);
  for (size_t block = 0; block < WEIGHTS / BLOCK; block++)
    scales[block] = (float)(1 + random_byte()) / 100;

  for (size_t i = 0; i < WEIGHTS; i++) {
    const int weight = (get_lane(weights, 4, i) ^ 8) - 8;
    // Bytes of every magnitude, so that some are clamped and some are not.
    values[i] = (int8_t)((random_byte() - 128) >> i % 5);
    expected_floats[i] = (float)weight * scales[i / BLOCK];
    expected_sum += weight * values[i];
    set_lane(expected_packed, 4, i, clamp(values[i], -8, 7));
  }
  check_and_time("dequantize", run_dequantize, floats, expected_floats, sizeof floats);
  check_and_time("dot", run_dot, &sum, &expected_sum, sizeof sum);
  check_and_time("quantize", run_quantize, packed, expected_packed, sizeof packed);
}
