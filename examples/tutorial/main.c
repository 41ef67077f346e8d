#include "../harness.h"

void darken(uint8_t *restrict out, const uint8_t *restrict in, size_t count, uint16_t black);

static void darken_plainly(uint8_t *out, const uint8_t *in, size_t count, uint16_t black) {
  for (size_t i = 0; i < count; i++) {
    const size_t at = i * 12 / 8, shift = i * 12 % 8;
    const unsigned pixel = (in[at] | in[at + 1] << 8) >> shift & 4095;
    const unsigned kept = (out[at] | out[at + 1] << 8) & ~(4095 << shift);
    const unsigned both = kept | (pixel > black ? pixel - black : 0) << shift;
    out[at] = both, out[at + 1] = both >> 8;
  }
}

enum { PIXELS = 4099, BYTES = (PIXELS * 12 + 7) / 8, BLACK = 256 };

static uint8_t in[BYTES], out[BYTES], expected[BYTES];

static void run_plainly(void) { darken_plainly(out, in, PIXELS, BLACK); }
static void run(void) { darken(out, in, PIXELS, BLACK); }

int main(void) {
  fill_random(in, BYTES);
  // Whatever lies beyond the last pixel must stay.
  for (size_t count = 0; count <= 50; count++) {
    fill_random(out, BYTES);
    darken_plainly(memcpy(expected, out, BYTES), in, count, BLACK);
    darken(out, in, count, BLACK);
    if (memcmp(out, expected, BYTES) != 0)
      return fprintf(stderr, "darken: wrong for %zu pixels\n", count), 1;
  }
  darken_plainly(expected, in, PIXELS, BLACK);
  check_and_time("darken", run, out, expected, BYTES);
  check_and_time("plain", run_plainly, out, expected, BYTES);
}
