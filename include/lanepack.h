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
 * Each operation touches exactly the bytes that hold its lanes, at any alignment, and evaluates its arguments once.
 * Without the plugin they are right but slow; -DLP_REQUIRE_PLUGIN makes that an error. Names that end in _ are private.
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
#define LP_NARROW_VECTORS_(lanes)            \
  LP_VECTOR_(u1, unsigned _BitInt(1), lanes) \
  LP_VECTOR_(u2, unsigned _BitInt(2), lanes) \
  LP_VECTOR_(i2, signed _BitInt(2), lanes)   \
  LP_VECTOR_(u4, unsigned _BitInt(4), lanes) \
  LP_VECTOR_(i4, signed _BitInt(4), lanes)
#define LP_ORDINARY_VECTORS_(lanes) \
  LP_VECTOR_(u8, uint8_t, lanes)    \
  LP_VECTOR_(i8, int8_t, lanes)     \
  LP_VECTOR_(u16, uint16_t, lanes)  \
  LP_VECTOR_(i16, int16_t, lanes)   \
  LP_VECTOR_(u32, uint32_t, lanes)  \
  LP_VECTOR_(i32, int32_t, lanes)   \
  LP_VECTOR_(f32, float, lanes)

/* There are no shorter narrow ones, because clang miscompiles those when they are passed by value. */
LP_ORDINARY_VECTORS_(8)
LP_ORDINARY_VECTORS_(16)
LP_ORDINARY_VECTORS_(32) LP_NARROW_VECTORS_(32)
LP_ORDINARY_VECTORS_(64) LP_NARROW_VECTORS_(64)
LP_ORDINARY_VECTORS_(128) LP_NARROW_VECTORS_(128)
LP_ORDINARY_VECTORS_(256) LP_NARROW_VECTORS_(256)

#undef LP_ORDINARY_VECTORS_
#undef LP_NARROW_VECTORS_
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

/* Reads the first `count` lanes, and makes the rest zero. A count beyond the type's lanes reads them all. */
#define lp_load_first(type, from, count) LP_READ_FIRST_(from, LP_SHAPE_(type), count, lp_load(type, lp_source_))

/* Writes the first `count` lanes, or all if there are fewer, and keeps the other bits of the last byte. */
#define lp_store_first(to, count, ...)                                                            \
  (__extension__({                                                                                \
    const __auto_type lp_first_ = (__VA_ARGS__);                                                  \
    LP_NEED_VECTOR_(__typeof__(lp_first_));                                                       \
    LP_WRITE_FIRST_(to, LP_SHAPE_(__typeof__(lp_first_)), count, lp_store(lp_whole_, lp_first_)); \
  }))

/* Reads a vector that starts `lane` lanes after `from`, which need not be a whole number of bytes. */
#define lp_load_at(type, from, lane)                                                   \
  (__extension__({                                                                     \
    LP_NEED_(LP_FILLS_BYTES_(type), "lp_load_at needs a type that fills whole bytes"); \
    LP_PLAIN_(type) lp_shifted_;                                                       \
    lp_load_at_(&lp_shifted_, LP_SHAPE_(type), (from), (lane));                        \
    lp_shifted_;                                                                       \
  }))

/* Reads lp_lanes(type) fields of `bits` bits, a constant from 1 to 31, and extends them by the type's sign. The first
 * field starts at the lowest bit of the first byte, on every target. */
#define lp_unpack(type, bits, from) LP_UNPACK_(type, bits, 0, from)

/* Writes the low `bits` bits of each lane, as lp_unpack reads them. */
#define lp_pack(to, bits, ...) LP_PACK_(to, bits, 0, SIZE_MAX, (__VA_ARGS__))

/* The same for streams whose first field starts at the highest bit of the first byte, as in PNG and base64. */
#define lp_unpack_high_first(type, bits, from) LP_UNPACK_(type, bits, 1, from)
#define lp_pack_high_first(to, bits, ...) LP_PACK_(to, bits, 1, SIZE_MAX, (__VA_ARGS__))

