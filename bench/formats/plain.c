// Each kernel as a plain loop, left to the auto-vectorizer.
#define HELPERS_ONLY
#include "../workloads/plain.c"

// Eight values of `width` bits, which fill `width` bytes.
typedef unsigned __int128 group;
static inline group get(const uint8_t *from, int width) {
    group bits = 0;
    memcpy(&bits, from, width);
    return bits;
}
#define VALUE(bits, width, k) ((unsigned)((bits) >> (width) * (k)) & ((1 << (width)) - 1))
#define EIGHT _Pragma("unroll") for (int k = 0; k < 8; k++)
#define UNPACK(name, width, type, groups) \
    KERNEL(name) { EACH(groups) { group x = get(a + width * i, width); EIGHT ((type *)out)[8 * i + k] = VALUE(x, width, k); } }
#define PACK(name, width)                                                                          \
    KERNEL(name) {                                                                                 \
        EACH(2) {                                                                                  \
            group x = 0;                                                                           \
            EIGHT x |= (group)VALUE(((const uint16_t *)a)[8 * i + k], width, 0) << width * k;      \
            memcpy(out + width * i, &x, width);                                                    \
        }                                                                                          \
    }
#define SCAN(name, width)                                                                          \
    KERNEL(name) {                                                                                 \
        EACH(4) {                                                                                  \
            group x = get(a + width * i, width);                                                   \
            out[i] = 0;                                                                            \
            EIGHT out[i] |= (VALUE(x, width, k) < VALUE(get(b, 2), width, 0)) << k;                \
        }                                                                                          \
    }

// Transposes the 8 x 8 bits of a word.
static inline uint64_t transposed(uint64_t x) {
    const uint64_t masks[] = {0x00AA00AA00AA00AA, 0x0000CCCC0000CCCC, 0xF0F0F0F0};
    for (int round = 0; round < 3; round++) {
        uint64_t moved = (x ^ x >> (7 << round)) & masks[round];
        x ^= moved ^ moved << (7 << round);
    }
    return x;
}

UNPACK(unpack_u5, 5, uint8_t, 4)
UNPACK(unpack_u7, 7, uint8_t, 4)
UNPACK(unpack_u12, 12, uint16_t, 2)
PACK(pack_u10, 10)
SCAN(scan_u12, 12)
FIELDWISE(average_u4, 4, (x + y + 1) >> 1)

KERNEL(base64_encode) {
    EACH(8) for (int k = 0; k < 4; k++)
        out[4 * i + k] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
            [VALUE(a[3 * i] << 16 | a[3 * i + 1] << 8 | a[3 * i + 2], 6, 3 - k)];
}

KERNEL(merge_u6) {
    EACH(8) {
        unsigned x = a[3 * i] | a[3 * i + 1] << 8 | a[3 * i + 2] << 16, y = b[3 * i] | b[3 * i + 1] << 8 | b[3 * i + 2] << 16;
        unsigned most = 0;
        for (int at = 0; at < 24; at += 6) most |= __builtin_elementwise_max(x & 63u << at, y & 63u << at);
        for (int k = 0; k < 3; k++) out[3 * i + k] = most >> 8 * k;
    }
}

KERNEL(bit_planes) {
    EACH(1) for (int column = 0; column < 32; column++) {
        uint64_t x = transposed(get(a + 256 * i + 8 * column, 8));
        EIGHT out[256 * i + 32 * k + column] = x >> 8 * k;
    }
}

KERNEL(bit_counts) {
    uint16_t counts[64] = {0};
    EACH(1) for (int k = 0; k < 64; k++) counts[k] += a[8 * i + k / 8] >> k % 8 & 1;
    memcpy(out, counts, sizeof counts);
}

KERNEL(fp4_to_float) {
    static const float values[] = {0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6};
    EACH(16) ((float *)out)[2 * i] = values[a[i] & 15], ((float *)out)[2 * i + 1] = values[a[i] >> 4];
}

KERNEL(bam_decode) { EACH(32) out[2 * i] = "=ACMGRSVTWYHKDBN"[a[i] >> 4], out[2 * i + 1] = "=ACMGRSVTWYHKDBN"[a[i] & 15]; }

KERNEL(pq_scan) {
    for (int k = 0; k < 32; k++) {
        uint16_t sums[2] = {0};
        EACH(1) sums[0] += b[16 * i + (a[32 * i + k] & 15)], sums[1] += b[16 * i + (a[32 * i + k] >> 4)];
        memcpy(out + 4 * k, sums, sizeof sums);
    }
}

KERNEL(peak_i4) {
    int8_t peak = -128;
    EACH(32) peak = __builtin_elementwise_max(peak, __builtin_elementwise_max((int8_t)a[i], (int8_t)(a[i] << 4)));
    *out = peak >> 4;
}

KERNEL(count_empty_u4) {
    uint32_t count = 0;
    EACH(32) count += !(a[i] & 15) + !(a[i] >> 4);
    memcpy(out, &count, sizeof count);
}
