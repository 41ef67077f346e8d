// Takes each narrow type of lanepack.h through memory and a call by value. Valid as C and as C++.
#include <lanepack.h>

#include <assert.h>
#include <string.h>

enum { MOST = 128, GUARD = 0xA5 };

static int lane(const uint8_t *data, size_t width, size_t index) {
  return data[index * width / 8] >> (index * width % 8) & ((1 << width) - 1);
}

#define CHECK(type, width, lanes, is_signed)                                                        \
  static_assert(lp_lanes(type) == lanes && lp_bytes(type) == width * lanes / 8, #type);             \
  __attribute__((noinline)) static type subtract_##type(type a, type b) { return a - b; }           \
  __attribute__((constructor)) static void check_##type(void) {                                     \
    uint8_t in[2 * MOST + 1], out[MOST + 2];                                                        \
    for (size_t i = 0; i < sizeof in; i++)                                                          \
      in[i] = (uint8_t)(i * i * 29 + i * 7);                                                        \
    memset(out, GUARD, sizeof out);                                                                 \
    const uint8_t *const a = in + 1, *const b = a + lp_bytes(type);                                 \
    uint8_t *to = out;                                                                              \
    const uint8_t *from = in;                                                                       \
    lp_store(++to, subtract_##type(lp_load(type, ++from), lp_load(type, b)));                       \
    assert(to == out + 1 && from == a && out[0] == GUARD && to[lp_bytes(type)] == GUARD);           \
    for (size_t i = 0; i < lanes; i++)                                                              \
      assert(lane(to, width, i) == ((lane(a, width, i) - lane(b, width, i)) & ((1 << width) - 1))); \
    const type ones = ~(type)0;                                                                     \
    assert(((int)ones[lanes - 1] < 0) == is_signed);                                                \
  }

#define CHECK_ALL(lanes)            \
  CHECK(lp_u1x##lanes, 1, lanes, 0) \
  CHECK(lp_u2x##lanes, 2, lanes, 0) \
  CHECK(lp_i2x##lanes, 2, lanes, 1) \
  CHECK(lp_u4x##lanes, 4, lanes, 0) \
  CHECK(lp_i4x##lanes, 4, lanes, 1) \
  static_assert(lp_bytes(lp_u8x##lanes) == lanes && lp_bytes(lp_f32x##lanes) == 4 * lanes, "wide types");

CHECK_ALL(32)
CHECK_ALL(64)
CHECK_ALL(128)
CHECK_ALL(256)

int main(void) { return 0; }
