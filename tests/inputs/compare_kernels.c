/* compare_kernels MODEL.so BUILT.so apart|overlapping MODEL_KERNEL KERNEL ...
 *
 * Runs each pair of kernels on the same buffers, and names those that leave different bytes. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EACH(item, list) for (const __typeof__(*list) *item = list; item < list + sizeof list / sizeof *list; item++)

enum { ROOM = 1 << 18 };
typedef void kernel(const uint8_t *a, const uint8_t *b, uint8_t *out, uint64_t count);

/* Each random byte is masked, and then has bits set. The mask 0xBB keeps every half finite. */
static const struct fill { uint8_t mask, set; } fills[] = {{0xFF, 0}, {0xBB, 0}, {0, 0}, {0, 0xFF}, {0, 0xAA}};
static const struct layout { int b, out; } apart[] = {{ROOM, 2 * ROOM}};
static const struct layout overlapping[] = {{ROOM, 2 * ROOM}, {ROOM, 0}, {ROOM, 1}, {ROOM, 8}, {ROOM, 31}, {ROOM, -8},
                                            {ROOM, ROOM + 1}, {ROOM, ROOM + 16}, {ROOM + 8, ROOM}, {16, ROOM}};
static const uint64_t even_counts[] = {0, 2, 6, 38, 602}, counts[] = {0, 1, 3, 4, 7, 16, 33, 256, 257, 1201};

static uint8_t noise[3 * ROOM + 64], start[sizeof noise], expected[sizeof noise], got[sizeof noise];

static void run(kernel *run_kernel, uint8_t *memory, struct layout at, uint64_t count) {
  run_kernel(memory + 64, memory + 64 + at.b, memory + 64 + at.out, count);
}

/* Both memories hold `start` before and after. No kernel goes further than `step` bytes for each turn. */
static int agree(kernel *model, kernel *built, struct layout at, uint64_t count, size_t step) {
  run(model, expected, at, count);
  run(built, got, at, count);
  const size_t reach = step * (count + 256);
  int same = 1;
  for (size_t from = 0; from < 3 * ROOM; from += ROOM) {
    same &= !memcmp(expected + from, got + from, reach);
    memcpy(expected + from, start + from, reach);
    memcpy(got + from, start + from, reach);
  }
  return same;
}

int main(int count, char **words) {
  void *models = dlopen(words[1], RTLD_NOW), *builds = dlopen(words[2], RTLD_NOW);
  const int may_overlap = !strcmp(words[3], "overlapping");
  for (size_t at = 0; at < sizeof noise; at++) noise[at] = rand() >> 8;
  int wrong = 0;
  EACH(fill, fills) {
    for (size_t at = 0; at < sizeof noise; at++) start[at] = expected[at] = got[at] = (noise[at] & fill->mask) | fill->set;
    for (int word = 4; word + 1 < count; word += 2) {
      kernel *model = (kernel *)dlsym(models, words[word]), *built = (kernel *)dlsym(builds, words[word + 1]);
      int same = 1;
      if (may_overlap) {
        EACH(layout, overlapping) EACH(turns, counts) same &= agree(model, built, *layout, *turns, 34);
      } else {
        EACH(turns, even_counts) same &= agree(model, built, *apart, *turns, 256);
      }
      if (!same) wrong++, printf("%s differs on bytes masked by %d, with %d set\n", words[word + 1], fill->mask, fill->set);
    }
  }
  printf("%d kernels compared\n", (count - 4) / 2);
  return wrong != 0;
}