/* The same four for the first `count` fields, as lp_load_first and lp_store_first take them. */
#define lp_unpack_tail(type, bits, from, count) LP_UNPACK_TAIL_(type, bits, 0, from, count)
#define lp_pack_tail(to, bits, count, ...) LP_PACK_(to, bits, 0, count, (__VA_ARGS__))
#define lp_unpack_high_first_tail(type, bits, from, count) LP_UNPACK_TAIL_(type, bits, 1, from, count)
#define lp_pack_high_first_tail(to, bits, count, ...) LP_PACK_(to, bits, 1, count, (__VA_ARGS__))

/* table[indices[i]] for each lane, converted to the type's lanes. For narrow indices, the array or pointer must have an
 * entry for each value that they can hold. Ordinary indices need only lie within the table. One that lies outside an
 * array gives any value, and reads nothing outside it. */
#define lp_lookup(type, table, ...)                                                                           \
  (__extension__({                                                                                            \
    const __auto_type lp_indices_ = (__VA_ARGS__);                                                            \
    typedef __typeof__(lp_indices_) lp_indices_t_;                                                            \
    typedef LP_PLAIN_((table)[0]) lp_entry_t_;                                                                \
    enum { lp_needed_ = LP_IS_NARROW_(lp_indices_t_) ? 1 << LP_BITS_(lp_indices_t_) % 8 : 0 };                \
    LP_NEED_VECTOR_(lp_indices_t_);                                                                           \
    LP_NEED_(LP_IS_INTEGER_(lp_indices_t_), "lp_lookup needs indices that are integers");                     \
    LP_NEED_(!lp_needed_ || !LP_IS_SIGNED_(lp_indices_t_), "lp_lookup needs narrow indices to be unsigned");  \
    LP_NEED_(lp_lanes(type) == lp_lanes(lp_indices_t_), "lp_lookup needs a type with a lane for each index"); \
    LP_NEED_(sizeof(lp_entry_t_) <= 8 && !_Generic((lp_entry_t_)0, LP_BOOL_: 1, default: 0),                  \
             "lp_lookup needs a table of integers or floats, of at most 64 bits");                            \
    LP_NEED_(LP_LENGTH_(table) == 0 || LP_LENGTH_(table) >= lp_needed_,                                       \
             "lp_lookup needs a table with an entry for each value that the indices can hold");               \
    lp_entry_t_ __attribute__((ext_vector_type(lp_lanes(type)))) lp_found_;                                   \
    lp_lookup_(&lp_found_, LP_SHAPE_(__typeof__(lp_found_)), &lp_indices_, LP_SHAPE_(lp_indices_t_), (table), \
               LP_CONSTANT_(lp_needed_ != 0 ? (size_t)lp_needed_ : LP_LENGTH_(table)));                       \
    __builtin_convertvector(lp_found_, type);                                                                 \
  }))

/* Field `first` of each byte of a narrow vector, then the next field of each byte, until the type is full. Field 0 is
 * a byte's lowest, on every target. The lanes are extended by the vector's sign. */
#define lp_fields(type, first, ...)                                                                           \
  (__extension__({                                                                                            \
    const __auto_type lp_packed_ = (__VA_ARGS__);                                                             \
    typedef __typeof__(lp_packed_) lp_packed_t_;                                                              \
    LP_NEED_VECTOR_(type);                                                                                    \
    LP_NEED_(LP_IS_NARROW_(lp_packed_t_) && LP_FILLS_BYTES_(lp_packed_t_),                                    \
             "lp_fields needs a vector of 1-, 2- or 4-bit lanes that fills whole bytes");                     \
    LP_NEED_(LP_IS_INTEGER_(type) && LP_BITS_(type) >= LP_BITS_(lp_packed_t_),                                \
             "lp_fields needs a type of integers that can hold the fields");                                  \
    LP_NEED_(lp_lanes(type) % lp_bytes(lp_packed_t_) == 0 && lp_lanes(type) <= lp_lanes(lp_packed_t_),        \
             "lp_fields needs a type with a lane for each byte of the vector, for each field that it takes"); \
    LP_NEED_((__builtin_constant_p(first) ? (size_t)(first) : 0) <=                                           \
                 (lp_lanes(lp_packed_t_) - lp_lanes(type)) / lp_bytes(lp_packed_t_),                          \
             "lp_fields would go past the last field of a byte");                                             \
    LP_PLAIN_(type) lp_taken_;                                                                                \
    lp_fields_(&lp_taken_, LP_SHAPE_(type), &lp_packed_, LP_SHAPE_(lp_packed_t_), (uint32_t)(first));         \
    lp_taken_;                                                                                                \
  }))

