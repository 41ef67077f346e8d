#include <lanepack.h>

// Widens n pixels of 12 bits, as cameras pack them, to 16 bits each.
void unpack_pixels(const uint8_t *packed, size_t n, uint16_t *pixels) {
  size_t i = 0;
  for (; i + 32 <= n; i += 32)
    lp_store(pixels + i, lp_unpack(lp_u16x32, 12, packed + i / 2 * 3));
  lp_store_first(pixels + i, n - i, lp_unpack_tail(lp_u16x32, 12, packed + i / 2 * 3, n - i));
}
