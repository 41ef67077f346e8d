#include "unpack.h"

#include <lanepack.h>

#define WIDTH(bits)                                                                  \
  case bits:                                                                         \
    for (; count >= 32; count -= 32, values += 32, packed += 4 * (bits))             \
      lp_store(values, lp_unpack(lp_u32x32, bits, packed));                          \
    if (count > 0)                                                                   \
      lp_store_first(values, count, lp_unpack_tail(lp_u32x32, bits, packed, count)); \
    break;
#define FOUR_WIDTHS(first) WIDTH(first) WIDTH(first + 1) WIDTH(first + 2) WIDTH(first + 3)

void unpack(uint32_t *restrict values, const uint8_t *restrict packed, size_t count, unsigned bits) {
  switch (bits) {
    WIDTH(1) WIDTH(2) WIDTH(3)
    FOUR_WIDTHS(4) FOUR_WIDTHS(8) FOUR_WIDTHS(12) FOUR_WIDTHS(16) FOUR_WIDTHS(20) FOUR_WIDTHS(24) FOUR_WIDTHS(28)
  case 0:
    __builtin_memset(values, 0, 4 * count);
    break;
  case 32:
    __builtin_memcpy(values, packed, 4 * count);
    break;
  }
}
