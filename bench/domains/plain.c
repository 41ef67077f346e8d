// Each kernel as a plain loop, left to the auto-vectorizer.
#define HELPERS_ONLY
#include "../workloads/plain.c"

#define TOTAL(name, bytes_per_block, term)   \
    KERNEL(name) {                           \
        uint32_t total = 0;                  \
        EACH(bytes_per_block) total += term; \
        memcpy(out, &total, sizeof total);   \
    }

// Eight weights fill `bits` bytes.
#define DEQUANT(name, bits)                                                                 \
    KERNEL(name) {                                                                          \
        EACH(4) {                                                                           \
            uint64_t group = 0;                                                             \
            memcpy(&group, a + bits * i, bits);                                             \
            for (int lane = 0; lane < 8; lane++) {                                          \
                int32_t weight = (int32_t)(group >> bits * lane << (32 - bits)) >> (32 - bits); \
                ((float *)out)[8 * i + lane] = weight * (float)b[i / 4];                    \
            }                                                                               \
        }                                                                                   \
    }

static uint8_t low(uint8_t x) { return x & 15; }
static uint8_t high(uint8_t x) { return x >> 4; }
static uint8_t digit(uint8_t x) { return x + (x < 10 ? '0' : 'a' - 10); }
static uint8_t digit_value(int8_t x) { return low(x > '9' ? x + 9 : x); }
static uint8_t brighter(uint8_t x) { return low(x) > high(x) ? low(x) : high(x); }

FIELDWISE(blend_i4, 4, (11 * x + 5 * y + 8) >> 4)
FIELDWISE(sprite_i4, 4, x ? x : y)
FIELDWISE(merge_counts_i2, 2, x + y > 3 ? 3 : x + y)
TOTAL(sad_i4, 64, __builtin_abs(low(a[i]) - low(b[i])) + __builtin_abs(high(a[i]) - high(b[i])))
TOTAL(gc_count_i2, 64, __builtin_popcount((a[i] ^ a[i] >> 1) & 0x55))
TOTAL(empty_count_i4, 32, !low(a[i]) + !high(a[i]))
TOTAL(hamming_i1, 8, __builtin_popcountll(((const uint64_t *)a)[i] ^ ((const uint64_t *)b)[i]))
TOTAL(dot_zero_point_i4, 32, (low(a[i]) - 8) * (int8_t)b[2 * i] + (high(a[i]) - 8) * (int8_t)b[2 * i + 1])
TOTAL(harmonic_i4, 32, (32768 >> low(a[i])) + (32768 >> high(a[i])))
TOTAL(dot_signs_i1, 128, (a[i / 8] >> i % 8 & 1 ? 1 : -1) * (int8_t)b[i])
DEQUANT(dequant_i3, 3)
DEQUANT(dequant_i6, 6)

KERNEL(average_i4) {
    EACH(16) out[i] = (low(a[i]) + low(b[i]) + 1) / 2 | (high(a[i]) + high(b[i]) + 1) / 2 << 4;
}

KERNEL(max_pool_i4) {
    EACH(32) out[i] = brighter(a[2 * i]) | brighter(a[2 * i + 1]) << 4;
}

KERNEL(dna_letters_i2) {
    EACH(32) for (int base = 0; base < 4; base++) out[4 * i + base] = 0x54474341 >> 8 * (a[i] >> 2 * base & 3);
}

KERNEL(dna_pack_i2) {
    EACH(32) {
        uint8_t packed = 0;
        for (int base = 0; base < 4; base++) packed |= (a[4 * i + base] >> 1 & 3) << 2 * base;
        out[i] = packed;
    }
}

KERNEL(dna_repeats_i2) {
    EACH(1) for (int j = 0; j < 32; j++) {
        uint8_t x = a[32 * i + j], next = j < 31 ? a[32 * i + j + 1] : b[32 * i];
        uint8_t differs = x ^ (x >> 2 | next << 6);
        out[32 * i + j] = (~(differs | differs >> 1) & 0x55) * 3;
    }
}

KERNEL(requantize_i4) {
    const int32_t *sums = (const int32_t *)a;
    EACH(16) out[i] = low(clamp4(sums[2 * i] >> 27)) | low(clamp4(sums[2 * i + 1] >> 27)) << 4;
}

KERNEL(hex_encode) {
    EACH(32) out[2 * i] = digit(high(a[i])), out[2 * i + 1] = digit(low(a[i]));
}

KERNEL(hex_decode) {
    EACH(32) out[i] = digit_value(a[2 * i]) << 4 | digit_value(a[2 * i + 1]);
}

KERNEL(blank_by_bitmap) {
    EACH(8) for (int bit = 0; bit < 8; bit++) out[8 * i + bit] = a[i] >> bit & 1 ? ' ' : b[8 * i + bit];
}

KERNEL(palette_i4) {
    static const uint32_t palette[] = {
        0xFF000000, 0xFF0000AA, 0xFF00AA00, 0xFF00AAAA,
        0xFFAA0000, 0xFFAA00AA, 0xFFAAAA00, 0xFFAAAAAA,
        0xFF555555, 0xFF5555FF, 0xFF55FF55, 0xFF55FFFF,
        0xFFFF5555, 0xFFFF55FF, 0xFFFFFF55, 0xFFFFFFFF,
    };
    EACH(16) ((uint32_t *)out)[2 * i] = palette[low(a[i])], ((uint32_t *)out)[2 * i + 1] = palette[high(a[i])];
}
