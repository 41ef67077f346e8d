// Each kernel in AVX2 intrinsics. None touches a byte outside its buffers, though a block may write into the next.
#define HELPERS_ONLY
#include "../workloads/intrinsics.c"

typedef __m256i vec;
#define M(name) _mm256_##name
#define AT(pointer, offset) ((uint8_t *)(pointer) + (offset))
// A constant whose element k is `expression`.
#define EVERY(type, expression)                                                           \
    ({                                                                                    \
        type all[32 / sizeof(type)];                                                      \
        _Pragma("unroll") for (int k = 0; k < 32 / sizeof(type); k++) all[k] = expression; \
        M(loadu_si256)((vec *)all);                                                       \
    })

// Loads a block of 16 to 32 bytes as its first and its last 16, and takes byte `index` of each half of the block.
#define SPREAD(from, size, index)                                                         \
    M(shuffle_epi8)(M(loadu2_m128i)((__m128i *)AT(from, (size) - 16), (__m128i *)(from)), \
                    EVERY(uint8_t, (index) + k / 16 * (16 - (size) / 2)))

INLINE void store_halves(uint8_t *to, int size, vec halves, int is_last) {
    __m128i upper = M(extracti128_si256)(halves, 1);
    _mm_storeu_si128((__m128i *)to, M(castsi256_si128)(halves));
    memcpy(to + size / 2, &upper, is_last ? size / 2 : 16);
}
#define EACH_STORING(size, halves)                                                   \
    for (uint64_t i = 0; i + 1 < blocks; i++) store_halves(AT(out, (size) * i), size, halves, 0); \
    const uint64_t i = blocks - 1;                                                   \
    store_halves(AT(out, (size) * i), size, halves, 1)

// Each 16-bit element takes two values; a multiply by a power of two is a shift by the element's own amount.
INLINE vec unpack_to_bytes(const uint8_t *from, int width) {
    vec even = SPREAD(from, 4 * width, k % 16 / 2 * 2 * width / 8 + k % 2);
    vec lower = M(srli_epi16)(M(mullo_epi16)(even, EVERY(uint16_t, 1 << (8 - k * 2 * width % 8))), 8);
    vec upper = width == 7 ? M(mullo_epi16)(SPREAD(from, 28, (k % 16 / 2 * 2 + 1) * 7 / 8 + k % 2),
                                            EVERY(uint16_t, 1 << (8 - (k * 2 + 1) * 7 % 8)))
                           : M(mullo_epi16)(even, EVERY(uint16_t, 1 << (16 - 2 * width - k * 2 * width % 8)));
    if (width < 7) upper = M(srli_epi16)(upper, 8 - width);
    return (lower & M(set1_epi16)((1 << width) - 1)) | (upper & M(set1_epi16)(((1 << width) - 1) << 8));
}

INLINE vec unpack_12(const uint8_t *from) {
    return M(srli_epi16)(M(mullo_epi16)(SPREAD(from, 24, k % 16 / 2 * 12 / 8 + k % 2), EVERY(uint16_t, k % 2 ? 1 : 16)), 4);
}

// Three rounds of swaps between registers transpose the bits of each column of eight bytes.
INLINE void transpose_bits(vec rows[8]) {
#pragma unroll
    for (int by = 1; by < 8; by *= 2)
        for (int row = 0; row < 8; row++)
            if (!(row & by)) {
                vec moved = (M(srli_epi16)(rows[row], by) ^ rows[row + by]) & M(set1_epi8)(255 / ((1 << by) + 1));
                rows[row + by] ^= moved;
                rows[row] ^= M(slli_epi16)(moved, by);
            }
}

KERNEL(unpack_u5) { EACH out[i] = (bytes)unpack_to_bytes(AT(a, 20 * i), 5); }
KERNEL(unpack_u7) { EACH out[i] = (bytes)unpack_to_bytes(AT(a, 28 * i), 7); }
KERNEL(unpack_u12) { EACH out[i] = (bytes)unpack_12(AT(a, 24 * i)); }

INLINE vec pack_10(vec x) {
    x = M(madd_epi16)(x & M(set1_epi16)(1023), M(set1_epi32)(1 | 1 << 26));
    x = M(srli_epi64)(M(sllv_epi32)(x, M(set1_epi64x)(12)), 12);
    return M(shuffle_epi8)(x, EVERY(uint8_t, k % 16 / 5 * 8 + k % 16 % 5));
}
KERNEL(pack_u10) { EACH_STORING(20, pack_10((vec)a[i])); }

