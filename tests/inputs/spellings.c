/* Kernels, each spelt in several ways. A function is named KERNEL__SPELLING_LANES, where LANES is how many packed lanes
 * one turn of its loop takes. All spellings of a kernel give the same bytes, and the first is the model for speed.
 * A block is 32 bytes of `a`, and `blocks` is even. */
#include <lanepack.h>

#define KERNEL(name) void name(const uint8_t *restrict a, const uint8_t *restrict b, uint8_t *restrict out, uint64_t blocks)
#define EACH(lanes) for (uint64_t i = 0; i < blocks * 64 / (lanes); i++)
#define NIBBLES(lanes, from) lp_load(lp_u4x##lanes, (from) + (lanes) / 2 * i)
#define AS(type, v) __builtin_convertvector(v, type)
#define LANES(count) for (int lane = 0; lane < (count); lane++)
#define UNROLLED _Pragma("unroll")
#define FOUR(f, at) f(at) f(at + 1) f(at + 2) f(at + 3)
#define SIXTEEN(f, at) FOUR(f, at) FOUR(f, at + 4) FOUR(f, at + 8) FOUR(f, at + 12)
#define SIXTY_FOUR(f) SIXTEEN(f, 0) SIXTEEN(f, 16) SIXTEEN(f, 32) SIXTEEN(f, 48)

typedef uint8_t table16 __attribute__((ext_vector_type(16)));

/* Codes to letters, high nibble first. */
static const char letters[] = "=ACMGRSVTWYHKDBN";
#define SWAP(lane) , (lane) ^ 1
#define SWAPPED(v) __builtin_shufflevector(v, v SIXTY_FOUR(SWAP))
#define DECODE(lanes, loop)                                 \
  EACH(lanes) {                                             \
    lp_u4x##lanes codes = NIBBLES(lanes, a);                \
    lp_u8x##lanes text;                                     \
    loop LANES(lanes) text[lane] = letters[codes[lane ^ 1]]; \
    lp_store(out + (lanes) * i, text);                      \
  }
KERNEL(decode__rolled_64) { DECODE(64, ) }
KERNEL(decode__unrolled_64) { DECODE(64, UNROLLED) }
KERNEL(decode__shorter_32) { DECODE(32, ) }
KERNEL(decode__longer_128) { DECODE(128, ) }
KERNEL(decode__shuffled_before_64) {
  EACH(64) {
    lp_u4x64 codes = SWAPPED(NIBBLES(64, a));
    LANES(64) out[64 * i + lane] = letters[codes[lane]];
  }
}
KERNEL(decode__shuffled_after_64) {
  EACH(64) {
    lp_u4x64 codes = NIBBLES(64, a);
    lp_u8x64 text;
    for (int lane = 63; lane >= 0; lane--) text[lane] = letters[codes[lane]];
    lp_store(out + 64 * i, SWAPPED(text));
  }
}
KERNEL(decode__in_pairs_64) {
  EACH(64) {
    lp_u4x64 codes = NIBBLES(64, a);
    LANES(32) out[64 * i + 2 * lane] = letters[codes[2 * lane + 1]], out[64 * i + 2 * lane + 1] = letters[codes[2 * lane]];
  }
}
KERNEL(decode__by_hand_64) {
  EACH(64) {
    lp_u4x64 codes = NIBBLES(64, a);
#define LETTER(lane) out[64 * i + (lane)] = letters[codes[(lane) ^ 1]];
    SIXTY_FOUR(LETTER)
  }
}
KERNEL(decode__through_arrays_64) {
  EACH(64) {
    uint8_t codes[64], text[64];
    lp_store(codes, AS(lp_u8x64, NIBBLES(64, a)));
    LANES(64) text[lane ^ 1] = letters[codes[lane]];
    __builtin_memcpy(out + 64 * i, text, sizeof text);
  }
}
KERNEL(decode__nested_64) {
  EACH(64) {
    lp_u4x64 codes = NIBBLES(64, a);
    for (int row = 0; row < 4; row++) LANES(16) out[64 * i + 16 * row + lane] = letters[codes[16 * row + (lane ^ 1)]];
  }
}
KERNEL(decode__with_a_branch_64) {
  EACH(64) {
    lp_u4x64 codes = NIBBLES(64, a);
    lp_u8x64 text = '=';
    LANES(64) if (codes[lane ^ 1] != 0) text[lane] = letters[codes[lane ^ 1]];
    lp_store(out + 64 * i, text);
  }
}

/* Sums of entries from a table for each block. */
#define SCAN(declare_table, ...)                          \
  lp_u16x64 sums = 0;                                     \
  EACH(64) {                                              \
    lp_u4x64 codes = NIBBLES(64, a);                      \
    declare_table;                                        \
    __VA_ARGS__;                                          \
  }                                                       \
  lp_store(out, sums);
#define AS_VECTOR table16 table = lp_load(table16, b + 16 * i)
#define AS_ARRAY uint8_t table[16]; __builtin_memcpy(table, b + 16 * i, 16)
KERNEL(scan__rolled_64) { SCAN(AS_VECTOR, lp_u16x64 parts; LANES(64) parts[lane] = table[codes[lane]]; sums += parts) }
KERNEL(scan__unrolled_64) { SCAN(AS_VECTOR, lp_u8x64 parts; UNROLLED LANES(64) parts[lane] = table[codes[lane]]; sums += AS(lp_u16x64, parts)) }
KERNEL(scan__in_place_64) { SCAN(AS_VECTOR, LANES(64) sums[lane] += table[codes[lane]]) }
KERNEL(scan__array_table_64) { SCAN(AS_ARRAY, LANES(64) sums[lane] += table[codes[lane]]) }
#define ENTRY(lane) parts[lane] = table[codes[lane]];
KERNEL(scan__by_hand_64) { SCAN(AS_VECTOR, lp_u16x64 parts; SIXTY_FOUR(ENTRY) sums += parts) }
KERNEL(scan__array_sums_64) {
  uint16_t sums[64] = {0};
  EACH(64) {
    lp_u4x64 codes = NIBBLES(64, a);
    AS_VECTOR;
    LANES(64) sums[lane] += table[codes[lane]];
  }
  __builtin_memcpy(out, sums, sizeof sums);
}

