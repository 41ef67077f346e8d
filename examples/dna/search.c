#include "search.h"

#include <lanepack.h>

void pack_bases(uint8_t *restrict bases, const char *restrict letters, size_t length) {
  // Bits 1 and 2 tell the four letters apart.
  for (size_t at = 0; at < length; at += 128)
    lp_pack_tail(bases + at / 4, 2, length - at, lp_load_first(lp_u8x128, letters + at, length - at) >> 1);
}

// Tries the `count` positions from `start` on, whose bases and up to 255 more are at `bases`.
__attribute__((always_inline)) static inline size_t *search_block(size_t *found, const uint8_t *bases, size_t start,
                                                                  size_t count, const uint32_t *wanted,
                                                                  size_t pattern_length, unsigned errors) {
  // A 1 for each position with at least so many differences.
  lp_u2x128 one = 0, two = 0, three = 0;
#pragma unroll 4
  for (size_t at = 0; at < pattern_length; at++) {
    const lp_u2x128 here = lp_load_at(lp_u2x128, bases, at), base = lp_as(lp_u2x128, (lp_u32x8)wanted[at]);
    const lp_u2x128 differs = here != base ? (lp_u2x128)1 : (lp_u2x128)0;
    three |= two & differs, two |= one & differs, one |= differs;
  }
  const lp_u2x128 is_close = (errors == 0 ? one : errors == 1 ? two : three) ^ 1;
  if (__builtin_reduce_or(lp_as(lp_u32x8, is_close)) == 0)
    return found;
  uint64_t hits[2]; // little-endian
  lp_pack(hits, 1, is_close);
  for (size_t half = 0; half < 2; half++)
    for (uint64_t left = hits[half]; left != 0; left &= left - 1) {
      const size_t lane = 64 * half + (size_t)__builtin_ctzll(left);
      if (lane < count)
        *found++ = start + lane;
    }
  return found;
}

size_t search(size_t *restrict found, const uint8_t *genome, size_t length, const uint8_t *pattern,
              size_t pattern_length, unsigned errors) {
  if (pattern_length > length)
    return 0;
  // Each base of the pattern, in every field of a word.
  uint32_t wanted[LONGEST_PATTERN];
  for (size_t at = 0; at < pattern_length; at++)
    wanted[at] = (pattern[at / 4] >> at % 4 * 2 & 3) * 0x55555555u;

  const size_t positions = length - pattern_length + 1;
  size_t *next = found, start = 0;
  for (; positions - start >= 128; start += 128)
    next = search_block(next, genome + start / 4, start, 128, wanted, pattern_length, errors);
  if (start < positions) {
    const lp_u2x256 rest = lp_load_first(lp_u2x256, genome + start / 4, length - start);
    next = search_block(next, (const uint8_t *)&rest, start, positions - start, wanted, pattern_length, errors);
  }
  return (size_t)(next - found);
}
