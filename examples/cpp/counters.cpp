#include "counters.h"

#include <lanepack.h>

#include <stdexcept>
#include <utility>

namespace {

using Block = lp_u4x64;

// Calls `visit` with each block's offset and number of counters, which is a constant for all but the last.
template <class Visit> void for_each_block(size_t size, Visit visit) {
  size_t at = 0;
  for (; size - at >= lp_bytes(Block); at += lp_bytes(Block))
    [[clang::always_inline]] visit(at, lp_lanes(Block));
  if (at < size)
    [[clang::always_inline]] visit(at, 2 * (size - at));
}

} // namespace

Counters::Counters(std::vector<uint8_t> packed) : bytes(std::move(packed)) {}

void Counters::merge(const Counters &other) {
  if (other.bytes.size() != bytes.size())
    throw std::invalid_argument("the tables differ in size");
  for_each_block(bytes.size(), [to = bytes.data(), from = other.bytes.data()](size_t at, size_t count) {
    const Block own = lp_load_first(Block, to + at, count), added = lp_load_first(Block, from + at, count);
    lp_store_first(to + at, count, __builtin_elementwise_add_sat(own, added));
  });
}

void Counters::age() {
  for_each_block(bytes.size(), [to = bytes.data()](size_t at, size_t count) {
    lp_store_first(to + at, count, lp_load_first(Block, to + at, count) >> 1);
  });
}

size_t Counters::count_at_least(unsigned threshold) const {
  // The zeros after the last counter lie below any other threshold.
  if (threshold == 0)
    return 2 * bytes.size();
  const Block limit = static_cast<Block>(threshold);
  size_t total = 0;
  for_each_block(bytes.size(), [&, from = bytes.data()](size_t at, size_t count) {
    const Block own = lp_load_first(Block, from + at, count);
    total += __builtin_reduce_add(own >= limit ? static_cast<lp_u8x64>(1) : static_cast<lp_u8x64>(0));
  });
  return total;
}
