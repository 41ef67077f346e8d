// Each kernel written directly in AVX2 intrinsics.
#define HELPERS_ONLY
#include "../workloads/intrinsics.c"

#define AVX(operation, ...) ((bytes)_mm256_##operation(__VA_ARGS__))
#define AVX2(operation, x, y) AVX(operation, (__m256i)(x), (__m256i)(y))
#define BYTE_AT(pointer, offset) ((const uint8_t *)(pointer) + (offset))

INLINE bytes swap_middle_quarters(bytes x) { return AVX(permute4x64_epi64, (__m256i)x, 0xD8); }

// One byte from each two clean nibbles, which `weights` put in their places.
INLINE bytes join_nibbles(bytes first, bytes second, uint16_t weights) {
    const bytes both = AVX(set1_epi16, weights);
    return swap_middle_quarters(AVX2(packus_epi16, AVX2(maddubs_epi16, first, both), AVX2(maddubs_epi16, second, both)));
}

INLINE bytes count_nibbles(bytes table, bytes x) { return lookup(table, low(x)) + lookup(table, high(x)); }

INLINE __m256i repeat_i32(const uint8_t *from) {
    int32_t word;
    memcpy(&word, from, sizeof word);
    return _mm256_set1_epi32(word);
}

INLINE bytes scaled(__m256i weights, uint8_t scale) { return (bytes)(_mm256_cvtepi32_ps(weights) * (float)scale); }

// A block is half a register.
KERNEL(average_i4) {
    for (uint64_t i = 0; i < blocks / 2; i++) out[i] = (a[i] | b[i]) - (down(a[i] ^ b[i], 1) & 0x77);
    if (blocks % 2) {
        const uint64_t i = blocks - 1;
        __m128i x = _mm_loadu_si128((const __m128i *)a + i), y = _mm_loadu_si128((const __m128i *)b + i);
        _mm_storeu_si128((__m128i *)out + i, _mm_sub_epi8(x | y, _mm_srli_epi16(x ^ y, 1) & _mm_set1_epi8(0x77)));
    }
}

KERNEL(blend_i4) {
    const bytes near = TABLE(8, 19, 30, 41, 52, 63, 74, 85, 96, 107, 118, 129, 140, 151, 162, 173);
    const bytes far = TABLE(0, 5, 10, 15, 20, 25, 30, 35, 40, 45, 50, 55, 60, 65, 70, 75);
    EACH {
        bytes even = lookup(near, low(a[i])) + lookup(far, low(b[i]));
        bytes odd = lookup(near, high(a[i])) + lookup(far, high(b[i]));
        out[i] = high(even) | (odd & 0xF0);
    }
}

// The high nibbles stay where they are, so their total is 16 times too large.
KERNEL(sad_i4) {
    __m256i lows = _mm256_setzero_si256(), highs = lows;
    for (uint64_t i = 0; i < 2 * blocks; i++) {
        lows += (__m256i)AVX2(sad_epu8, low(a[i]), low(b[i]));
        highs += (__m256i)AVX2(sad_epu8, a[i] & 0xF0, b[i] & 0xF0);
    }
    store_total(out, lows + _mm256_srli_epi64(highs, 4));
}

KERNEL(sprite_i4) {
    EACH {
        bytes clear = ((bytes)(low(a[i]) == 0) & 0x0F) | ((bytes)((a[i] & 0xF0) == 0) & 0xF0);
        out[i] = a[i] | (clear & b[i]);
    }
}

KERNEL(max_pool_i4) {
    EACH {
        bytes x = a[2 * i], y = a[2 * i + 1];
        out[i] = join_nibbles(max_u8(low(x), high(x)), max_u8(low(y), high(y)), 0x1001);
    }
}

KERNEL(gc_count_i2) {
    const bytes counts = TABLE(0, 1, 1, 0, 1, 2, 2, 1, 1, 2, 2, 1, 0, 1, 1, 0);
    __m256i total = _mm256_setzero_si256();
    for (uint64_t i = 0; i < blocks;) {
        bytes sums = {0};
#pragma unroll 2
        RUN_OF(30) sums += count_nibbles(counts, a[2 * i]) + count_nibbles(counts, a[2 * i + 1]);
        total += sum_bytes(sums);
    }
    store_total(out, total);
}