// Each value is masked where it lies, and compared with a bound that is shifted to match.
KERNEL(scan_u12) {
    const vec field = EVERY(uint16_t, k % 2 ? 0xFFF0 : 0x0FFF), top = M(set1_epi16)(-32768);
    const int bound = *(const uint16_t *)b & 4095;
    const vec bounds = M(set1_epi32)(bound | bound << 20) ^ top;
    EACH {
        vec hits[2];
        for (int h = 0; h < 2; h++)
            hits[h] = M(cmpgt_epi16)(bounds, (SPREAD(AT(a, 48 * i + 24 * h), 24, k % 16 / 2 * 12 / 8 + k % 2) & field) ^ top);
        ((uint32_t *)out)[i] = M(movemask_epi8)(M(permute4x64_epi64)(M(packs_epi16)(hits[0], hits[1]), 0xD8));
    }
}

// The table is five runs of consecutive letters, so a lookup finds the run's offset.
KERNEL(base64_encode) {
    const bytes offsets = TABLE(71, 252, 252, 252, 252, 252, 252, 252, 252, 252, 252, 237, 240, 65, 0, 0);
    EACH {
        vec x = SPREAD(AT(a, 24 * i), 24, k % 16 / 4 * 3 + "\1\0\2\1"[k % 4]);
        vec six = M(mulhi_epu16)(x & M(set1_epi32)(0x0FC0FC00), M(set1_epi32)(0x04000040)) |
                  M(mullo_epi16)(x & M(set1_epi32)(0x003F03F0), M(set1_epi32)(0x01000010));
        vec run = M(subs_epu8)(six, M(set1_epi8)(51)) | (M(cmpgt_epi8)(M(set1_epi8)(26), six) & M(set1_epi8)(13));
        out[i] = (bytes)six + lookup(offsets, (bytes)run);
    }
}

// Three bytes go to each 32-bit element, whose fields are compared where they lie.
INLINE vec merge_6(const uint8_t *a, const uint8_t *b) {
    vec x = SPREAD(a, 24, k % 16 / 4 * 3 + (k % 4 + 1) / 2), y = SPREAD(b, 24, k % 16 / 4 * 3 + (k % 4 + 1) / 2);
    vec outer = M(set1_epi32)(0xFC00003F), inner = M(set1_epi32)(0x03F00FC0);
    vec most = M(max_epu16)(x & outer, y & outer) | M(max_epu16)(x & inner, y & inner);
    return M(shuffle_epi8)(most, EVERY(uint8_t, k % 16 / 3 * 4 + "\0\1\3"[k % 16 % 3])) |
           M(shuffle_epi8)(most, EVERY(uint8_t, k % 16 % 3 == 1 ? k % 16 / 3 * 4 + 2 : 128));
}
KERNEL(merge_u6) { EACH_STORING(24, merge_6(AT(a, 24 * i), AT(b, 24 * i))); }

KERNEL(bit_planes) {
    EACH {
        vec p[8], q[8];
        for (int r = 0; r < 8; r++)
            p[r] = M(shuffle_epi8)(M(loadu2_m128i)((__m128i *)a + 16 * i + r + 8, (__m128i *)a + 16 * i + r),
                                   EVERY(uint8_t, k % 16 / 2 + k % 2 * 8));
        for (int r = 0; r < 4; r++)
            q[r] = M(unpacklo_epi16)(p[2 * r], p[2 * r + 1]), q[r + 4] = M(unpackhi_epi16)(p[2 * r], p[2 * r + 1]);
        for (int r = 0; r < 4; r++) {
            const int to = r + (r & 2);
            p[to] = M(unpacklo_epi32)(q[2 * r], q[2 * r + 1]), p[to + 2] = M(unpackhi_epi32)(q[2 * r], q[2 * r + 1]);
        }
        for (int r = 0; r < 8; r += 2) q[r] = M(unpacklo_epi64)(p[r], p[r + 1]), q[r + 1] = M(unpackhi_epi64)(p[r], p[r + 1]);
        transpose_bits(q);
        for (int r = 0; r < 8; r++) out[8 * i + r] = (bytes)q[r];
    }
}

