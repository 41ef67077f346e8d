#include "search.h"

#include <lanepack.h>

#pragma clang diagnostic ignored "-Wpsabi" // no other file calls the helpers
#define INLINE __attribute__((always_inline)) static inline

typedef uint64_t words __attribute__((ext_vector_type(4))); // of 32 bases each, little-endian

void pack_bases(uint8_t *restrict bases, const char *restrict letters, size_t length) {
  // Bits 1 and 2 tell the four letters apart.
  for (size_t at = 0; at < length; at += 128)
    lp_pack_tail(bases + at / 4, 2, length - at, lp_load_first(lp_u8x128, letters + at, length - at) >> 1);
}

// A 1 for each of 128 positions that has at least so many strikes. Each difference is a strike, and three are too many.
typedef struct {
  lp_u2x128 one, two, three;
} strikes;

// Where fewer than two errors are allowed, each position starts with some.
INLINE strikes first_strikes(unsigned errors) { return (strikes){errors < 2, errors < 1, 0}; }

// Compares a base of each position with base `at` of the pattern.
INLINE void compare(strikes *s, lp_u2x128 bases, const uint8_t *pattern, size_t at) {
  static const uint32_t repeated[4] = {0, 0x55555555, 0xAAAAAAAA, 0xFFFFFFFF};
  const lp_u32x8 wanted = repeated[pattern[at / 4] >> at % 4 * 2 & 3];
  const lp_u2x128 differs = bases != lp_as(lp_u2x128, wanted) ? (lp_u2x128)1 : (lp_u2x128)0;
  s->three |= s->two & differs, s->two |= s->one & differs, s->one |= differs;
}

// Writes the positions from `start` to `end` that are still in.
INLINE size_t *report(size_t *found, const strikes *s, size_t start, size_t end) {
  const lp_u2x128 is_close = s->three ^ 1;
  if (__builtin_reduce_or(lp_as(lp_u32x8, is_close)) == 0)
    return found;
  uint64_t hits[2];
  lp_pack(hits, 1, is_close);
  for (size_t half = 0; half < 2; half++)
    for (uint64_t left = hits[half]; left != 0; left &= left - 1) {
      const size_t position = start + 64 * half + (size_t)__builtin_ctzll(left);
      if (position < end)
        *found++ = position;
    }
  return found;
}

// The 128 bases from `start` on, which is a multiple of 4, with zeros beyond the genome's end.
INLINE words bases_from(const uint8_t *genome, size_t length, size_t start) {
  return start < length ? lp_as(words, lp_load_first(lp_u2x128, genome + start / 4, length - start)) : 0;
}

size_t search(size_t *restrict found, const uint8_t *genome, size_t length, const uint8_t *pattern,
              size_t pattern_length, unsigned errors) {
  if (pattern_length > length)
    return 0;
  const size_t positions = length - pattern_length + 1;
  size_t *next = found, start = 0;
  for (; positions - start >= 128; start += 128) {
    strikes s = first_strikes(errors);
#pragma unroll 4
    for (size_t at = 0; at < pattern_length; at++)
      compare(&s, lp_load_at(lp_u2x128, genome + start / 4, at), pattern, at);
    next = report(next, &s, start, start + 128);
  }
  if (start < positions) {
    // Those loads would pass the genome's end. Instead, each word takes in the bases of the next, a byte at a time.
    strikes s = first_strikes(errors);
    words here = bases_from(genome, length, start), later = 0;
    for (size_t at = 0; at < pattern_length; at += 4) {
      if (at % 32 == 0)
        later = bases_from(genome, length, start + at + 32);
#pragma unroll
      for (size_t base = 0; base < 4; base++)
        if (at + base < pattern_length)
          compare(&s, lp_as(lp_u2x128, __builtin_elementwise_fshr(later, here, (words)(2 * base))), pattern + at / 4, base);
      here = here >> 8 | later << 56, later >>= 8;
    }
    next = report(next, &s, start, positions);
  }
  return (size_t)(next - found);
}
