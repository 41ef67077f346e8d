// Times a row dot product over the rows of a matrix, for gguf_race.py.
#include <stddef.h>
#include <time.h>

typedef void ours(int n, float *sum, const void *weights, const void *activations);
typedef void ggmls(int n, float *sum, size_t, const void *weights, size_t, const void *activations, size_t, int rows);

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e9 + time.tv_nsec;
}

// A stride of 0 takes the same row each time.
double ns_per_row(void *kernel, int is_ggml, int n, float *sum, const char *weights, size_t stride, size_t rows,
                  const void *activations) {
  const double start = now();
  for (size_t row = 0; row < rows; row++, weights += stride)
    if (is_ggml)
      ((ggmls *)kernel)(n, sum, 0, weights, 0, activations, 0, 1);
    else
      ((ours *)kernel)(n, sum, weights, activations);
  return (now() - start) / rows;
}
