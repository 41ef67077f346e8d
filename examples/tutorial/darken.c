#include <lanepack.h>

void darken(uint8_t *restrict out, const uint8_t *restrict in, size_t count, uint16_t black) {
  const lp_u16x16 level = black;
  for (; count >= 16; count -= 16, in += 24, out += 24)
    lp_pack(out, 12, __builtin_elementwise_sub_sat(lp_unpack(lp_u16x16, 12, in), level));
  lp_pack_tail(out, 12, count, __builtin_elementwise_sub_sat(lp_unpack_tail(lp_u16x16, 12, in, count), level));
}
