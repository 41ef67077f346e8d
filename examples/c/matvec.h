#pragma once

#include <stddef.h>
#include <stdint.h>

// The number of weights in a row that share a zero point.
enum { GROUP = 128 };

// A fully connected layer with 4-bit weights.
struct layer {
  size_t rows;                // a multiple of 32
  size_t columns;             // a multiple of GROUP
  const uint8_t *weights;     // unsigned nibbles, row by row
  const uint8_t *zero_points; // one byte, from 0 to 15, for each group
  const int32_t *multipliers; // each row's output scale, in units of 2^-shift
  int shift;
};

// Multiplies the weights by a vector of bytes, and requantizes each row's sum to a signed nibble.
void matvec(const struct layer *layer, const int8_t *input, uint8_t *output);