/* The bits of a vector as another type of as many bytes: what lp_load would read after lp_store. */
#define lp_as(type, ...)                                                                                      \
  (__extension__({                                                                                            \
    const __auto_type lp_old_ = (__VA_ARGS__);                                                                \
    typedef __typeof__(lp_old_) lp_old_t_;                                                                    \
    LP_NEED_(LP_FILLS_BYTES_(type) && LP_FILLS_BYTES_(lp_old_t_), "lp_as needs types that fill whole bytes"); \
    LP_NEED_(lp_bytes(type) == lp_bytes(lp_old_t_),                                                           \
             "lp_as needs a type with as many bits as the vector");                                           \
    LP_PLAIN_(type) lp_new_;                                                                                  \
    lp_as_(&lp_new_, LP_SHAPE_(type), &lp_old_, LP_SHAPE_(lp_old_t_));                                        \
    lp_new_;                                                                                                  \
  }))

/* Splits a vector into as many groups of adjacent lanes as the type has lanes, and adds up each. The terms are extended
 * by their own sign, and the sums wrap. */
#define lp_sum_groups(type, ...)                                                                             \
  (__extension__({                                                                                           \
    const __auto_type lp_terms_ = (__VA_ARGS__);                                                             \
    typedef __typeof__(lp_terms_) lp_terms_t_;                                                               \
    LP_NEED_VECTOR_(type);                                                                                   \
    LP_NEED_(LP_IS_INTEGER_(type) && LP_IS_INTEGER_(lp_terms_t_), "lp_sum_groups adds integers only");       \
    LP_NEED_(LP_BITS_(type) >= LP_BITS_(lp_terms_t_), "lp_sum_groups needs a type that can hold the terms"); \
    LP_NEED_(lp_lanes(lp_terms_t_) % lp_lanes(type) == 0,                                                    \
             "lp_sum_groups needs a type whose lanes divide the vector into equal groups");                  \
    LP_PLAIN_(type) lp_sums_;                                                                                \
    lp_sum_groups_(&lp_sums_, LP_SHAPE_(type), &lp_terms_, LP_SHAPE_(lp_terms_t_));                          \
    lp_sums_;                                                                                                \
  }))

/* A uint64_t whose bit i says whether a comparison holds in lane i. For more than 64 lanes, lp_pack 1 bit of each. */
#define lp_bitmask(...)                                                                                           \
  (__extension__({                                                                                                \
    const __auto_type lp_holds_ = (__VA_ARGS__);                                                                  \
    LP_NEED_(lp_lanes(__typeof__(lp_holds_)) <= 64, "lp_bitmask takes at most 64 lanes: use lp_pack with 1 bit"); \
    uint64_t lp_mask_ = 0;                                                                                        \
    lp_pack(&lp_mask_, 1, lp_holds_ != 0);                                                                        \
    LP_BIG_ENDIAN_ ? __builtin_bswap64(lp_mask_) : lp_mask_;                                                      \
  }))

/* The values of FP4 (e2m1) codes, which are the lanes of an lp_u4xN. */
#define lp_fp4_to_float(type, ...)                                                                            \
  (__extension__({                                                                                            \
    const __auto_type lp_codes_ = (__VA_ARGS__);                                                              \
    LP_NEED_(LP_BITS_(__typeof__(lp_codes_)) == 4, "lp_fp4_to_float needs codes in 4-bit lanes");             \
    LP_NEED_(!LP_IS_INTEGER_(type), "lp_fp4_to_float needs a type of floats");                                \
    const LP_LANE_(type) lp_values_[16] = {0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6}; \
    lp_lookup(type, lp_values_, lp_codes_);                                                                   \
  }))

/* The nearest FP4 (e2m1) codes, as an lp_u4xN. Ties go to the even code. Larger sizes and NaN give 6, with their sign.
 *
 * The code of a size x is the least of 2x, x + 2, x / 2 + 4 and 7. Adding 2^23 rounds each into a float's low bits. */
