// What the examples' drivers share: repeatable data, access to packed lanes, checking and timing.
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static inline uint8_t random_byte(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return (uint8_t)(state >> 56);
}

static inline void fill_random(void *data, size_t bytes) {
  for (size_t i = 0; i < bytes; i++)
    ((uint8_t *)data)[i] = random_byte();
}

// Lane 0 is the lowest field of the first byte, as on every little-endian target.
static inline int get_lane(const uint8_t *data, size_t width, size_t lane) {
  return data[lane * width / 8] >> (lane * width % 8) & ((1 << width) - 1);
}

static inline void set_lane(uint8_t *data, size_t width, size_t lane, int value) {
  const int change = (get_lane(data, width, lane) ^ value) & ((1 << width) - 1);
  data[lane * width / 8] ^= (uint8_t)(change << (lane * width % 8));
}

static inline int clamp(int value, int least, int most) { return value < least ? least : value > most ? most : value; }

static inline double microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

// Runs `kernel` and exits unless it leaves `expected` in `actual`. Then prints its best time over 20 ms of calls.
static inline void check_and_time(const char *name, void (*kernel)(void), const void *actual, const void *expected,
                                  size_t bytes) {
  kernel();
  if (memcmp(actual, expected, bytes) != 0) {
    fprintf(stderr, "%s: differs from the reference\n", name);
    exit(1);
  }
  double start = microseconds(), best = 1e30;
  for (const double stop = start + 20e3; start < stop;) {
    kernel();
    const double end = microseconds();
    best = end - start < best ? end - start : best;
    start = end;
  }
  printf("%s: matches the reference, %.3f us\n", name, best);
}
