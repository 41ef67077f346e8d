#include "base64.h"

#include <lanepack.h>

#pragma clang diagnostic ignored "-Wpsabi" // no other file calls the helpers

static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

size_t base64_encode(char *restrict text, const uint8_t *restrict data, size_t size) {
  const size_t length = (size + 2) / 3 * 4;
  for (; size >= 24; size -= 24, data += 24, text += 32)
    lp_store(text, lp_lookup(lp_u8x32, letters, lp_unpack_high_first(lp_u8x32, 6, data)));
  if (size > 0) {
    // The last letter may reach past the last byte, so the tail is counted in bytes.
    const lp_u8x32 rest = lp_load_first(lp_u8x32, data, size);
    const size_t count = (4 * size + 2) / 3, end = (count + 3) / 4 * 4;
    text[end - 2] = text[end - 1] = '='; // stays where no letter takes its place
    lp_store_first(text, count, lp_lookup(lp_u8x32, letters, lp_unpack_high_first(lp_u8x32, 6, &rest)));
  }
  return length;
}

// ASCII as a chart of 16 columns. Rows 4 and 6 have letters in the same columns, as do 5 and 7, so each pair shares a
// bit. A character is wrong if its column has its row's bit.
enum { SIGNS = 1, DIGITS = 2, A_TO_O = 4, P_TO_Z = 8, NONE = 16 };
static const uint8_t row_bits[16] = {NONE, NONE, SIGNS, DIGITS, A_TO_O, P_TO_Z, A_TO_O, P_TO_Z,
                                     NONE, NONE, NONE,  NONE,   NONE,   NONE,   NONE,   NONE};
static const uint8_t wrong_rows[16] = {
    [0] = NONE | SIGNS | A_TO_O,
    [1 ... 9] = NONE | SIGNS,
    [10] = NONE | SIGNS | DIGITS,
    ['+' % 16] = NONE | DIGITS | P_TO_Z,
    [12 ... 14] = NONE | SIGNS | DIGITS | P_TO_Z,
    ['/' % 16] = NONE | DIGITS | P_TO_Z,
};
static const int8_t row_offsets[16] = {0, 0, 62 - '+', 52 - '0', -'A', -'A', 26 - 'a', 26 - 'a'};

// The 6-bit values of 32 characters. Sets a lane of `wrong` for each that has none.
static inline lp_u8x32 values(lp_u8x32 text, lp_u8x32 *wrong) {
  const lp_u4x64 nibbles = lp_as(lp_u4x64, text);
  const lp_u4x32 column = lp_fields(lp_u4x32, 0, nibbles), row = lp_fields(lp_u4x32, 1, nibbles);
  *wrong |= lp_lookup(lp_u8x32, row_bits, row) & lp_lookup(lp_u8x32, wrong_rows, column);
  // Only '/' would come out above 63.
  return __builtin_elementwise_min(text + lp_lookup(lp_u8x32, row_offsets, row), (lp_u8x32)63);
}

bool base64_decode(uint8_t *restrict data, size_t *size, const char *restrict text, size_t length) {
  if (length % 4 != 0)
    return false;
  for (int padding = 0; padding < 2 && length > 0 && text[length - 1] == '='; padding++)
    length--;
  *size = length / 4 * 3 + length % 4 * 3 / 4;

  lp_u8x32 wrong = 0, wrong_in_tail = 0;
  for (; length >= 32; length -= 32, text += 32, data += 24)
    lp_pack_high_first(data, 6, values(lp_load(lp_u8x32, text), &wrong));
  if (length > 0) {
    lp_u8x32 rest = 0;
    lp_pack_high_first(&rest, 6, values(lp_load_first(lp_u8x32, text, length), &wrong_in_tail));
    lp_store_first(data, length * 3 / 4, rest);
  }
  return (lp_bitmask(wrong) | lp_bitmask(wrong_in_tail) << (63 - length) << 1) == 0;
}