#define lp_float_to_fp4(type, ...)                                                                    \
  (__extension__({                                                                                    \
    const __auto_type lp_floats_ = (__VA_ARGS__);                                                     \
    typedef LP_PLAIN_(lp_floats_) lp_floats_t_;                                                       \
    typedef uint32_t lp_words_t_ __attribute__((ext_vector_type(lp_lanes(lp_floats_t_))));            \
    LP_NEED_(!LP_IS_INTEGER_(lp_floats_t_) && LP_BITS_(lp_floats_t_) == 32,                           \
             "lp_float_to_fp4 needs a vector of float");                                              \
    LP_NEED_(LP_BITS_(type) == 4 && lp_lanes(type) == lp_lanes(lp_floats_t_),                         \
             "lp_float_to_fp4 needs a type with a 4-bit lane for each float");                        \
    const lp_words_t_ lp_words_ = __builtin_bit_cast(lp_words_t_, lp_floats_), lp_six_ = 0x40C00000;  \
    const lp_floats_t_ lp_size_ =                                                                     \
        __builtin_bit_cast(lp_floats_t_, __builtin_elementwise_min(lp_words_ & 0x7FFFFFFF, lp_six_)); \
    const lp_words_t_ lp_small_ = __builtin_bit_cast(lp_words_t_, lp_size_ * 2 + 0x1p23f),            \
                      lp_medium_ = __builtin_bit_cast(lp_words_t_, lp_size_ + (0x1p23f + 2)),         \
                      lp_large_ = __builtin_bit_cast(lp_words_t_, lp_size_ * 0.5f + (0x1p23f + 4));   \
    const lp_words_t_ lp_least_ =                                                                     \
        __builtin_elementwise_min(__builtin_elementwise_min(lp_small_, lp_medium_), lp_large_);       \
    __builtin_convertvector(lp_least_ | lp_words_ >> 31 << 3, type);                                  \
  }))

/* The rest of this file is private.
 *
 * Questions about types. */

#define LP_BIG_ENDIAN_ (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
#define LP_LANE_(type) LP_PLAIN_((*(type *)0)[0])
#define LP_BITS_(type) ((size_t)LP_LANE_BITS_((*(type *)0)[0]))
#define LP_FILLS_BYTES_(type) (lp_lanes(type) * LP_BITS_(type) % 8 == 0)
#define LP_IS_NARROW_(type) (LP_BITS_(type) < 8)
#define LP_IS_INTEGER_(type) (__builtin_classify_type((*(type *)0)[0]) != __builtin_classify_type(0.0))
#define LP_IS_SIGNED_(type) ((LP_LANE_(type))-1 < (LP_LANE_(type))1)

/* clang prints a condition that fails ahead of the message, so the condition gets a short name. */
#define LP_NEED_(condition, message)   \
  {                                    \
    LP_NAME_(lp_fits_, !!(condition)); \
    _Static_assert(lp_fits_, message); \
  }                                    \
  (void)0
#define LP_NEED_VECTOR_(type)                                                                                   \
  LP_NEED_(__builtin_classify_type(*(type *)0) == __builtin_classify_type((lp_u8x8){0}),                        \
           "this operation of lanepack.h needs a vector here: check the type, and the order of the arguments"); \
  LP_NEED_(LP_BITS_(type) <= 64, "this operation of lanepack.h needs lanes of at most 64 bits")

/* LP_PLAIN_ is a type without const. LP_LENGTH_ is an array's number of entries, or 0 for a pointer and an array of
 * unknown length. */
#ifdef __cplusplus
#define LP_BOOL_ bool
#define LP_NAME_(name, condition) constexpr bool name = condition
#define LP_PLAIN_(type_or_value) __remove_cv(__typeof__(type_or_value))
#define LP_LENGTH_(table) __array_extent(__typeof__(table), 0)
#else
#define LP_BOOL_ _Bool
#define LP_NAME_(name, condition) enum { name = condition }
#define LP_PLAIN_(type_or_value) __typeof_unqual__(type_or_value)
#define LP_COULD_HAVE_(table, length) __builtin_types_compatible_p(__typeof__(table), __typeof__((table)[0])[length])
#define LP_LENGTH_(table)                                                                                     \
  (sizeof *__builtin_choose_expr(__builtin_types_compatible_p(__typeof__(table), __typeof__((table)[0])[]) && \
                                     !(LP_COULD_HAVE_(table, 1) && LP_COULD_HAVE_(table, 2)),                 \
                                 (__typeof__(table) *)0, (char (*)[0])0) / sizeof(table)[0])
#endif

