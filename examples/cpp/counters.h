#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

// Saturating 4-bit counters, as a cache keeps to estimate how often each key is asked for.
class Counters {
public:
  // Takes two counters in each byte.
  explicit Counters(std::vector<uint8_t> packed);

  // Adds another table's counts, stopping at 15. Throws std::invalid_argument if its size differs.
  void merge(const Counters &other);

  // Halves every count, so that old traffic fades.
  void age();

  // The number of counters that have reached `threshold`, which is at most 15.
  size_t count_at_least(unsigned threshold) const;

  const std::vector<uint8_t> &packed() const { return bytes; }

private:
  std::vector<uint8_t> bytes;
};
