// Each kernel of ../formats in C, with the operations of lanepack.h.
#include <lanepack.h>

#define KERNEL(name) \
    void name(const uint8_t *restrict a, const uint8_t *restrict b, uint8_t *restrict out, uint64_t blocks)
#define EACH(times) for (uint64_t i = 0; i < (times) * blocks; i++)

KERNEL(unpack_u5) { EACH(1) lp_store(out + 32 * i, lp_unpack(lp_u8x32, 5, a + 20 * i)); }
KERNEL(unpack_u7) { EACH(1) lp_store(out + 32 * i, lp_unpack(lp_u8x32, 7, a + 28 * i)); }
KERNEL(unpack_u12) { EACH(1) lp_store(out + 32 * i, lp_unpack(lp_u16x16, 12, a + 24 * i)); }
KERNEL(pack_u10) { EACH(1) lp_pack(out + 20 * i, 10, lp_load(lp_u16x16, a + 32 * i)); }

KERNEL(scan_u12) {
    const uint16_t bound = (b[0] | b[1] << 8) & 4095;
    EACH(1) lp_pack(out + 4 * i, 1, lp_unpack(lp_u16x32, 12, a + 48 * i) < bound);
}

KERNEL(base64_encode) {
    static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    EACH(1) lp_store(out + 32 * i, lp_lookup(lp_u8x32, letters, lp_unpack_high_first(lp_u8x32, 6, a + 24 * i)));
}

KERNEL(merge_u6) {
    EACH(1) {
        const lp_u8x32 x = lp_unpack(lp_u8x32, 6, a + 24 * i), y = lp_unpack(lp_u8x32, 6, b + 24 * i);
        lp_pack(out + 24 * i, 6, __builtin_elementwise_max(x, y));
    }
}

KERNEL(bit_planes) {
    EACH(1) {
        const lp_u8x256 bytes = lp_load(lp_u8x256, a + 256 * i);
#pragma unroll
        for (uint8_t plane = 0; plane < 8; plane++) lp_pack(out + 256 * i + 32 * plane, 1, bytes >> plane);
    }
}

KERNEL(bit_counts) {
    lp_u16x64 counts = 0;
    EACH(1) counts += lp_unpack(lp_u16x64, 1, a + 8 * i);
    lp_store(out, counts);
}

KERNEL(fp4_to_float) { EACH(1) lp_store(out + 128 * i, lp_fp4_to_float(lp_f32x32, lp_load(lp_u4x32, a + 16 * i))); }

KERNEL(bam_decode) {
    static const char letters[] = "=ACMGRSVTWYHKDBN";
    EACH(1) lp_store(out + 64 * i, lp_lookup(lp_u8x64, letters, lp_unpack_high_first(lp_u4x64, 4, a + 32 * i)));
}

KERNEL(pq_scan) {
    lp_u16x64 distances = 0;
    EACH(1) distances += lp_lookup(lp_u16x64, b + 16 * i, lp_load(lp_u4x64, a + 32 * i));
    lp_store(out, distances);
}

KERNEL(average_u4) {
    EACH(2) {
        const lp_u8x32 x = lp_unpack(lp_u8x32, 4, a + 16 * i), y = lp_unpack(lp_u8x32, 4, b + 16 * i);
        lp_pack(out + 16 * i, 4, (x + y + 1) >> 1);
    }
}

KERNEL(peak_i4) {
    lp_i4x32 peak = -8;
    EACH(2) peak = __builtin_elementwise_max(peak, lp_unpack(lp_i4x32, 4, a + 16 * i));
    out[0] = (int)__builtin_reduce_max(peak);
}

KERNEL(count_empty_u4) {
    uint32_t count = 0;
    EACH(1) count += __builtin_popcountll(lp_bitmask(lp_load(lp_u4x64, a + 32 * i) == 0));
    __builtin_memcpy(out, &count, sizeof count);
}