/* Makes clang pass a number, where it might pass the steps that compute it. The test lets it involve floats, which would
 * otherwise make the array one of variable length, and NVPTX has none. */
#define LP_CONSTANT_(number) sizeof(char[__builtin_constant_p(number) ? (number) : 1])

/* A shape says in one number how lanes lie in memory: lanes << 10 | bits << 2 | is_signed << 1 | high_first. A vector
 * is itself such a stream of fields, high bits first where the target is big-endian. */
#define LP_STREAM_(type, bits, high_first)                            \
  (uint32_t)LP_CONSTANT_(lp_lanes(type) << 10 | (size_t)(bits) << 2 | \
                         (size_t)(LP_IS_INTEGER_(type) && LP_IS_SIGNED_(type)) << 1 | (high_first))
#define LP_SHAPE_(type) LP_STREAM_(type, LP_BITS_(type), LP_BIG_ENDIAN_)
#define LP_SHAPE_LANES_(shape) ((size_t)(shape) >> 10)
#define LP_SHAPE_BITS_(shape) ((size_t)(shape) >> 2 & 255)
#define LP_SHAPE_BYTES_(shape) ((LP_SHAPE_LANES_(shape) * LP_SHAPE_BITS_(shape) + 7) / 8)
#define LP_SHAPE_IS_SIGNED_(shape) (((shape) & 2) != 0)
#define LP_SHAPE_IS_HIGH_FIRST_(shape) (((shape) & 1) != 0)

/* Fields of any width. */

/* Checks a width, and names it lp_bits_. */
#define LP_FIELD_WIDTH_(type, bits)                                                                       \
  LP_NEED_VECTOR_(type);                                                                                  \
  LP_NEED_(__builtin_constant_p(bits), "lp_unpack and lp_pack need a number of bits that is a constant"); \
  enum { lp_bits_ = __builtin_constant_p(bits) ? (int)(bits) : 1 };                                       \
  LP_NEED_(LP_IS_INTEGER_(type), "lp_unpack and lp_pack need a vector of integers");                      \
  LP_NEED_(lp_bits_ >= 1 && lp_bits_ <= 31, "lp_unpack and lp_pack take fields of 1 to 31 bits");         \
  LP_NEED_(lp_bits_ <= (int)LP_BITS_(type), "the lanes of this vector are too narrow for fields of that many bits")

#define LP_UNPACK_(type, bits, high_first, from)                                                  \
  (__extension__({                                                                                \
    const void *const lp_from_ = (from);                                                          \
    LP_FIELD_WIDTH_(type, bits);                                                                  \
    LP_PLAIN_(type) lp_unpacked_;                                                                 \
    lp_unpack_(&lp_unpacked_, LP_SHAPE_(type), lp_from_, LP_STREAM_(type, lp_bits_, high_first)); \
    lp_unpacked_;                                                                                 \
  }))

#define LP_UNPACK_TAIL_(type, bits, high_first, from, count)                                                    \
  LP_READ_FIRST_(from, LP_STREAM_(type, bits, high_first), count, LP_UNPACK_(type, bits, high_first, lp_source_))

#define LP_PACK_(to, bits, high_first, count, vector)                                                              \
  (__extension__({                                                                                                 \
    const __auto_type lp_vector_ = vector;                                                                         \
    typedef __typeof__(lp_vector_) lp_vector_t_;                                                                   \
    LP_FIELD_WIDTH_(lp_vector_t_, bits);                                                                           \
    enum { lp_stream_ = LP_STREAM_(lp_vector_t_, lp_bits_, high_first) };                                          \
    LP_WRITE_FIRST_(to, lp_stream_, count, lp_pack_(lp_whole_, lp_stream_, &lp_vector_, LP_SHAPE_(lp_vector_t_))); \
  }))

/* Tails. A whole vector is read or written in place, and a part of one by way of a local copy. */

/* Gives `read`, which takes a whole vector from lp_source_, as if the lanes at `from` were zero from `count` on.
 *
 * A load that spans several fresh stores has to wait for them all. So up to 64 bytes are put together from words, in a
 * variable that stays in registers, as no function sees its address. More than that go through a buffer. */
