// Each statement that ends in a comment gets one missed remark, of that kind. No other line gets any.
#include <lanepack.h>

typedef uint8_t u8x32 __attribute__((ext_vector_type(32)));
typedef int8_t i8x32 __attribute__((ext_vector_type(32)));
typedef int32_t i32x32 __attribute__((ext_vector_type(32)));
typedef float f32x32 __attribute__((ext_vector_type(32)));
#define widened(type, from) __builtin_convertvector(lp_load(lp_u4x32, from), type)

void tell(int);

void some_lanes(const void *in, uint8_t *out, int count) {
  const lp_u4x32 codes = lp_load(lp_u4x32, in);
  for (int lane = 0; lane < count; lane++) tell(codes[lane]); // lane by lane
}

void lanes_by_number(const void *in, const int *lanes, int *out, int count) {
  const lp_u4x32 codes = lp_load(lp_u4x32, in);
#pragma clang loop vectorize(disable)
  for (int i = 0; i < count; i++) out[i] = codes[lanes[i]]; // through the stack
}

void each_lane_in_turn(const void *in) {
  const lp_u4x32 codes = lp_load(lp_u4x32, in);
#pragma unroll
  for (int lane = 0; lane < 32; lane++) tell(codes[lane]); // lane by lane
}

int ask(void);

void set_in_turn(void *out) {
  lp_u4x32 codes = 0;
#pragma unroll
  for (int lane = 0; lane < 32; lane++) codes[lane] = ask(); // lane by lane
  lp_store(out, codes);
}

void table_of_unknown_length(const void *in, const uint8_t *restrict table, uint8_t *restrict out) {
  const lp_u4x32 codes = lp_load(lp_u4x32, in);
#pragma unroll
  for (int lane = 0; lane < 32; lane++) out[lane] = table[codes[lane]]; // missed lookup
}

int wide_activations(const void *weights, const i32x32 *x) {
  return __builtin_reduce_add(widened(i32x32, weights) * *x); // missed dot product
}

int kept_products(const void *weights, const i8x32 *x, i32x32 *products) {
  *products = widened(i32x32, weights) * __builtin_convertvector(*x, i32x32);
  return __builtin_reduce_add(*products);
}

void float_products(const void *weights, const i8x32 *x, f32x32 *out, long n) {
  f32x32 sums = 0;
  for (long i = 0; i < n; i++)
    sums += widened(f32x32, weights + 16 * i) * __builtin_convertvector(x[i], f32x32); // missed dot product
  *out = sums;
}

void wide_division(const void *in, i32x32 *x) {
  *x /= widened(i32x32, in); // lane by lane
}

// The rest is as fast as it can be, or is not packed data.

int dot(const void *weights, const i8x32 *x) {
  return __builtin_reduce_add(widened(i32x32, weights) * __builtin_convertvector(*x, i32x32));
}

void may_overlap(const void *in, const uint8_t *addends, uint8_t *out) {
  const lp_u4x32 codes = lp_load(lp_u4x32, in);
  for (int lane = 0; lane < 32; lane++) out[lane] = addends[lane] + codes[lane];
}

int one_entry(const void *in, const int *table) { return table[lp_load(lp_u4x32, in)[3]]; }

int sum(const void *in) { return __builtin_reduce_add(widened(i32x32, in)); }

int one_lane_of_each(const uint8_t *in, const int *lanes, long n) {
  int total = 0;
  for (long i = 0; i < n; i++) total += lp_load(lp_u4x32, in + 16 * i)[lanes[i]];
  return total;
}

void ordinary(const u8x32 *in, const uint8_t *table, void *nibbles, int count) {
  const u8x32 codes = *in;
  for (int lane = 0; lane < count; lane++) tell(table[codes[lane]]);
  lp_store(nibbles, ~lp_load(lp_u4x32, nibbles));
}
