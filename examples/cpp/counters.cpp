#include "counters.h"

#include <lanepack.h>

#include <stdexcept>
#include <utility>

namespace {

using Block = lp_u4x64;

// Calls `visit` with each block and its offset.
template <class Visit> void for_each_block(const std::vector<uint8_t> &bytes, Visit visit) {
  const uint8_t *const data = bytes.data();
  for (size_t at = 0, size = bytes.size(); at < size; at += lp_bytes(Block))
    visit(lp_load(Block, data + at), at);
}

} // namespace

Counters::Counters(std::vector<uint8_t> packed) : bytes(std::move(packed)) {
  if (bytes.size() % lp_bytes(Block) != 0)
    throw std::invalid_argument("the counters do not fill whole blocks");
}

void Counters::merge(const Counters &other) {
  if (other.bytes.size() != bytes.size())
    throw std::invalid_argument("the tables differ in size");
  for_each_block(bytes, [to = bytes.data(), from = other.bytes.data()](Block own, size_t at) {
    lp_store(to + at, __builtin_elementwise_add_sat(own, lp_load(Block, from + at)));
  });
}

void Counters::age() {
  for_each_block(bytes, [to = bytes.data()](Block own, size_t at) { lp_store(to + at, own >> 1); });
}

size_t Counters::count_at_least(unsigned threshold) const {
  const Block limit = static_cast<Block>(threshold);
  size_t count = 0;
  for_each_block(bytes, [&](Block own, size_t) {
    count += __builtin_reduce_add(own >= limit ? static_cast<lp_u8x64>(1) : static_cast<lp_u8x64>(0));
  });
  return count;
}
