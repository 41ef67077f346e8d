/* Checks each 16-bit float, each tie between two of them, and the numbers next to those ties. */
#include <assert.h>
#include <math.h>

#include "floats.h"

static double value(unsigned bits, int fraction_bits, int bias) {
  unsigned exponent = bits >> fraction_bits, fraction = bits & ((1u << fraction_bits) - 1);
  return ldexp(exponent ? fraction + (1u << fraction_bits) : fraction, (exponent ? exponent : 1) - bias - fraction_bits);
}

static void check(uint16_t (*of_float)(float), uint16_t (*of_double)(double), int fraction_bits, int bias) {
  const unsigned infinity = (2 * bias + 1) << fraction_bits;
  for (unsigned bits = 0; bits < infinity; bits++) {
    double exact = value(bits, fraction_bits, bias), tie = (exact + value(bits + 1, fraction_bits, bias)) / 2;
    unsigned even = bits + bits % 2;
    assert(of_float(exact) == bits && of_double(-exact) == (bits | 0x8000));
    assert(of_float(tie) == even && of_double(tie) == even);
    assert(of_float(nextafterf(tie, 0)) == bits && of_double(nextafter(tie, 0)) == bits);
    assert(of_float(nextafterf(tie, INFINITY)) == bits + 1 && of_double(nextafter(tie, INFINITY)) == bits + 1);
  }
  assert(of_float(INFINITY) == infinity && of_double(1e300) == infinity && of_double(1e-300) == 0);
  assert((of_float(NAN) & 0x7FFF) > infinity);
}

int main(void) {
  for (unsigned bits = 0; bits < 0x7C00; bits++)
    assert(from_half(bits) == value(bits, 10, 15) && from_half(bits | 0x8000) == -value(bits, 10, 15));
  assert(from_half(0xFC00) == -INFINITY && isnan(from_half(0x7C01)) && signbit(from_half(0x8000)));
  check(float_to_half, double_to_half, 10, 15);
  check(float_to_bfloat, double_to_bfloat, 7, 127);
}
