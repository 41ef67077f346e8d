/* What a library must get right when each function has several versions. levels_main.c checks it. */
#include <lanepack.h>
#include <stdarg.h>

const char *level(void) {
#if defined __AVX512VNNI__
  return "avx512";
#elif defined __AVX512BW__
  return "x86-64-v4";
#elif defined __AVX2__
  return "avx2";
#elif defined __SSSE3__
  return "ssse3";
#elif defined __SSE2__
  return "sse2";
#elif defined __ARM_FEATURE_DOTPROD
  return "dotprod";
#else
  return "neon";
#endif
}

void add_nibbles(uint8_t *sums, const uint8_t *terms) {
  lp_store(sums, lp_load(lp_u4x64, sums) + lp_load(lp_u4x64, terms));
}

int calls;
const uint8_t squares[4] = {0, 1, 4, 9};
static _Thread_local int own_calls;

int count(void) {
  __atomic_fetch_add(&calls, 1, __ATOMIC_RELAXED);
  return ++own_calls;
}

static int constructions;
__attribute__((constructor)) static void construct(void) { constructions++; }
int constructed(void) { return constructions; }

/* Shared data that points to a private function, which must run at the best level and keep one address. */
static const char *private_level(void) { return level(); }
struct entry {
  const char *name;
  const char *(*function)(void);
} entries[] = {{"private", private_level}, {"public", level}};
int addresses_agree(void) { return entries[0].function == private_level && entries[1].function == level; }

__attribute__((weak)) int hook(void) { return 1; }
int call_hook(void) { return hook(); }

/* The first call of each has to bring all its arguments past the code that chooses. */
typedef struct {
  int64_t words[5];
} large;
struct small {
  float x, y;
};

large shift(large from, int8_t by, struct small point) {
  for (int i = 0; i < 5; i++)
    from.words[i] += by + (int)(point.x * point.y);
  return from;
}

double weigh(int a, int b, int c, int d, int e, int f, int g, int h, int i, double x, float y) {
  return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + x * y;
}

double sum(int count, ...) {
  va_list terms;
  va_start(terms, count);
  double total = 0;
  while (count--) {
    int factor = va_arg(terms, int);
    total += factor * va_arg(terms, double);
  }
  va_end(terms);
  return total;
}
