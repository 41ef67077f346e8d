// Loops on ordinary types whose vectorized form is full of <K x i1> masks. The pass must leave all of them alone.
#include <stddef.h>
#include <stdint.h>

void clamp_and_flip(int *restrict a, const int *restrict b, size_t n) {
  for (size_t i = 0; i < n; i++)
    a[i] = a[i] > 3 && b[i] < 9 ? -a[i] : b[i];
}

size_t count_newlines(const char *text, size_t n) {
  size_t count = 0;
  for (size_t i = 0; i < n; i++)
    count += text[i] == '\n' || text[i] == '\r';
  return count;
}

void store_some(float *restrict out, const float *restrict in, const int *restrict keep, size_t n) {
  for (size_t i = 0; i < n; i++)
    if (keep[i])
      out[i] = in[i] * 2;
}

void gather_some(double *restrict out, const double *restrict table, const int *restrict index, size_t n) {
  for (size_t i = 0; i < n; i++)
    out[i] = index[i] >= 0 ? table[index[i]] : 0;
}

_Bool any_negative(const int16_t *a, size_t n) {
  _Bool found = 0;
  for (size_t i = 0; i < n; i++)
    if (a[i] < 0)
      found = 1;
  return found;
}

_Bool all_equal(const uint32_t *a, const uint32_t *b) {
  _Bool same = 1;
  for (size_t i = 0; i < 16; i++)
    same &= a[i] == b[i];
  return same;
}

int last_match(const int *a, int wanted, int n) {
  int last = -1;
  for (int i = 0; i < n; i++)
    if (a[i] == wanted)
      last = i;
  return last;
}

uint8_t haystack[1024];

long first_match(uint8_t wanted) {
  for (long i = 0; i < 1024; i++)
    if (haystack[i] == wanted)
      return i;
  return -1;
}

void compare_to_flags(_Bool *restrict flags, const float *restrict a, const _Bool *restrict valid, size_t n) {
  for (size_t i = 0; i < n; i++)
    flags[i] = valid[i] ^ (a[i] < 0.5f);
}

void to_upper(char *text, size_t n) {
  for (size_t i = 0; i < n; i++)
    text[i] = text[i] >= 'a' && text[i] <= 'z' ? text[i] - 32 : text[i];
}

void choose_by_parity(int64_t *restrict out, const int64_t *restrict a, const uint8_t *restrict b, int flip, size_t n) {
  for (size_t i = 0; i < n; i++)
    out[i] = (b[i] & 1) != (flip > 0) ? a[i] : a[i] * 3;
}

void interleaved_flags(uint8_t *restrict out, const int *restrict a, size_t n) {
  for (size_t i = 0; i < n; i++) {
    out[2 * i] = a[i] > 0;
    out[2 * i + 1] = a[i] < -7;
  }
}

void backwards(int *restrict a, const int *restrict b, long n) {
  for (long i = n - 1; i >= 0; i--)
    if (b[i] > 0)
      a[i] += b[i];
}

int count_rises(const int *a, size_t n) {
  int rises = 0;
  _Bool was_high = 0;
  for (size_t i = 0; i < n; i++) {
    const _Bool high = a[i] > 100;
    rises += high & !was_high;
    was_high = high;
  }
  return rises;
}

void signs(int8_t *restrict out, const float *restrict a, size_t n) {
  for (size_t i = 0; i < n; i++)
    out[i] = (a[i] > 0) - (a[i] < 0);
}

// These become vectors of 12 and of 24 bits that are never packed.
void odd_widths(int16_t *restrict out, const int16_t *restrict a, const int16_t *restrict b, size_t n) {
  for (size_t i = 0; i < n; i++) {
    const _BitInt(12) x = a[i], y = b[i];
    out[i] = x > y ? x : y;
  }
}

void odd_products(float *restrict out, const uint32_t *restrict a, size_t n) {
  for (size_t i = 0; i < n; i++)
    out[i] = (unsigned _BitInt(24))a[i] / (unsigned _BitInt(24))7;
}
