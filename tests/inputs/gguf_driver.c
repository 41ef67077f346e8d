// Runs the kernels of examples/gguf for check_gguf.py. Each request on standard input is a struct and two operands.
#include <stddef.h>
#include <stdint.h>

long read(int file, void *to, size_t size);
long write(int file, const void *from, size_t size);

// In the order of check_gguf.py's lists.
#define WEIGHTS(X) \
  X(q4_0) X(q4_1) X(q5_0) X(q5_1) X(q2_K) X(q3_K) X(q4_K) X(q5_K) X(q6_K) X(iq4_nl) X(iq4_xs) X(mxfp4) X(tq2_0) X(q1_0)
#define QUANTIZED(X) X(q4_0) X(q4_1) X(q5_0) X(q5_1) X(mxfp4) X(tq2_0) X(q1_0) X(q8_0) X(q8_1) X(q8_K)

typedef void dot(int n, float *sum, const void *weights, const void *activations);
typedef void dequantize(int n, float *values, const void *weights);
typedef void quantize(int n, void *blocks, const float *values);

#define DECLARE(format) dot dot_##format; dequantize dequantize_##format; quantize quantize_##format;
WEIGHTS(DECLARE) QUANTIZED(DECLARE)

#define DOT(format) dot_##format,
#define DEQUANTIZE(format) dequantize_##format,
#define QUANTIZE(format) quantize_##format,
static dot *const dots[] = {WEIGHTS(DOT)};
static dequantize *const dequantizers[] = {WEIGHTS(DEQUANTIZE)};
static quantize *const quantizers[] = {QUANTIZED(QUANTIZE)};

static int fill(void *to, size_t size) {
  for (long got; size > 0; to = (char *)to + got, size -= (size_t)got)
    if ((got = read(0, to, size)) <= 0)
      return 0;
  return 1;
}

int main(void) {
  static float first[1 << 14], second[1 << 14], result[1 << 14];
  struct { uint32_t kind, format, n, first_size, second_size, result_size; } request;
  while (fill(&request, sizeof request) && fill(first, request.first_size) && fill(second, request.second_size)) {
    if (request.kind == 0)
      dots[request.format]((int)request.n, result, first, second);
    else if (request.kind == 1)
      dequantizers[request.format]((int)request.n, result, first);
    else
      quantizers[request.format]((int)request.n, result, first);
    if (write(1, result, request.result_size) != (long)request.result_size)
      return 1;
  }
  return 0;
}
