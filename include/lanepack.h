/* Vectors of 1-, 2- and 4-bit integers for clang, in C and C++. Build with -fpass-plugin="$(lanepack plugin-path)".
 *
 *   void halve(uint8_t *nibbles, size_t blocks) {
 *     for (size_t i = 0; i < blocks; i++, nibbles += lp_bytes(lp_u4x64))
 *       lp_store(nibbles, lp_load(lp_u4x64, nibbles) >> 1);
 *   }
 *
 * clang packs the lanes of these types, but its sizeof and alignof count a byte for each. So keep data in arrays of
 * bytes, never in arrays of vectors, and reach it with lp_load, lp_store and lp_bytes.
 *
 * A comparison gives a vector of bytes. Use it with ?:, as clang makes invalid code for a cast to the narrow type.
 *
 * SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
 */
#ifndef LANEPACK_H
#define LANEPACK_H

#ifndef __clang__
#error "lanepack.h needs clang: other compilers have no vectors of _BitInt"
#endif

#include <stddef.h>
#include <stdint.h>

/* lp_u4x64 is 64 unsigned lanes of 4 bits, and so on. The wide types are for __builtin_convertvector. */
#define LP_VECTOR_(name, lane, lanes) \
  __extension__ typedef lane lp_##name##x##lanes __attribute__((ext_vector_type(lanes)));
#define LP_VECTORS_(lanes)                   \
  LP_VECTOR_(u1, unsigned _BitInt(1), lanes) \
  LP_VECTOR_(u2, unsigned _BitInt(2), lanes) \
  LP_VECTOR_(i2, signed _BitInt(2), lanes)   \
  LP_VECTOR_(u4, unsigned _BitInt(4), lanes) \
  LP_VECTOR_(i4, signed _BitInt(4), lanes)   \
  LP_VECTOR_(u8, uint8_t, lanes)             \
  LP_VECTOR_(i8, int8_t, lanes)              \
  LP_VECTOR_(u16, uint16_t, lanes)           \
  LP_VECTOR_(i16, int16_t, lanes)            \
  LP_VECTOR_(u32, uint32_t, lanes)           \
  LP_VECTOR_(i32, int32_t, lanes)            \
  LP_VECTOR_(f32, float, lanes)

/* There are no shorter ones, because clang miscompiles those when they are passed by value. */
LP_VECTORS_(32)
LP_VECTORS_(64)
LP_VECTORS_(128)
LP_VECTORS_(256)

#undef LP_VECTORS_
#undef LP_VECTOR_

#define LP_LANE_BITS_(lane)                                                                                \
  (__extension__ _Generic((lane), unsigned _BitInt(1): 1u, unsigned _BitInt(2): 2u, signed _BitInt(2): 2u, \
                          unsigned _BitInt(4): 4u, signed _BitInt(4): 4u, default: 8 * sizeof(lane)))

/* The number of lanes in a vector type. */
#define lp_lanes(type) ((size_t)__builtin_vectorelements(type))

/* The number of bytes that a vector type's lanes take in memory. A constant expression. */
#define lp_bytes(type) ((lp_lanes(type) * LP_LANE_BITS_((*(type *)0)[0]) + 7) / 8)

/* Reads lp_bytes(type) bytes at any alignment. */
#define lp_load(type, from)                                \
  (__extension__({                                         \
    type lp_loaded_;                                       \
    __builtin_memcpy(&lp_loaded_, (from), lp_bytes(type)); \
    lp_loaded_;                                            \
  }))

/* Writes the bytes of a vector, and no others, at any alignment. */
#define lp_store(to, ...)                                                        \
  (__extension__({                                                               \
    const __typeof__(__VA_ARGS__) lp_stored_ = (__VA_ARGS__);                    \
    (void)__builtin_memcpy((to), &lp_stored_, lp_bytes(__typeof__(lp_stored_))); \
  }))

#endif
