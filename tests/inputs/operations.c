// Checks each operation of lanepack.h against plain loops, on buffers that border on pages that fault. Valid as C and
// as C++. It prints the first case that fails. -DEVERY_WIDTH adds the other widths of fields.
#include <lanepack.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif
long write(int file, const void *from, size_t size);
int mprotect(void *start, size_t size, int access);
void __asan_poison_memory_region(const volatile void *start, size_t size);
void __asan_unpoison_memory_region(const volatile void *start, size_t size);
#ifdef __cplusplus
}
#endif

typedef uint16_t u16x4 __attribute__((ext_vector_type(4)));
typedef int64_t i64x8 __attribute__((ext_vector_type(8)));
typedef int32_t i32x2 __attribute__((ext_vector_type(2)));
typedef uint8_t u8x24 __attribute__((ext_vector_type(24)));

enum { PAGE = 1 << 16, NATIVE = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ };

// Lanes in memory.
typedef struct {
  size_t lanes, bits;
  bool is_signed, high_first;
} layout;

static int64_t get(const uint8_t *data, layout of, size_t lane) {
  uint64_t value = 0;
  for (size_t step = 0, at = lane * of.bits; step < of.bits; step++, at++)
    if (of.high_first)
      value = value << 1 | (data[at / 8] >> (7 - at % 8) & 1);
    else
      value |= (uint64_t)(data[at / 8] >> at % 8 & 1) << step;
  value <<= 64 - of.bits;
  return of.is_signed ? (int64_t)value >> (64 - of.bits) : (int64_t)(value >> (64 - of.bits));
}

static size_t bytes(layout of, size_t lanes) { return (lanes * of.bits + 7) / 8; }
static size_t least(size_t a, size_t b) { return a < b ? a : b; }

typedef enum { RESIZE, RESIZE_FIRST, PACK_FIRST, LOAD_AT, FIELDS, SUM_GROUPS, LOOKUP, SAME_BYTES, IS_ONE } meaning;

// A kernel makes `to` from `from`. Its last argument takes each value from `first` to `last`.
typedef struct {
  const char *name;
  void (*kernel)(uint8_t *to, const uint8_t *from, size_t n);
  meaning means;
  layout to, from;
  size_t first, last;
} test;

// Entry i of every table is ENTRY(i), cut to its type.
#define ENTRY(i) ((i) * 2654435761u + 77)
#define ENTRIES_4(type, i) (type)ENTRY(i), (type)ENTRY(i + 1), (type)ENTRY(i + 2), (type)ENTRY(i + 3)
#define ENTRIES_16(type, i) ENTRIES_4(type, i), ENTRIES_4(type, i + 4), ENTRIES_4(type, i + 8), ENTRIES_4(type, i + 12)
static const uint8_t letters[65] = {ENTRIES_16(uint8_t, 0), ENTRIES_16(uint8_t, 16), ENTRIES_16(uint8_t, 32),
                                    ENTRIES_16(uint8_t, 48)};
static const uint16_t halves[4] = {ENTRIES_4(uint16_t, 0)};
uint32_t words[16] = {ENTRIES_16(uint32_t, 0)};
uint8_t long_table[300], all_bytes[256];
uint32_t all_words[256];
const uint8_t *volatile short_table;

static int64_t expected(const test *t, const uint8_t *from, size_t n, size_t lane) {
  switch (t->means) {
  case RESIZE_FIRST:
    return lane < n ? get(from, t->from, lane) : 0;
  case LOAD_AT:
    return get(from, t->from, n + lane);
  case FIELDS: {
    const size_t size = bytes(t->from, t->from.lanes);
    const layout by_significance = {0, t->from.bits, t->from.is_signed, false};
    return get(from + lane % size, by_significance, n + lane / size);
  }
  case SUM_GROUPS: {
    int64_t sum = 0;
    for (size_t size = t->from.lanes / t->to.lanes, term = 0; term < size; term++)
      sum += get(from, t->from, lane * size + term);
    return sum;
  }
  case LOOKUP:
    return ENTRY((uint32_t)get(from, t->from, lane));
  case SAME_BYTES:
    return get(from, t->to, lane);
  case IS_ONE:
    return get(from, t->from, t->to.high_first ? t->to.lanes - 1 - lane : lane) == 1;
  default:
    return get(from, t->from, lane);
  }
}