/* The rounded mean. */
#define AVERAGE(lanes) \
  EACH(lanes) lp_store(out + (lanes) / 2 * i, AS(lp_u4x##lanes, (AS(lp_u8x##lanes, NIBBLES(lanes, a)) + AS(lp_u8x##lanes, NIBBLES(lanes, b)) + 1) >> 1));
#define AVERAGE_LANES(loop)                                  \
  EACH(64) {                                                 \
    lp_u4x64 x = NIBBLES(64, a), y = NIBBLES(64, b), mean;   \
    loop LANES(64) mean[lane] = ((int)x[lane] + y[lane] + 1) / 2; \
    lp_store(out + 32 * i, mean);                            \
  }
KERNEL(average__vectors_64) { AVERAGE(64) }
KERNEL(average__shorter_32) { AVERAGE(32) }
KERNEL(average__longer_128) { AVERAGE(128) }
KERNEL(average__rolled_64) { AVERAGE_LANES() }
KERNEL(average__unrolled_64) { AVERAGE_LANES(UNROLLED) }

/* The greatest signed nibble. */
#define PEAK(lanes)                                                                                     \
  lp_i4x##lanes peak = -8;                                                                              \
  EACH(lanes) peak = __builtin_elementwise_max(peak, lp_load(lp_i4x##lanes, a + (lanes) / 2 * i));      \
  out[0] = (int)__builtin_reduce_max(peak);
KERNEL(peak__vectors_64) { PEAK(64) }
KERNEL(peak__shorter_32) { PEAK(32) }
KERNEL(peak__rolled_64) {
  int peak = -8;
  EACH(64) {
    lp_i4x64 v = lp_load(lp_i4x64, a + 32 * i);
    LANES(64) if (v[lane] > peak) peak = v[lane];
  }
  out[0] = peak;
}

/* How many nibbles are zero. */
#define COUNT(lanes, ...)                        \
  uint32_t count = 0;                            \
  EACH(lanes) {                                  \
    lp_u4x##lanes v = NIBBLES(lanes, a);         \
    __VA_ARGS__;                                 \
  }                                              \
  __builtin_memcpy(out, &count, sizeof count);
KERNEL(count__vectors_64) { COUNT(64, count += __builtin_reduce_add(AS(lp_u32x64, v == 0) & 1)) }
KERNEL(count__shorter_32) { COUNT(32, count -= __builtin_reduce_add(AS(lp_i32x32, v == 0))) }
KERNEL(count__rolled_64) { COUNT(64, LANES(64) count += v[lane] == 0) }
KERNEL(count__with_a_branch_64) { COUNT(64, LANES(64) if (!v[lane ^ 1]) count++) }
KERNEL(count__unrolled_64) { COUNT(64, UNROLLED LANES(64) count += v[lane] == 0) }

/* The dot product of levels from a table with signed bytes. */
static const int8_t levels[16] = {-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113};
#define DOT(...)                                    \
  int32_t dot = 0;                                  \
  EACH(64) {                                        \
    lp_u4x64 codes = NIBBLES(64, a);                \
    const int8_t *x = (const int8_t *)b + 64 * i;   \
    __VA_ARGS__;                                    \
  }                                                 \
  __builtin_memcpy(out, &dot, sizeof dot);
KERNEL(dot__vectors_64) {
  DOT(lp_i8x64 w; LANES(64) w[lane] = levels[codes[lane]]; dot += __builtin_reduce_add(AS(lp_i32x64, w) * AS(lp_i32x64, lp_load(lp_i8x64, x))))
}
KERNEL(dot__rolled_64) { DOT(LANES(64) dot += levels[codes[lane]] * x[lane]) }
KERNEL(dot__backwards_64) { DOT(UNROLLED LANES(64) dot += x[63 - lane] * levels[codes[63 - lane]]) }
KERNEL(dot__in_pairs_64) { DOT(LANES(32) dot += levels[codes[2 * lane]] * x[2 * lane] + levels[codes[2 * lane + 1]] * x[2 * lane + 1]) }

/* Signed nibbles to floats, times a scale for each block. */
#define SCALE (float)b[i]
KERNEL(scale__vectors_64) { EACH(64) lp_store(out + 256 * i, AS(lp_f32x64, lp_load(lp_i4x64, a + 32 * i)) * SCALE); }
KERNEL(scale__rolled_64) {
  EACH(64) {
    lp_i4x64 v = lp_load(lp_i4x64, a + 32 * i);
    LANES(64) ((float *)out)[64 * i + lane] = SCALE * (int)v[lane];
  }
}

/* A bit for each nibble that is above a bound. */
#define MARK(...)                                      \
  EACH(64) {                                           \
    lp_u4x64 v = NIBBLES(64, a);                       \
    uint64_t bits = 0;                                 \
    __VA_ARGS__;                                       \
    __builtin_memcpy(out + 8 * i, &bits, sizeof bits); \
  }
KERNEL(mark__vectors_64) { MARK(lp_store(&bits, AS(lp_u1x64, v > 9))) }
KERNEL(mark__rolled_64) { MARK(LANES(64) bits |= (uint64_t)(v[lane] > 9) << lane) }
KERNEL(mark__with_a_branch_64) { MARK(LANES(64) if (v[lane] > 9) bits += 1ull << lane) }
