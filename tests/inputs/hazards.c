/* Loops at the edges of what may be joined or packed. Their buffers may overlap, and `count` is any number of turns. */
#include <lanepack.h>

#define KERNEL(name) void name(const uint8_t *a, const uint8_t *b, uint8_t *out, uint64_t count)
#define EACH for (uint64_t i = 0; i < count; i++)
#define LANES for (int lane = 0; lane < 32; lane++)
#define AS(type, v) __builtin_convertvector(v, type)
#define NIBBLES(from) lp_load(lp_u4x32, from)
#define GIVE(value) __builtin_memcpy(out, &value, sizeof value)
#define DOT(from, with) __builtin_reduce_add((AS(lp_i32x32, NIBBLES(from)) - 8) * AS(lp_i32x32, lp_load(lp_i8x32, with)))
#define ANY_ORDER _Pragma("clang fp reassociate(on)")

typedef unsigned _BitInt(4) u4x16 __attribute__((ext_vector_type(16)));
typedef __fp16 __attribute__((may_alias, aligned(1))) half;

/* Stores that later turns may read. */
KERNEL(add) { EACH lp_store(out + 8 * i, lp_load(u4x16, a + 8 * i) + lp_load(u4x16, b + 8 * i)); }
KERNEL(feed_the_next_turn) { EACH lp_store(out + 8 * i + 8, lp_load(u4x16, out + 8 * i) + 3); }
KERNEL(read_ahead) { EACH lp_store(out + 8 * i, lp_load(u4x16, out + 8 * i + 9) + 3); }
KERNEL(add_a_fixed_row) { EACH lp_store(out + 8 * i, lp_load(u4x16, a + 8 * i) + lp_load(u4x16, b + 40)); }
KERNEL(backwards) { for (uint64_t i = count; i--;) lp_store(out + 16 * i, NIBBLES(a + 16 * i) + 5); }
KERNEL(widen) { EACH lp_store(out + 32 * i, AS(lp_u8x32, NIBBLES(a + 16 * i))); }
KERNEL(store_twice) {
  EACH {
    lp_store(out + 8 * i, lp_load(u4x16, a + 8 * i) + 1);
    lp_store((uint8_t *)b + 8 * i, lp_load(u4x16, a + 8 * i) + 2);
  }
}
static inline void step(const uint8_t *restrict from, uint8_t *restrict to) { lp_store(to, lp_load(u4x16, from) + 7); }
KERNEL(restrict_for_one_turn) { EACH step(out + 8 * i, out + 8 * i + 8); }
KERNEL(count_in_a_byte) {
  uint8_t i = 0;
  do lp_store(out + 8 * i, lp_load(u4x16, a + 8 * i) + 1);
  while (++i != (uint8_t)count);
}
KERNEL(keep_the_last) {
  u4x16 last = 0;
  EACH lp_store(out + 8 + 8 * i, last = lp_load(u4x16, a + 8 * i) * 3);
  lp_store(out, last);
}

/* Tails that each turn tests for. `count` is a number of lanes here. */
KERNEL(counted_turns) {
  for (uint64_t i = 0; i < count; i += 32) lp_store_first(out + i / 2, count - i, lp_load_first(lp_u4x32, a + i / 2, count - i) + 3);
}
KERNEL(counted_down) {
  for (int left = (int)count; left > 0; left -= 16, a += 10, out += 16) lp_store_first(out, left, lp_unpack_tail(lp_u8x16, 5, a, left));
}
KERNEL(counted_to_an_end) {
  for (const uint8_t *end = a + count; a < end; a += 32, out += 8) lp_pack_tail(out, 2, end - a, lp_load_first(lp_u8x32, a, end - a));
}
KERNEL(two_counts) {
  const uint64_t room = b[0];
  for (uint64_t i = 0; i < count; i += 32) lp_store_first(out + i / 2, room - i, lp_load_first(lp_u4x32, a + i / 2, count - i) ^ 5);
}
KERNEL(load_at_any_lane) { EACH lp_store(out + 16 * i, lp_load_at(lp_u2x64, a, b[0] + 64 * i) + lp_load_at(lp_u2x64, a, 3 * i)); }

/* Lanes that later lanes may read. */
KERNEL(add_to_bytes) { EACH { lp_u4x32 v = NIBBLES(a + 16 * i); LANES out[32 * i + lane] = b[32 * i + lane] + v[lane]; } }
KERNEL(scale_by_a_byte) { EACH { lp_u4x32 v = NIBBLES(a + 16 * i); LANES out[32 * i + lane] = b[i + 3] * v[lane]; } }
KERNEL(running_sum) { EACH { lp_u4x32 v = NIBBLES(a + 16 * i); LANES out[32 * i + lane + 1] = out[32 * i + lane] + v[lane]; } }
KERNEL(reverse_in_place) { EACH { lp_u4x32 v = NIBBLES(a + 16 * i); LANES v[lane] = v[31 - lane] + 1; lp_store(out + 16 * i, v); } }
KERNEL(store_some) { EACH { lp_u4x32 v = NIBBLES(a + 16 * i); LANES if (v[lane] > 7) out[32 * i + lane] = v[lane]; } }
KERNEL(divide_some) { EACH { lp_u4x32 v = NIBBLES(a + 16 * i); LANES out[32 * i + lane] = v[lane] ? 200 / v[lane] : 1; } }
KERNEL(add_some) {
  uint32_t sum = 0;
  typedef uint32_t __attribute__((may_alias, aligned(1))) word;
  EACH { lp_u1x32 v = lp_load(lp_u1x32, a + 4 * i); LANES if (v[lane]) sum += ((const word *)b)[i + lane]; }
  GIVE(sum);
}
KERNEL(load_what_decides) {
  uint32_t sum = 0;
  EACH { lp_u4x32 v = NIBBLES(a + 16 * i); LANES if (v[lane] > sum % 16) sum += b[32 * i + lane]; }
  GIVE(sum);
}
KERNEL(copy_some) { EACH { lp_u4x32 v = NIBBLES(a + 16 * i); LANES if (v[lane] > 7) out[32 * i + lane] = b[32 * i + lane]; } }
KERNEL(update_some) { EACH { lp_u4x32 v = NIBBLES(a + 16 * i); LANES if (v[lane] & 1) out[i + lane] += v[lane]; } }
KERNEL(histogram) {
  uint8_t counts[16] = {0};
  EACH { lp_u4x32 v = NIBBLES(a + 16 * i); LANES counts[v[lane]]++; }
  GIVE(counts);
}

