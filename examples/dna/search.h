#pragma once

#include <stddef.h>
#include <stdint.h>

enum { LONGEST_PATTERN = 128, MOST_ERRORS = 2 };

// Packs the letters A, C, G and T, of either case, into 2 bits each.
void pack_bases(uint8_t *restrict bases, const char *restrict letters, size_t length);

// Finds each position where a pattern of 1 to LONGEST_PATTERN bases differs from the genome in at most `errors` of
// them. Both are packed. Writes the positions in order, and returns their number.
size_t search(size_t *restrict found, const uint8_t *genome, size_t length, const uint8_t *pattern,
              size_t pattern_length, unsigned errors);
