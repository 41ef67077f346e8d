#include "../harness.h"

enum { BLOCKS = 512, BASES = BLOCKS * 128, PATTERN = 12, ERRORS = 2 };

size_t search(const uint8_t *genome, size_t blocks, const uint8_t *pattern, size_t pattern_bytes, uint8_t errors,
              uint32_t *found);
void reverse_complement(const uint8_t *genome, size_t blocks, uint8_t *strand);

static _Alignas(64) uint8_t genome[(BASES + PATTERN + 128) / 4], strand[BASES / 4], expected_strand[BASES / 4];
static uint8_t pattern[PATTERN / 4];
static struct {
  size_t count;
  uint32_t positions[BASES];
} found, expected;

static void run_search(void) { found.count = search(genome, BLOCKS, pattern, sizeof pattern, ERRORS, found.positions); }

static void run_reverse_complement(void) { reverse_complement(genome, BLOCKS, strand); }

int main(void) {
  fill_random(genome, sizeof genome);
  fill_random(pattern, sizeof pattern);
  // Plants copies in which about one base in six is drawn anew.
  for (size_t start = 0; start < BASES; start += 501)
    for (size_t i = 0; i < PATTERN; i++)
      set_lane(genome, 2, start + i, random_byte() % 6 ? get_lane(pattern, 2, i) : random_byte());

  for (uint32_t start = 0; start < BASES; start++) {
    int errors = 0;
    for (size_t i = 0; i < PATTERN; i++)
      errors += get_lane(genome, 2, start + i) != get_lane(pattern, 2, i);
    if (errors <= ERRORS)
      expected.positions[expected.count++] = start;
    set_lane(expected_strand, 2, BASES - 1 - start, 3 - get_lane(genome, 2, start));
  }
  check_and_time("search", run_search, &found, &expected, sizeof found);
  check_and_time("reverse_complement", run_reverse_complement, strand, expected_strand, sizeof strand);
}