#define LP_READ_FIRST_(from, shape, count, read)                                                                   \
  (__extension__({                                                                                                 \
    const void *const lp_start_ = (from);                                                                          \
    const size_t lp_wanted_ = (count);                                                                             \
    uint8_t lp_buffer_[LP_SHAPE_BYTES_(shape)];                                                                    \
    LP_SHAPE_BYTES_(shape) > 64 ? LP_READ_AT_(lp_pad_(lp_buffer_, lp_start_, shape, lp_wanted_), read)             \
    : __builtin_expect(lp_wanted_ >= LP_SHAPE_LANES_(shape), 1) ? LP_READ_AT_(lp_start_, read) : ({                \
      const size_t lp_end_ = lp_wanted_ * LP_SHAPE_BITS_(shape);                                                   \
      const uint64_t lp_last_ = lp_last_word_(lp_start_, shape, lp_end_);                                          \
      const uint64_t lp_padded_ __attribute__((ext_vector_type(8))) = {                                            \
          LP_WORD_(0), LP_WORD_(1), LP_WORD_(2), LP_WORD_(3), LP_WORD_(4), LP_WORD_(5), LP_WORD_(6), LP_WORD_(7)}; \
      LP_READ_AT_(&lp_padded_, read);                                                                              \
    });                                                                                                            \
  }))
#define LP_READ_AT_(source, read) ({ const void *const lp_source_ = source; read; })
#define LP_WORD_(at) lp_word_(lp_start_, lp_end_, lp_last_, at)

/* Runs `write`, which fills the bytes at lp_whole_, so that only `count` lanes reach `to`. */
#define LP_WRITE_FIRST_(to, shape, count, write)                  \
  void *const lp_to_ = (to);                                      \
  const size_t lp_count_ = (count);                               \
  if (__builtin_expect(lp_count_ >= LP_SHAPE_LANES_(shape), 1) && \
      LP_SHAPE_LANES_(shape) * LP_SHAPE_BITS_(shape) % 8 == 0) {  \
    void *const lp_whole_ = lp_to_;                               \
    write;                                                        \
  } else {                                                        \
    uint8_t lp_whole_[LP_SHAPE_BYTES_(shape)];                    \
    write;                                                        \
    lp_copy_first_(lp_to_, lp_whole_, shape, lp_count_);          \
  }                                                               \
  (void)0

#define LP_HELPER_ static inline __attribute__((always_inline, nothrow, unused))

/* Copies from `part` to twice as many bytes, as their first and their last `part`. */
#define LP_COPY_ENDS_(part)                                                                 \
  if (limit > (part) && size >= (part)) {                                                   \
    __builtin_memcpy(to, from, part);                                                       \
    __builtin_memcpy((char *)to + size - (part), (const char *)from + size - (part), part); \
    return;                                                                                 \
  }

/* Copies fewer than `limit` bytes. A call of memcpy would make the caller spill its vectors. */
LP_HELPER_ void lp_copy_few_(void *to, const void *from, size_t size, size_t limit) {
  if (limit > 128 && size >= 128) {
    __builtin_memcpy(to, from, size);
    return;
  }
  LP_COPY_ENDS_(64) LP_COPY_ENDS_(32) LP_COPY_ENDS_(16) LP_COPY_ENDS_(8) LP_COPY_ENDS_(4) LP_COPY_ENDS_(2)
  if (size == 1)
    __builtin_memcpy(to, from, 1);
}

/* Copies lanes that do not fill all of a vector's bytes. */
LP_HELPER_ void lp_copy_first_(void *to, const void *from, uint32_t shape, size_t count) {
  const size_t bits = __builtin_elementwise_min(count, LP_SHAPE_LANES_(shape)) * LP_SHAPE_BITS_(shape);
  lp_copy_few_(to, from, bits / 8, LP_SHAPE_BYTES_(shape));
  if (bits % 8 != 0) {
    uint8_t *const last = (uint8_t *)to + bits / 8;
    const unsigned kept = LP_SHAPE_IS_HIGH_FIRST_(shape) ? 255u >> bits % 8 : 255u << bits % 8;
    *last = (uint8_t)((*last & kept) | (((const uint8_t *)from)[bits / 8] & ~kept));
  }
}

/* The number that `size` bytes make, low byte first. */
LP_HELPER_ uint64_t lp_read_word_(const uint8_t *from, size_t size) {
  uint64_t word = 0;
  __builtin_memcpy(&word, from, size);
  return LP_BIG_ENDIAN_ ? __builtin_bswap64(word) : word;
}

