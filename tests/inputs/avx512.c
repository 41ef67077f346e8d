// AVX-512 intrinsics, whose masks clang writes as bitcasts between integers and <K x i1>. They must stay as they are.
#include <immintrin.h>

__m512i masked_add(__m512i a, __m512i b, __mmask16 k) { return _mm512_mask_add_epi32(a, k, a, b); }

__mmask16 masked_compare(__m512i a, __m512i b, __mmask16 k) { return _mm512_mask_cmplt_epi32_mask(k, a, b); }

__m512 mask_logic(__m512 a, __m512 b, __mmask16 k, __mmask16 l) {
  return _mm512_mask_mul_ps(a, _kandn_mask16(_kxor_mask16(k, l), _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ)), a, b);
}

__m512i compress(__m512i a, __mmask16 k) { return _mm512_maskz_compress_epi32(k, a); }

__m512 gather(__m512 a, __mmask16 k, __m512i index, const float *table) {
  return _mm512_mask_i32gather_ps(a, k, index, table, 4);
}

__m128 masked_scalar(__m128 a, __m128 b, __mmask8 k) { return _mm_mask_add_ss(a, k, a, b); }

int masked_sum(__m512i a, __mmask16 k) { return _mm512_mask_reduce_add_epi32(k, a); }

__m512i escape_time(__m512 x, __m512 c, __mmask16 running) {
  __m512i steps = _mm512_setzero_si512();
  while (running) {
    x = _mm512_mask_fmadd_ps(x, running, x, c);
    steps = _mm512_mask_sub_epi32(steps, running, steps, _mm512_set1_epi32(-1));
    running = _mm512_mask_cmp_ps_mask(running, x, _mm512_set1_ps(4), _CMP_LT_OQ);
  }
  return steps;
}

// Masks of SSE2 and AVX2, which clang writes as bitcasts from <K x i1>.
int first_zero(const char *text) {
  const __m256i zeros = _mm256_cmpeq_epi8(_mm256_loadu_si256((const __m256i *)text), _mm256_setzero_si256());
  return __builtin_ctz(_mm256_movemask_epi8(zeros));
}

int any_negative(__m128 a) { return _mm_movemask_ps(a) != 0; }

#ifdef __AVX512BW__

__mmask32 shift_mask(__m512i a, __m512i b, __mmask32 k) {
  return _kor_mask32(_kshiftli_mask32(_mm512_cmpeq_epi16_mask(a, b), 3), _kshiftri_mask32(k, 5));
}

__m512i join_masks(__m512i a, __mmask32 high, __mmask32 low) {
  return _mm512_maskz_mov_epi8(_mm512_kunpackd(high, low), a);
}

int test_masks(__m512i a, __m512i b, __mmask64 k) { return _kortestz_mask64_u8(k, _mm512_cmpgt_epi8_mask(a, b)); }

__m512i mask_to_bytes(const __mmask64 *k) { return _mm512_movm_epi8(*k); }

#endif

#ifdef __AVX512VBMI2__ // and all else that came by Ice Lake

__m128d masked_pair(__m128d a, __m128d b, __mmask8 k) { return _mm_mask_add_pd(a, k, a, b); }

__m256i blend_by_memory(__m256i a, __m256i b, const __mmask8 *k) { return _mm256_mask_blend_epi64(*k, a, b); }

void copy_tail(char *to, const char *from, unsigned count) {
  const __mmask64 k = _bzhi_u64(~0ull, count);
  _mm512_mask_storeu_epi8(to, k, _mm512_maskz_loadu_epi8(k, from));
}

__mmask8 short_compare(__m128i a, __m128i b, __mmask8 k) { return _mm_mask_cmpeq_epi64_mask(k, a, b); }

__mmask16 add_masks(__mmask16 k, __mmask16 l) { return _kadd_mask16(k, l); }

int count_matches(__m512i a, __m512i b, __mmask64 k) { return _mm_popcnt_u64(_mm512_mask_cmpeq_epi8_mask(k, a, b)); }

__mmask64 permute_mask(__mmask64 k, __m512i order) {
  return _mm512_movepi8_mask(_mm512_permutexvar_epi8(order, _mm512_movm_epi8(k)));
}

char *remove_spaces(char *to, const char *from, int blocks) {
  for (int i = 0; i < blocks; i++) {
    const __m512i text = _mm512_loadu_si512(from + 64 * i);
    const __mmask64 keep = _knot_mask64(_mm512_cmpeq_epi8_mask(text, _mm512_set1_epi8(' ')));
    _mm512_mask_compressstoreu_epi8(to, keep, text);
    to += _mm_popcnt_u64(keep);
  }
  return to;
}

#endif