// Pages 1, 3 and 5 may be used.
static uint8_t arena[8 * PAGE];
static uint8_t *page(size_t number) { return arena + (PAGE - (uintptr_t)arena % PAGE) + number * PAGE; }

static uint8_t *random_buffer(size_t number, size_t size, bool at_end) {
  static uint64_t state;
  uint8_t *const start = at_end ? page(number + 1) - size : page(number);
#if __has_feature(address_sanitizer)
  __asan_poison_memory_region(page(number), PAGE);
  __asan_unpoison_memory_region(start, size);
#endif
  for (size_t at = 0; at < size; at++)
    start[at] = (uint8_t)((state = state * 6364136223846793005u + 1442695040888963407u) >> 56);
  return start;
}

static bool passes_once(const test *t, size_t n, bool at_end) {
  const size_t skipped = t->means == LOAD_AT ? n * t->from.bits / 8 : 0;
  const size_t end = t->from.lanes + (t->means == LOAD_AT ? n : 0);
  const size_t read = t->means == RESIZE_FIRST ? least(n, end) : end;
  const size_t written = t->means == PACK_FIRST ? least(n, t->to.lanes) : t->to.lanes, size = bytes(t->to, written);
  const uint8_t *const from = random_buffer(1, bytes(t->from, read) - skipped, at_end) - skipped;
  uint8_t *const to = random_buffer(3, size, at_end);
  const uint8_t last_byte = size ? to[size - 1] : 0;
  t->kernel(to, from, n);

  for (size_t lane = 0; lane < written; lane++)
    if ((uint64_t)(get(to, t->to, lane) ^ expected(t, from, n, lane)) << (64 - t->to.bits))
      return false;
  const layout bits = {8, 1, false, t->to.high_first};
  for (size_t bit = written * t->to.bits % 8; bit % 8 != 0; bit++)
    if (get(to + size - 1, bits, bit) != get(&last_byte, bits, bit))
      return false;
  return true;
}

static bool fail(const char *name) {
  for (; *name; name++)
    write(1, name, 1);
  write(1, " is wrong\n", 10);
  return false;
}

static bool passes(const test *t) {
  for (size_t n = t->first; n <= t->last; n++)
    for (int round = 0; round < 2; round++)
      if (!passes_once(t, n, round % 2))
        return fail(t->name);
  return true;
}

#define BITS(type) (8 * lp_bytes(type) / lp_lanes(type))
#define IS_SIGNED(type) ((int64_t)(__typeof__((*(type *)0)[0]))-1 < 0)
#define STREAM(type, bits, high_first) {lp_lanes(type), bits, IS_SIGNED(type), high_first}
#define VECTOR(type) STREAM(type, BITS(type), NATIVE)

#define ORDER(X, order, high_first, type, bits)                                        \
  X(unpack##order##_##type##_##bits, lp_store(to, lp_unpack##order(type, bits, from)), \
    RESIZE, VECTOR(type), STREAM(type, bits, high_first), 0, 0)                        \
  X(pack##order##_##type##_##bits, lp_pack##order(to, bits, lp_load(type, from)),      \
    RESIZE, STREAM(type, bits, high_first), VECTOR(type), 0, 0)
#define WIDTH(X, type, bits) ORDER(X, , false, type, bits) ORDER(X, _high_first, true, type, bits)

#define TAIL(X, order, high_first, type, bits)                                               \
  X(unpack_tail##order##_##type, lp_store(to, lp_unpack##order##_tail(type, bits, from, n)), \
    RESIZE_FIRST, VECTOR(type), STREAM(type, bits, high_first), 0, lp_lanes(type) + 2)       \
  X(pack_tail##order##_##type, lp_pack##order##_tail(to, bits, n, lp_load(type, from)),      \
    PACK_FIRST, STREAM(type, bits, high_first), VECTOR(type), 0, lp_lanes(type) + 2)