/* The word in which the first `bits` bits of a stream end, with zeros after them. Loads overlap to fit any length. */
LP_HELPER_ uint64_t lp_last_word_(const void *stream, uint32_t shape, size_t bits) {
  const uint8_t *const from = (const uint8_t *)stream;
  const size_t size = (bits + 7) / 8, used = bits % 64;
  uint64_t word = 0;
  if (size >= 8)
    word = lp_read_word_(from + size - 8, 8) >> (0 - 8 * size) % 64;
  else if (size >= 4)
    word = lp_read_word_(from, 4) | lp_read_word_(from + size - 4, 4) << 8 * (size - 4);
  else if (size >= 2)
    word = lp_read_word_(from, 2) | lp_read_word_(from + size - 2, 2) << 8 * (size - 2);
  else if (size == 1)
    word = *from;
  word &= LP_SHAPE_IS_HIGH_FIRST_(shape) ? ~__builtin_bswap64(UINT64_MAX >> used) : ~(UINT64_MAX << used);
  return LP_BIG_ENDIAN_ ? __builtin_bswap64(word) : word;
}

/* Word `at` of a stream that ends after `bits` bits, in the word `last`. */
LP_HELPER_ uint64_t lp_word_(const void *from, size_t bits, uint64_t last, size_t at) {
  uint64_t word = at == bits / 64 ? last : 0;
  if (at < bits / 64)
    __builtin_memcpy(&word, (const uint8_t *)from + 8 * at, 8);
  return word;
}

/* Where to read a whole vector whose lanes are zero from `count` on. */
LP_HELPER_ const void *lp_pad_(void *buffer, const void *from, uint32_t shape, size_t count) {
  if (__builtin_expect(count >= LP_SHAPE_LANES_(shape), 1))
    return from;
  __builtin_memset(buffer, 0, LP_SHAPE_BYTES_(shape));
  lp_copy_first_(buffer, from, shape, count);
  return buffer;
}

/* The builtins. The plugin knows them by these symbols, and replaces their calls before LLVM optimizes anything.
 * Vectors go by address, so that one function serves every type and no calling convention has a say. */

#ifdef LP_REQUIRE_PLUGIN
#define LP_BUILTIN_(name, ...) \
  extern void lp_##name##_(__VA_ARGS__) __asm__("lanepack_v1_" #name) __attribute__((nothrow))
#else
#define LP_BUILTIN_(name, ...) \
  static inline void lp_##name##_(__VA_ARGS__) __asm__("lanepack_v1_" #name) __attribute__((nothrow, unused))
#endif

LP_BUILTIN_(unpack, void *to, uint32_t to_shape, const void *from, uint32_t from_shape);
LP_BUILTIN_(pack, void *to, uint32_t to_shape, const void *from, uint32_t from_shape);
LP_BUILTIN_(as, void *to, uint32_t to_shape, const void *from, uint32_t from_shape);
LP_BUILTIN_(sum_groups, void *to, uint32_t to_shape, const void *from, uint32_t from_shape);
LP_BUILTIN_(fields, void *to, uint32_t to_shape, const void *from, uint32_t from_shape, uint32_t first);
LP_BUILTIN_(lookup, void *to, uint32_t to_shape, const void *from, uint32_t from_shape, const void *table,
            size_t length);
LP_BUILTIN_(load_at, void *to, uint32_t to_shape, const void *from, size_t lane);

#ifdef LP_REQUIRE_PLUGIN

/* Code generation rejects this call, unless the plugin has erased it. */
LP_BUILTIN_(require_plugin, void) __attribute__((error(
    "LP_REQUIRE_PLUGIN is set, but the lanepack plugin did not run: add -fpass-plugin=\"$(lanepack plugin-path)\"")));
static __attribute__((used)) void lp_check_plugin_(void) { lp_require_plugin_(); }

#else

/* What the builtins mean, one bit at a time. */
#define LP_BODY_ static inline __attribute__((nothrow, unused))

/* Where bit `bit` of a lane lies, counting from the lowest bit of the first byte. */
LP_HELPER_ size_t lp_place_(uint32_t shape, size_t lane, size_t bit) {
  const size_t bits = LP_SHAPE_BITS_(shape);
  return LP_SHAPE_IS_HIGH_FIRST_(shape) ? (lane * bits + bits - 1 - bit) ^ 7 : lane * bits + bit;
}

