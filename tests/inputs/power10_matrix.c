// Uses POWER10's accumulators beside packed data, and as packed data. Exits with 0, or with the check that failed.
#include <lanepack.h>

typedef unsigned _BitInt(1) bits __attribute__((ext_vector_type(512)));
typedef __vector unsigned char bytes;
typedef __vector float floats;

__attribute__((noinline)) void step(__vector_quad *sums, floats a, floats b) {
  __builtin_mma_xvf32gerpp(sums, (bytes)a, (bytes)b);
}

// The same 512 bits are an accumulator, and then lanes.
__attribute__((noinline)) void step_and_mask(__vector_quad *sums, floats a, floats b, const void *mask, void *out) {
  __builtin_mma_xvf32gerpp(sums, (bytes)a, (bytes)b);
  lp_store(out, lp_load(bits, sums) & lp_load(bits, mask));
}

// Lanes become an accumulator.
__attribute__((noinline)) void halve_and_step(__vector_quad *sums, floats a, floats b) {
  lp_store(sums, lp_load(lp_u4x128, sums) >> 1);
  __builtin_mma_xvf32gerpp(sums, (bytes)a, (bytes)b);
}

union {
  __vector_quad quad[1];
  float values[16];
  uint32_t bits[16];
} sums, mask, out;

static int check(void) {
  const floats two = {2, 2, 2, 2}, three = {3, 3, 3, 3};
  for (int i = 0; i < 16; i++) sums.values[i] = i, mask.bits[i] = i % 3 ? -1 : 0;
  step(sums.quad, two, three);
  for (int i = 0; i < 16; i++)
    if (sums.values[i] != i + 6) return 1;
  step_and_mask(sums.quad, two, three, &mask, &out);
  for (int i = 0; i < 16; i++)
    if (out.values[i] != (i % 3 ? i + 12 : 0)) return 2;
  // Halving each nibble gives 0x40000000, which is 2, and 0x41000000, which is 8.
  for (int i = 0; i < 16; i++) sums.bits[i] = i % 3 ? 0x80111111 : 0x82111111;
  halve_and_step(sums.quad, two, three);
  for (int i = 0; i < 16; i++)
    if (sums.values[i] != (i % 3 ? 8 : 14)) return 3;
  return 0;
}

void _start(void) {
  const long status = check();
  register long call __asm__("r0") = 1, argument __asm__("r3") = status;
  __asm__ volatile("sc" ::"r"(call), "r"(argument));
}
