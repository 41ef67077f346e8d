#include "../harness.h"
#include "counters.h"

#include <algorithm>

namespace {

constexpr size_t COUNTERS = (1 << 15) + 22;
constexpr int HOT = 6;

Counters random_counters() {
  std::vector<uint8_t> packed(COUNTERS / 2);
  fill_random(packed.data(), packed.size());
  return Counters(packed);
}

Counters total = random_counters();
const Counters recent = random_counters();
size_t hot;

} // namespace

int main() {
  std::vector<uint8_t> expected = total.packed();
  const auto expect = [&](auto new_count) {
    for (size_t i = 0; i < COUNTERS; i++)
      set_lane(expected.data(), 4, i, new_count(get_lane(total.packed().data(), 4, i), i));
  };

  size_t expected_hot = 0;
  for (size_t i = 0; i < COUNTERS; i++)
    expected_hot += get_lane(recent.packed().data(), 4, i) >= HOT;
  check_and_time("count", [] { hot = recent.count_at_least(HOT); }, &hot, &expected_hot, sizeof hot);

  expect([](int count, size_t) { return count / 2; });
  check_and_time("age", [] { total.age(); }, total.packed().data(), expected.data(), expected.size());

  total = random_counters();
  expect([](int count, size_t i) { return std::min(count + get_lane(recent.packed().data(), 4, i), 15); });
  check_and_time("merge", [] { total.merge(recent); }, total.packed().data(), expected.data(), expected.size());
}
