#include "../harness.h"

enum { PIXELS = 320 * 200, BYTES = PIXELS / 2 };

void overlay(uint8_t *screen, const uint8_t *sprite, const uint8_t *background, size_t bytes);

static _Alignas(64) uint8_t screen[BYTES], sprite[BYTES], background[BYTES], expected[BYTES];

static void draw(void) { overlay(screen, sprite, background, BYTES); }

int main(void) {
  fill_random(sprite, BYTES);
  fill_random(background, BYTES);
  for (size_t pixel = 0; pixel < PIXELS; pixel++) {
    const int front = get_lane(sprite, 4, pixel);
    set_lane(expected, 4, pixel, front == 15 ? get_lane(background, 4, pixel) / 2 : front);
  }
  check_and_time("overlay", draw, screen, expected, BYTES);
}