KERNEL(dna_letters_i2) {
    const bytes firsts = TABLE('A', 'C', 'G', 'T', 'A', 'C', 'G', 'T', 'A', 'C', 'G', 'T', 'A', 'C', 'G', 'T');
    const bytes seconds = TABLE('A', 'A', 'A', 'A', 'C', 'C', 'C', 'C', 'G', 'G', 'G', 'G', 'T', 'T', 'T', 'T');
    EACH {
        bytes x = AVX2(permutevar8x32_epi32, a[i], _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7));
        bytes nibbles[] = {AVX2(unpacklo_epi8, low(x), high(x)), AVX2(unpackhi_epi8, low(x), high(x))};
        for (int half = 0; half < 2; half++) {
            bytes first = lookup(firsts, nibbles[half]), second = lookup(seconds, nibbles[half]);
            out[4 * i + 2 * half] = AVX2(unpacklo_epi8, first, second);
            out[4 * i + 2 * half + 1] = AVX2(unpackhi_epi8, first, second);
        }
    }
}

KERNEL(dna_pack_i2) {
    EACH {
        bytes nibbles[4];
        for (int part = 0; part < 4; part++)
            nibbles[part] = AVX2(maddubs_epi16, a[4 * i + part] & 6, _mm256_set1_epi16(0x0401));
        // Each nibble is still doubled.
        bytes first = AVX2(maddubs_epi16, AVX2(packus_epi16, nibbles[0], nibbles[1]), _mm256_set1_epi16(0x1001));
        bytes second = AVX2(maddubs_epi16, AVX2(packus_epi16, nibbles[2], nibbles[3]), _mm256_set1_epi16(0x1001));
        bytes packed = AVX2(packus_epi16, down(first, 1), down(second, 1));
        out[i] = AVX2(permutevar8x32_epi32, packed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    }
}

KERNEL(dna_repeats_i2) {
    EACH {
        __m256i x = (__m256i)a[i];
        __m256i next = _mm256_alignr_epi8(_mm256_permute2x128_si256(x, (__m256i)b[i], 0x21), x, 8);
        bytes differs = (bytes)(x ^ (_mm256_srli_epi64(x, 2) | _mm256_slli_epi64(next, 62)));
        bytes same = ~(differs | down(differs, 1)) & 0x55;
        out[i] = same | (same + same);
    }
}

KERNEL(merge_counts_i2) {
    EACH {
        bytes either = a[i] | b[i], both = a[i] & b[i];
        out[i] = (either + (both & ~down(either, 1) & 0x55)) | (down(both, 1) & 0x55);
    }
}

KERNEL(empty_count_i4) {
    __m256i total = _mm256_setzero_si256();
    for (uint64_t i = 0; i < blocks;) {
        bytes lows = {0}, highs = {0};
#pragma unroll 4
        RUN_OF(124) lows -= (bytes)(low(a[i]) == 0), highs -= (bytes)((a[i] & 0xF0) == 0);
        total += sum_bytes(lows + highs);
    }
    store_total(out, total);
}

// A carry-save adder leaves one register to count for every two.
KERNEL(hamming_i1) {
    const bytes counts = TABLE(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4);
    __m256i total = _mm256_setzero_si256();
    bytes ones = {0};
#pragma unroll 2
    EACH {
        bytes first = a[2 * i] ^ b[2 * i], second = a[2 * i + 1] ^ b[2 * i + 1], either = first ^ second;
        total += sum_bytes(count_nibbles(counts, (first & second) | (either & ones)));
        ones ^= either;
    }
    store_total(out, total + total + sum_bytes(count_nibbles(counts, ones)));
}

KERNEL(dequant_i3) {
    const __m256i to_top = _mm256_setr_epi32(29, 26, 23, 20, 17, 14, 11, 8);
    EACH for (int part = 0; part < 4; part++) {
        // The last word starts a byte early, to stay inside the block.
        int early = part == 3;
        __m256i word = repeat_i32(BYTE_AT(a, 12 * i + 3 * part - early));
        __m256i at_top = _mm256_sllv_epi32(word, _mm256_sub_epi32(to_top, _mm256_set1_epi32(8 * early)));
        out[4 * i + part] = scaled(_mm256_srai_epi32(at_top, 29), *BYTE_AT(b, i));
    }
}

KERNEL(dequant_i6) {
    const __m256i to_top = _mm256_setr_epi32(26, 20, 14, 8, 26, 20, 14, 8);
    const bytes triples = (bytes)_mm256_setr_epi64x(0x0302010003020100, 0x0302010003020100, 0x0605040306050403,
                                                    0x0605040306050403);
    EACH for (int part = 0; part < 4; part++) {
        uint8_t early = part == 3 ? 2 : 0;
        int64_t word;
        memcpy(&word, BYTE_AT(a, 24 * i + 6 * part - early), sizeof word);
        __m256i placed = (__m256i)lookup(AVX(set1_epi64x, word), triples + early);
        out[4 * i + part] = scaled(_mm256_srai_epi32(_mm256_sllv_epi32(placed, to_top), 26), *BYTE_AT(b, i));
    }
}

KERNEL(dot_zero_point_i4) {
    const bytes zero_point = AVX(set1_epi8, 8);
    __v8si total = {0};
    EACH {
        bytes x = swap_middle_quarters(a[i]), y = b[2 * i], z = b[2 * i + 1];
        __v16hi first = (__v16hi)AVX2(maddubs_epi16, AVX2(unpacklo_epi8, low(x), high(x)), y);
        __v16hi second = (__v16hi)AVX2(maddubs_epi16, AVX2(unpackhi_epi8, low(x), high(x)), z);
        __v16hi excess = (__v16hi)AVX2(maddubs_epi16, zero_point, y) + (__v16hi)AVX2(maddubs_epi16, zero_point, z);
        total += (__v8si)AVX2(madd_epi16, first + second - excess, _mm256_set1_epi16(1));
    }
    store_total(out, (__m256i)total);
}

// One block as pairs of nibbles in 16-bit elements, in the order that packing leaves.
INLINE __m256i requantized(const bytes *from) {
    __m256i sums[4];
    for (int part = 0; part < 4; part++) sums[part] = _mm256_srai_epi32((__m256i)from[part], 27);
    __m256i narrow = _mm256_packs_epi16(_mm256_packs_epi32(sums[0], sums[1]), _mm256_packs_epi32(sums[2], sums[3]));
    narrow = _mm256_min_epi8(_mm256_max_epi8(narrow, _mm256_set1_epi8(-8)), _mm256_set1_epi8(7));
    return (__m256i)AVX2(maddubs_epi16, low((bytes)narrow), _mm256_set1_epi16(0x1001));
}

INLINE bytes join_requantized(__m256i first, __m256i second) {
    const bytes order = TABLE(0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15);
    return lookup(swap_middle_quarters(AVX2(packus_epi16, first, second)), order);
}

// A block is half a register.
KERNEL(requantize_i4) {
    for (uint64_t i = 0; i < blocks / 2; i++)
        out[i] = join_requantized(requantized(a + 8 * i), requantized(a + 8 * i + 4));
    if (blocks % 2) {
        const __m256i last = requantized(a + 4 * (blocks - 1));
        _mm_storeu_si128((__m128i *)out + blocks - 1, _mm256_castsi256_si128((__m256i)join_requantized(last, last)));
    }
}

KERNEL(hex_encode) {
    const bytes digits = TABLE('0', '1', '2', '3', '4', '5', '6', '7', '8', '9', 'a', 'b', 'c', 'd', 'e', 'f');
    EACH {
        bytes x = swap_middle_quarters(a[i]), first = lookup(digits, high(x)), second = lookup(digits, low(x));
        out[2 * i] = AVX2(unpacklo_epi8, first, second);
        out[2 * i + 1] = AVX2(unpackhi_epi8, first, second);
    }
}

INLINE bytes digit_values(bytes x) { return low(x + (greater_i8(x, AVX(set1_epi8, '9')) & 9)); }

KERNEL(hex_decode) {
    EACH out[i] = join_nibbles(digit_values(a[2 * i]), digit_values(a[2 * i + 1]), 0x0110);
}

#define BIT_OF_EACH AVX(set1_epi64x, 0x8040201008040201)

// A byte for each bit of a 32-bit word, which is zero if the bit is.
INLINE bytes own_bits(const uint8_t *from) {
    const bytes owners = (bytes)_mm256_setr_epi64x(0, 0x0101010101010101, 0x0202020202020202, 0x0303030303030303);
    return lookup((bytes)repeat_i32(from), owners) & BIT_OF_EACH;
}

KERNEL(blank_by_bitmap) {
    for (uint64_t i = 0; i < 2 * blocks; i++) {
        const bytes is_marked = (bytes)(own_bits(BYTE_AT(a, 4 * i)) == BIT_OF_EACH);
        out[i] = AVX(blendv_epi8, (__m256i)b[i], _mm256_set1_epi8(' '), (__m256i)is_marked);
    }
}

KERNEL(harmonic_i4) {
    const bytes uppers = TABLE(128, 64, 32, 16, 8, 4, 2, 1, 0, 0, 0, 0, 0, 0, 0, 0);
    const bytes lowers = TABLE(0, 0, 0, 0, 0, 0, 0, 0, 128, 64, 32, 16, 8, 4, 2, 1);
    __m256i upper = _mm256_setzero_si256(), lower = upper;
    EACH {
        upper += sum_bytes(lookup(uppers, low(a[i]))) + sum_bytes(lookup(uppers, high(a[i])));
        lower += sum_bytes(lookup(lowers, low(a[i]))) + sum_bytes(lookup(lowers, high(a[i])));
    }
    store_total(out, (upper << 8) + lower);
}

// Negation is a complement and one more, and the ones are counted apart. Unlike vpsignb, that is right for -128.
KERNEL(dot_signs_i1) {
    __v8si total = {0};
    int negated = 0;
    EACH {
        __v16hi sums = {0};
        for (int part = 0; part < 4; part++) {
            bytes is_clear = (bytes)(own_bits(BYTE_AT(a, 16 * i + 4 * part)) == 0);
            sums += (__v16hi)AVX2(maddubs_epi16, _mm256_set1_epi8(1), b[4 * i + part] ^ is_clear);
        }
        total += (__v8si)AVX2(madd_epi16, sums, _mm256_set1_epi16(1));
        uint64_t signs[2];
        memcpy(signs, BYTE_AT(a, 16 * i), sizeof signs);
        negated += 128 - __builtin_popcountll(signs[0]) - __builtin_popcountll(signs[1]);
    }
    total[0] += negated;
    store_total(out, (__m256i)total);
}

KERNEL(palette_i4) {
    const bytes blues = TABLE(0, 170, 0, 170, 0, 170, 0, 170, 85, 255, 85, 255, 85, 255, 85, 255);
    const bytes greens = TABLE(0, 0, 170, 170, 0, 0, 170, 170, 85, 85, 255, 255, 85, 85, 255, 255);
    const bytes reds = TABLE(0, 0, 0, 0, 170, 170, 170, 170, 85, 85, 85, 85, 255, 255, 255, 255);
    // Each half gets every other four pixels, so that the unpacking puts them in order.
    const bytes order = (bytes)_mm256_setr_epi64x(0x0D0C090805040100, 0, 0x0F0E0B0A07060302, 0);
    EACH {
        bytes x = lookup(AVX(broadcastsi128_si256, _mm_loadu_si128((const __m128i *)a + i)), order);
        bytes pixels = AVX2(unpacklo_epi8, low(x), high(x)), opaque = AVX(set1_epi8, -1);
        bytes blue = lookup(blues, pixels), green = lookup(greens, pixels), red = lookup(reds, pixels);
        bytes cold[] = {AVX2(unpacklo_epi8, blue, green), AVX2(unpackhi_epi8, blue, green)};
        bytes warm[] = {AVX2(unpacklo_epi8, red, opaque), AVX2(unpackhi_epi8, red, opaque)};
        for (int half = 0; half < 2; half++) {
            out[4 * i + 2 * half] = AVX2(unpacklo_epi16, cold[half], warm[half]);
            out[4 * i + 2 * half + 1] = AVX2(unpackhi_epi16, cold[half], warm[half]);
        }
    }
}