LP_BODY_ uint64_t lp_get_(const void *from, uint32_t shape, size_t lane) {
  const uint64_t top = (uint64_t)1 << (LP_SHAPE_BITS_(shape) - 1);
  uint64_t value = 0;
  for (size_t bit = 0; bit < LP_SHAPE_BITS_(shape); bit++) {
    const size_t place = lp_place_(shape, lane, bit);
    value |= (uint64_t)(((const uint8_t *)from)[place / 8] >> place % 8 & 1) << bit;
  }
  return LP_SHAPE_IS_SIGNED_(shape) ? (value ^ top) - top : value;
}

/* Lanes are written in order: the first one clears the rest. */
LP_BODY_ void lp_put_(void *to, uint32_t shape, size_t lane, uint64_t value) {
  if (lane == 0)
    __builtin_memset(to, 0, LP_SHAPE_BYTES_(shape));
  for (size_t bit = 0; bit < LP_SHAPE_BITS_(shape); bit++) {
    const size_t place = lp_place_(shape, lane, bit);
    ((uint8_t *)to)[place / 8] |= (uint8_t)((value >> bit & 1) << place % 8);
  }
}

LP_BODY_ void lp_unpack_(void *to, uint32_t to_shape, const void *from, uint32_t from_shape) {
  for (size_t lane = 0; lane < LP_SHAPE_LANES_(to_shape); lane++)
    lp_put_(to, to_shape, lane, lp_get_(from, from_shape, lane));
}

LP_BODY_ void lp_pack_(void *to, uint32_t to_shape, const void *from, uint32_t from_shape) {
  lp_unpack_(to, to_shape, from, from_shape);
}

LP_BODY_ void lp_as_(void *to, uint32_t to_shape, const void *from, uint32_t from_shape) {
  (void)from_shape;
  __builtin_memcpy(to, from, LP_SHAPE_BYTES_(to_shape));
}

LP_BODY_ void lp_sum_groups_(void *to, uint32_t to_shape, const void *from, uint32_t from_shape) {
  const size_t size = LP_SHAPE_LANES_(from_shape) / LP_SHAPE_LANES_(to_shape);
  for (size_t group = 0; group < LP_SHAPE_LANES_(to_shape); group++) {
    uint64_t sum = 0;
    for (size_t term = 0; term < size; term++)
      sum += lp_get_(from, from_shape, group * size + term);
    lp_put_(to, to_shape, group, sum);
  }
}

LP_BODY_ void lp_fields_(void *to, uint32_t to_shape, const void *from, uint32_t from_shape, uint32_t first) {
  const size_t bytes = LP_SHAPE_BYTES_(from_shape), fields = 8 / LP_SHAPE_BITS_(from_shape);
  for (size_t lane = 0; lane < LP_SHAPE_LANES_(to_shape); lane++) {
    const size_t field = (first + lane / bytes) % fields;
    lp_put_(to, to_shape, lane, lp_get_(from, from_shape & ~1u, lane % bytes * fields + field));
  }
}

LP_BODY_ void lp_lookup_(void *to, uint32_t to_shape, const void *from, uint32_t from_shape, const void *table,
                         size_t length) {
  const size_t size = LP_SHAPE_BITS_(to_shape) / 8;
  for (size_t lane = 0; lane < LP_SHAPE_LANES_(to_shape); lane++) {
    const uint64_t asked = lp_get_(from, from_shape, lane);
    const ptrdiff_t index = length != 0 && asked >= length ? 0 : (ptrdiff_t)asked;
    __builtin_memcpy((char *)to + lane * size, (const char *)table + index * (ptrdiff_t)size, size);
  }
}

LP_BODY_ void lp_load_at_(void *to, uint32_t to_shape, const void *from, size_t lane) {
  const char *const start = (const char *)from + lane / 8 * LP_SHAPE_BITS_(to_shape);
  for (size_t next = 0; next < LP_SHAPE_LANES_(to_shape); next++)
    lp_put_(to, to_shape, next, lp_get_(start, to_shape, lane % 8 + next));
}

#endif

#undef LP_BODY_
#undef LP_BUILTIN_
#undef LP_COPY_ENDS_
#undef LP_HELPER_

#endif