#define PARTS(X, type)                                               \
  X(load_first_##type, lp_store(to, lp_load_first(type, from, n)),   \
    RESIZE_FIRST, VECTOR(type), VECTOR(type), 0, lp_lanes(type) + 2) \
  X(store_first_##type, lp_store_first(to, n, lp_load(type, from)),  \
    PACK_FIRST, VECTOR(type), VECTOR(type), 0, lp_lanes(type) + 2)   \
  X(load_at_##type, lp_store(to, lp_load_at(type, from, n)), LOAD_AT, VECTOR(type), VECTOR(type), 0, 19)

#define FIELD(X, type, packed, first, last)                                               \
  X(field_##type##_##packed, lp_store(to, lp_fields(type, last, lp_load(packed, from))),  \
    FIELDS, VECTOR(type), VECTOR(packed), last, last)                                     \
  X(any_field_##type##_##packed, lp_store(to, lp_fields(type, n, lp_load(packed, from))), \
    FIELDS, VECTOR(type), VECTOR(packed), first, last)

// An operation on a whole vector of type `source`, whose other arguments come first.
#define MAP(X, name, means, type, source, ...)                                             \
  X(name##_##type##_##source, lp_store(to, lp_##name(__VA_ARGS__, lp_load(source, from))), \
    means, VECTOR(type), VECTOR(source), 0, 0)

#define BITMASK(X, type, mask)                                                                              \
  X(bitmask_##type,                                                                                         \
    const mask bits = (mask)lp_bitmask(lp_load(type, from) == 1); __builtin_memcpy(to, &bits, sizeof bits), \
    IS_ONE, STREAM(type, 1, NATIVE), VECTOR(type), 0, 0)

#ifdef EVERY_WIDTH
#define OTHER_WIDTHS(X)                                                                                                \
  WIDTH(X, lp_i8x64, 2) WIDTH(X, lp_u16x8, 4) WIDTH(X, lp_u8x32, 5) WIDTH(X, lp_i8x16, 7) WIDTH(X, lp_i32x8, 8)        \
  WIDTH(X, lp_u16x16, 9) WIDTH(X, lp_i16x8, 10) WIDTH(X, lp_u32x16, 11) WIDTH(X, lp_u16x32, 13) WIDTH(X, lp_i32x8, 14) \
  WIDTH(X, lp_u16x16, 15) WIDTH(X, lp_u32x8, 17) WIDTH(X, lp_i32x8, 18) WIDTH(X, lp_u32x16, 19) WIDTH(X, lp_i32x8, 20) \
  WIDTH(X, lp_u32x8, 21) WIDTH(X, lp_i32x8, 22) WIDTH(X, lp_u32x8, 23) WIDTH(X, lp_i32x8, 24) WIDTH(X, lp_u32x8, 25)   \
  WIDTH(X, lp_i32x8, 26) WIDTH(X, lp_u32x8, 27) WIDTH(X, lp_i32x8, 28) WIDTH(X, lp_u32x8, 29) WIDTH(X, i64x8, 30)
#else
#define OTHER_WIDTHS(X)
#endif

#define TESTS(X)                                                                                                   \
  OTHER_WIDTHS(X)                                                                                                  \
  WIDTH(X, lp_i8x32, 1) WIDTH(X, lp_u4x32, 3) WIDTH(X, lp_u8x32, 6) WIDTH(X, lp_i16x16, 12) WIDTH(X, lp_u32x8, 16) \
  WIDTH(X, lp_i32x8, 31) WIDTH(X, u16x4, 5)                                                                        \
  TAIL(X, , false, lp_i16x16, 11) TAIL(X, _high_first, true, lp_u8x16, 3)                                          \
  TAIL(X, _high_first, true, lp_u32x16, 31) TAIL(X, , false, lp_u32x32, 17)                                        \
  PARTS(X, lp_u1x32) PARTS(X, lp_u2x128) PARTS(X, lp_i4x32) PARTS(X, lp_u32x64)                                     \
  FIELD(X, lp_u4x32, lp_u4x64, 0, 1) FIELD(X, lp_i16x16, lp_i2x32, 0, 2) FIELD(X, lp_u8x32, lp_u1x256, 0, 7)       \
  MAP(X, sum_groups, SUM_GROUPS, lp_i32x8, lp_i4x32, lp_i32x8)                                                     \
  MAP(X, sum_groups, SUM_GROUPS, lp_u8x8, lp_u1x64, lp_u8x8)                                                       \
  MAP(X, sum_groups, SUM_GROUPS, i32x2, lp_i8x32, i32x2)                                                           \
  MAP(X, sum_groups, SUM_GROUPS, u16x4, u8x24, u16x4)                                                              \
  MAP(X, as, SAME_BYTES, lp_u2x64, lp_u4x32, lp_u2x64)                                                             \
  MAP(X, as, SAME_BYTES, lp_u16x8, lp_u1x128, lp_u16x8)                                                            \
  MAP(X, lookup, LOOKUP, lp_u8x64, lp_u4x64, lp_u8x64, short_table)                                                \
  MAP(X, lookup, LOOKUP, lp_u16x32, lp_u2x32, lp_u16x32, halves)                                                   \
  MAP(X, lookup, LOOKUP, lp_u32x32, lp_u4x32, lp_u32x32, words)                                                    \
  MAP(X, lookup, LOOKUP, lp_u8x8, lp_u8x8, lp_u8x8, long_table)                                                    \
  MAP(X, lookup, LOOKUP, lp_u8x32, lp_u8x32, lp_u8x32, all_bytes)                                                  \
  MAP(X, lookup, LOOKUP, lp_u32x16, lp_u8x16, lp_u32x16, all_words)                                                \
  X(lookup_6_bits, lp_store(to, lp_lookup(lp_u8x32, letters, lp_unpack_high_first(lp_u8x32, 6, from))),            \
    LOOKUP, VECTOR(lp_u8x32), STREAM(lp_u8x32, 6, true), 0, 0)                                                     \
  X(lookup_by_pointer, lp_store(to, lp_lookup(lp_u8x16, short_table, lp_unpack(lp_u16x16, 4, from))),              \
    LOOKUP, VECTOR(lp_u8x16), STREAM(lp_u8x16, 4, false), 0, 0)                                                    \
  BITMASK(X, lp_u2x64, uint64_t) BITMASK(X, lp_u4x32, uint32_t)

#define DEFINE(name, statement, ...)                             \
  static void name(uint8_t *to, const uint8_t *from, size_t n) { \
    (void)n;                                                     \
    statement;                                                   \
  }
TESTS(DEFINE)

#define LIST(name, statement, ...) {#name, name, __VA_ARGS__},
static const test tests[] = {TESTS(LIST)};

// Each code, and the floats at and beside each midpoint of two.
static bool fp4_is_right(void) {
  static const float sizes[9] = {0, 0.5, 1, 1.5, 2, 3, 4, 6, __builtin_inff()};
  for (uint32_t code = 0; code < 16; code++) {
    const uint32_t sign = code / 8 << 31, size = code % 8, next = code + (size < 7);
    const uint32_t exact = sign | __builtin_bit_cast(uint32_t, sizes[size]);
    const uint32_t middle = sign | __builtin_bit_cast(uint32_t, (sizes[size] + sizes[size + 1]) / 2);
    lp_u32x32 inputs = exact;
    inputs[1] = middle - 1, inputs[2] = middle, inputs[3] = middle + 1;
    const lp_u4x32 codes = lp_float_to_fp4(lp_u4x32, lp_as(lp_f32x32, inputs));
    const lp_u32x32 wide = __builtin_convertvector(codes, lp_u32x32);
    if (wide[0] != code || wide[1] != code || wide[2] != (code % 2 ? next : code) || wide[3] != next)
      return fail("lp_float_to_fp4");
    if (lp_as(lp_u32x32, lp_fp4_to_float(lp_f32x32, codes))[31] != exact)
      return fail("lp_fp4_to_float");
  }
  return true;
}

// Constant data, which the optimizer folds on its own.
static bool constants_are_right(void) {
  static const uint8_t counting[5] = {0x41, 0x0C, 0x52, 0xCC, 0x41};
  const lp_u8x8 numbers = {1, 2, 3, 4, 5, 6, 7, 8}, unpacked = lp_unpack(lp_u8x8, 5, counting);
  uint8_t packed[5], text[8];
  lp_pack(packed, 5, numbers);
  lp_store(text, lp_lookup(lp_u8x8, "ABCDEFGHIJ", lp_unpack_high_first(lp_u8x8, 6, "\0\20\203\20\121\207")));
  for (int at = 0; at < 8; at++)
    if (unpacked[at] != at + 1 || packed[at % 5] != counting[at % 5] || text[at] != 'A' + at)
      return fail("an operation on constants");
  return lp_bitmask(numbers > 5) == 0xE0 || fail("lp_bitmask of a constant");
}

// The zeros after a tail become indices too, and may then lie outside an array.
static bool arrays_are_not_overrun(void) {
  uint32_t *const entries = (uint32_t *)(void *)random_buffer(5, 4 * 300, true);
  const lp_u16x8 indices = lp_load_first(lp_u16x8, halves, 1) - halves[0];
  const lp_u32x8 few = lp_lookup(lp_u32x8, *(uint32_t (*)[26])(entries + 274), indices);
  const lp_u32x8 more = lp_lookup(lp_u32x8, *(uint32_t (*)[100])(entries + 200), indices);
  const lp_u32x8 many = lp_lookup(lp_u32x8, *(uint32_t (*)[300])entries, indices);
  volatile uint32_t any = __builtin_reduce_add(few + more + many);
  (void)any;
  return (few[0] == entries[274] && more[0] == entries[200] && many[0] == entries[0]) || fail("a lookup in a tail");
}

static int evaluations;
static int count(void) { return evaluations++, 0; }
#define ONCE(argument) (count() + (argument))
#define ONCE_VECTOR(argument) (count(), (argument))

static bool arguments_are_evaluated_once(void) {
  uint8_t data[64] = {0};
  const lp_u4x32 narrow = lp_load_first(lp_u4x32, ONCE(data), (size_t)ONCE(3)) +
                          lp_load_at(lp_u4x32, ONCE(data), (size_t)ONCE(1));
  lp_u8x32 wide = lp_unpack(lp_u8x32, 4, ONCE(data)) + lp_unpack_tail(lp_u8x32, 4, ONCE(data), (size_t)ONCE(1));
  wide += lp_lookup(lp_u8x32, ONCE(letters), ONCE_VECTOR(narrow)) + lp_fields(lp_u8x32, ONCE(0), ONCE_VECTOR(narrow));
  wide += lp_sum_groups(lp_u8x32, ONCE_VECTOR(wide)) + lp_as(lp_u8x32, ONCE_VECTOR(wide));
  lp_store_first(ONCE(data), (size_t)ONCE(1), ONCE_VECTOR(narrow));
  lp_pack(ONCE(data), 4, ONCE_VECTOR(wide));
  lp_pack_tail(ONCE(data), 4, (size_t)ONCE(1), ONCE_VECTOR(wide));
  const lp_f32x32 floats = lp_fp4_to_float(lp_f32x32, ONCE_VECTOR(narrow));
  (void)lp_float_to_fp4(lp_u4x32, ONCE_VECTOR(floats));
  (void)lp_bitmask(ONCE_VECTOR(wide));
  return evaluations == 24 || fail("the number of evaluations");
}

int main(void) {
  for (size_t number = 0; number < 7; number += 2)
    if (mprotect(page(number), PAGE, 0) != 0)
      return 2;
  bool is_right = arrays_are_not_overrun();
  uint8_t *const table = random_buffer(5, 16, true);
  for (uint32_t index = 0; index < sizeof long_table; index++)
    table[index % 16] = (uint8_t)ENTRY(index % 16), long_table[index] = (uint8_t)ENTRY(index);
  short_table = table;
  for (uint32_t index = 0; index < 256; index++)
    all_bytes[index] = (uint8_t)(all_words[index] = ENTRY(index));

  is_right &= fp4_is_right() && constants_are_right() && arguments_are_evaluated_once();
  for (size_t next = 0; next < sizeof tests / sizeof *tests; next++)
    is_right &= passes(tests + next);
  return !is_right;
}
