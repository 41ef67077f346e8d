#include <lanepack.h>

// The number of C and G among n bases of 2 bits, where A, C, G and T are 0 to 3.
size_t count_gc(const uint8_t *bases, size_t n) {
  size_t count = 0;
  for (size_t i = 0; i < n; i += 128) {
    // The lanes past the end are zero, which is A.
    lp_u2x128 base = lp_load_first(lp_u2x128, bases + i / 4, n - i);
    count += __builtin_reduce_add(__builtin_convertvector((base ^ base >> 1) & 1, lp_u32x128));
  }
  return count;
}
