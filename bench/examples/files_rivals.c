// The kernels of the examples that work on files, each beside its rival under one signature, for files_race.py.
#include <immintrin.h>
#include <string.h>
#include <time.h>

#include "../../examples/base64/base64.h"
#include "../../examples/dna/search.h"
#include "../../examples/parquet/unpack.h"

// Returns the number of bytes that it wrote.
typedef size_t kernel(void *out, const void *in, size_t count, unsigned detail);

double ns_per_call(kernel *run, void *out, const void *in, size_t count, unsigned detail, size_t calls) {
  struct timespec from, to;
  clock_gettime(CLOCK_MONOTONIC, &from);
  for (size_t call = 0; call < calls; call++)
    run(out, in, count, detail);
  clock_gettime(CLOCK_MONOTONIC, &to);
  return ((to.tv_sec - from.tv_sec) * 1e9 + (to.tv_nsec - from.tv_nsec)) / calls;
}

// The AVX2 code of libbase64 and of Arrow. files_race.py fills these in.
enum { FORCE_AVX2 = 1 };
int (*libbase64_encode)(const void *in, size_t count, void *out, size_t *written, int flags);
int (*libbase64_decode)(const void *in, size_t count, void *out, size_t *written, int flags);
struct unpack_options { int count, bits, first_bit, readable_bytes; };
void (*arrow_unpack)(const void *in, void *out, const struct unpack_options *options);

#define KERNEL(name) size_t name(void *out, const void *in, size_t count, unsigned detail)

KERNEL(our_encode) { return base64_encode(out, in, count); }
KERNEL(our_decode) { return base64_decode(out, &count, in, count) ? count : 0; }
KERNEL(our_unpack) { return unpack(out, in, count, detail), 4 * count; }
KERNEL(their_encode) { return libbase64_encode(in, count, out, &count, FORCE_AVX2), count; }
KERNEL(their_decode) { return libbase64_decode(in, count, out, &count, FORCE_AVX2) ? count : 0; }
KERNEL(their_unpack) { return arrow_unpack(in, out, &(struct unpack_options){count, detail, 0, -1}), 4 * count; }

// The pattern is the genome's first `detail` bases, and two errors are allowed.
KERNEL(our_search) { return sizeof(size_t) * search(out, in, count, in, detail, 2); }

// Keeps three masks, of the positions with at least one, two and three differences. Unlike the example, it takes only
// patterns of whole bytes, and reads past the genome's end.
KERNEL(their_search) {
  const uint8_t *const genome = in;
  size_t *found = out;
  uint32_t wanted[LONGEST_PATTERN];
  for (unsigned at = 0; at < detail; at++)
    wanted[at] = (genome[at / 4] >> at % 4 * 2 & 3) * 0x55555555u;
  const __m256i low_bits = _mm256_set1_epi8(0x55);
  for (size_t start = 0; start + detail <= count; start += 128) {
    __m256i one = {0}, two = {0}, three = {0};
    for (unsigned byte = 0; byte < detail / 4; byte++) {
      const uint8_t *const at = genome + start / 4 + byte;
      const __m256i here = _mm256_loadu_si256((const void *)at), next = _mm256_loadu_si256((const void *)(at + 1));
#pragma unroll
      for (int k = 0; k < 4; k++) {
        const __m256i window = k ? _mm256_srli_epi64(here, 2 * k) | _mm256_slli_epi64(next, 8 - 2 * k) : here;
        const __m256i changed = window ^ _mm256_set1_epi32(wanted[4 * byte + k]);
        const __m256i differs = changed | _mm256_srli_epi64(changed, 1);
        three |= two & differs, two |= one & differs, one |= differs;
      }
    }
    if (_mm256_testc_si256(three, low_bits))
      continue;
    const __m256i hits = ~three & low_bits;
    for (int word = 0; word < 4; word++)
      for (uint64_t left = hits[word]; left != 0; left &= left - 1) {
        const size_t position = start + 32 * word + __builtin_ctzll(left) / 2;
        if (position + detail <= count)
          *found++ = position;
      }
  }
  return (char *)found - (char *)out;
}