/* Tables. */
static const int16_t signed_levels[16] = {-900, 7, 300, -2, 11, 5000, -31, 64, 1, 2, 3, 5, 8, 13, 21, 34};
static const struct { uint8_t tag; int32_t weight; } records[10] = {{1, -5}, {2, 1 << 20}, {3, 9}, {4, 77}, [9] = {5, -1}};
static uint8_t changing[48];
KERNEL(signed_indices) {
  EACH { lp_i4x32 v = lp_load(lp_i4x32, a + 16 * i); LANES out[32 * i + lane] = signed_levels[v[lane] + 8] >> 2; }
}
KERNEL(short_table) {
  int32_t sum = 0;
  EACH { lp_u4x32 v = NIBBLES(a + 16 * i); LANES if (v[lane] < 10) sum += records[v[lane]].weight * records[v[lane]].tag; }
  GIVE(sum);
}
KERNEL(table_that_changes) {
  __builtin_memcpy(changing, b, sizeof changing);
  EACH { lp_u4x32 v = NIBBLES(a + 16 * i); LANES changing[lane] = changing[v[lane] + 3] + 1; }
  GIVE(changing);
}
KERNEL(choose_by_cases) {
  EACH {
    lp_u4x32 v = NIBBLES(a + 16 * i), w;
    LANES switch (v[lane]) {
      case 1: case 9: w[lane] = v[31 - lane]; break;
      case 4: w[lane] = v[lane ^ 2] + 2; break;
      default: w[lane] = 6;
    }
    lp_store(out + 16 * i, w);
  }
}

/* Accumulators. */
KERNEL(count_zeros) {
  uint64_t zeros = 5;
  EACH zeros += __builtin_reduce_add(AS(lp_u32x32, NIBBLES(a + 16 * i) == 0) & 1);
  GIVE(zeros);
}
KERNEL(sum_columns) {
  lp_u32x32 sums = 1;
  EACH sums += AS(lp_u32x32, NIBBLES(a + 16 * i));
  lp_store(out, sums);
}
KERNEL(signed_columns) {
  lp_i16x32 sums = 0;
  EACH sums = sums + AS(lp_i16x32, lp_load(lp_i2x32, a + 8 * i)) - AS(lp_i16x32, lp_load(lp_u1x32, b + 4 * i));
  lp_store(out, sums);
}
KERNEL(least_above_a_start) {
  int least = b[0] - 250;
  EACH least = __builtin_elementwise_min(least, (int)__builtin_reduce_min(NIBBLES(a + 16 * i)));
  GIVE(least);
}
KERNEL(greatest_dot) {
  int best = -100000;
  EACH best = __builtin_elementwise_max(best, DOT(a + 16 * i, b + 32 * i));
  GIVE(best);
}
KERNEL(store_dots) {
  EACH { int16_t dot = DOT(a + 16 * i, b); __builtin_memcpy(out + 2 * i, &dot, sizeof dot); }
}

/* Floats. Rounding shows the order of the first two sums, and the others are exact in any order. */
KERNEL(scaled_dots) {
  float total = 0.1f;
  EACH {
    const half *x = (const half *)(a + 20 * i);
    total += x[0] * *(const half *)(b + 34 * i) * (float)DOT(a + 20 * i + 4, b + 34 * i + 2) + x[1] * 0.3f;
  }
  if (total == total) GIVE(total);
}
KERNEL(lanes_in_order) {
  float total = 0;
  EACH { lp_u4x32 v = NIBBLES(a + 16 * i); LANES total += 0.1f * (int)v[lane] * b[32 * i + lane]; }
  GIVE(total);
}
KERNEL(dots_in_any_order) {
  ANY_ORDER
  float total = 3;
  EACH total -= (float)(b[i] & 1) * (float)(DOT(a + 16 * i, b + 32 * i) >> 4);
  GIVE(total);
}
KERNEL(lanes_in_any_order) {
  ANY_ORDER
  float total = 3;
  EACH {
    lp_u4x32 v = NIBBLES(a + 16 * i);
    float part = 1;
    LANES part += (float)(int)v[lane] * (float)(b[32 * i + lane] & 3);
    total += (float)(b[i] & 3) * part;
  }
  GIVE(total);
}