// Counts in bytes, which are emptied before they can overflow.
KERNEL(bit_counts) {
    typedef uint16_t counters __attribute__((vector_size(64)));
    const vec bit = EVERY(uint8_t, 1 << k % 8);
    counters totals[2] = {0};
    for (uint64_t i = 0; i < blocks;) {
        bytes counts[2] = {0};
        RUN_OF(255) {
            vec word = M(set1_epi64x)(((const int64_t *)a)[i]);
            counts[0] -= (bytes)M(cmpeq_epi8)(M(shuffle_epi8)(word, EVERY(uint8_t, k / 8)) & bit, bit);
            counts[1] -= (bytes)M(cmpeq_epi8)(M(shuffle_epi8)(word, EVERY(uint8_t, k / 8 + 4)) & bit, bit);
        }
        for (int h = 0; h < 2; h++) totals[h] += __builtin_convertvector(counts[h], counters);
    }
    memcpy(out, totals, sizeof totals);
}

// Eight magnitudes fit one vpermps.
KERNEL(fp4_to_float) {
    const __m256 sizes = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
    for (uint64_t i = 0; i < 4 * blocks; i++) {
        vec x = M(srlv_epi32)(M(set1_epi32)(((const int32_t *)a)[i]), EVERY(uint32_t, 4 * k));
        out[i] = (bytes)((vec)M(permutevar8x32_ps)(sizes, x) | (M(slli_epi32)(x, 28) & M(set1_epi32)(1u << 31)));
    }
}

KERNEL(bam_decode) {
    const bytes letters = (bytes)EVERY(uint8_t, "=ACMGRSVTWYHKDBN"[k % 16]);
    EACH {
        bytes x = (bytes)M(permute4x64_epi64)((vec)a[i], 0xD8);
        vec first = (vec)lookup(letters, high(x)), second = (vec)lookup(letters, low(x));
        out[2 * i] = (bytes)M(unpacklo_epi8)(first, second), out[2 * i + 1] = (bytes)M(unpackhi_epi8)(first, second);
    }
}

// Adds whole 16-bit elements, and their upper bytes apart. The lanes are separated and ordered once, after the loop.
KERNEL(pq_scan) {
    vec sums[4] = {0};
    EACH {
        bytes table = (bytes)M(broadcastsi128_si256)(_mm_loadu_si128((const __m128i *)b + i));
        vec parts[2] = {(vec)lookup(table, low(a[i])), (vec)lookup(table, high(a[i]))};
        for (int h = 0; h < 2; h++)
            sums[h] = M(add_epi16)(sums[h], parts[h]), sums[h + 2] = M(add_epi16)(sums[h + 2], M(srli_epi16)(parts[h], 8));
    }
    for (int h = 0; h < 2; h++) sums[h] = M(sub_epi16)(sums[h], M(slli_epi16)(sums[h + 2], 8));
    vec p = M(unpacklo_epi16)(sums[0], sums[1]), q = M(unpacklo_epi16)(sums[2], sums[3]);
    vec r = M(unpackhi_epi16)(sums[0], sums[1]), s = M(unpackhi_epi16)(sums[2], sums[3]);
    vec ordered[4] = {M(unpacklo_epi32)(p, q), M(unpackhi_epi32)(p, q), M(unpacklo_epi32)(r, s), M(unpackhi_epi32)(r, s)};
    for (int k = 0; k < 4; k++) M(storeu2_m128i)((__m128i *)out + k + 4, (__m128i *)out + k, ordered[k]);
}

KERNEL(average_u4) { EACH out[i] = (a[i] | b[i]) - (down(a[i] ^ b[i], 1) & 0x77); }

// A signed byte maximum orders the upper nibbles, whatever lies below them.
KERNEL(peak_i4) {
    vec upper = M(set1_epi8)(-128), lower = upper;
    EACH upper = M(max_epi8)(upper, (vec)a[i]), lower = M(max_epi8)(lower, (vec)up(a[i], 4));
    *(int8_t *)out = __builtin_reduce_max((__v32qs)M(max_epi8)(upper, lower)) >> 4;
}

KERNEL(count_empty_u4) {
    vec total = {0};
    for (uint64_t i = 0; i < blocks;) {
        bytes lows = {0}, highs = {0};
#pragma unroll 4
        RUN_OF(124) lows -= (bytes)(low(a[i]) == 0), highs -= (bytes)((a[i] & 0xF0) == 0);
        total += sum_bytes(lows + highs);
    }
    store_total(out, total);
}
