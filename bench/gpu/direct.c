// The kernels of matvec.ll, written directly in each vendor's instructions, for the same data in the same order.

typedef unsigned word;
typedef unsigned long size;
typedef word words __attribute__((ext_vector_type(4)));
typedef _Float16 half;
typedef half pair __attribute__((ext_vector_type(2)));

#define GLOBAL __attribute__((address_space(1)))

#ifdef __NVPTX__
#define KERNEL __attribute__((nvptx_kernel))
#define THREAD (__nvvm_read_ptx_sreg_ctaid_x() * 256u + __nvvm_read_ptx_sreg_tid_x())
#define PERMUTE(low, high, a, b, c, d) __nvvm_prmt(low, high, a | b << 4 | c << 8 | d << 12)
int dot(word a, word b, int sum) __asm__("llvm.nvvm.idp4a.s.s");
#else
#define KERNEL __attribute__((amdgpu_kernel))
#define THREAD (__builtin_amdgcn_workgroup_id_x() * 256u + __builtin_amdgcn_workitem_id_x())
#define PERMUTE(low, high, a, b, c, d) __builtin_amdgcn_perm(high, low, a | b << 8 | c << 16 | d << 24)
#if __has_builtin(__builtin_amdgcn_sudot4)
#define dot(a, b, sum) __builtin_amdgcn_sudot4(1, a, 1, b, sum, 0)
#else
#define dot(a, b, sum) __builtin_amdgcn_sdot4(a, b, sum, 0)
#endif
#endif

// The two weights of a byte: 1024 + low and 64 + high, each less that and 8.
#define PAIR(codes, at) \
  (__builtin_bit_cast(pair, PERMUTE(codes, 0x5464, at, 4, at, 5) & 0xFFF0FF0F) - (pair){1032, 72})

KERNEL void matvec_half(const GLOBAL words *restrict weights, const GLOBAL half *restrict scales,
                        const GLOBAL words *restrict x, GLOBAL float *restrict out, size rows, size groups) {
  const size row = THREAD;
  float total = 0;
  size group = 0, i = row;
  do {
    const words codes = weights[i];
    pair sums[4];
#pragma unroll
    for (int part = 0; part < 4; part++) {
      const words a = x[4 * group + part];
      const pair w[4] = {PAIR(codes[part], 0), PAIR(codes[part], 1), PAIR(codes[part], 2), PAIR(codes[part], 3)};
#pragma unroll
      for (int at = 0; at < 4; at++) {
        const word bits = a[at];
        const pair other = __builtin_bit_cast(pair, bits);
        sums[at] = part == 0 ? w[at] * other : __builtin_elementwise_fma(w[at], other, sums[at]);
      }
    }
    const pair sum = (sums[0] + sums[2]) + (sums[1] + sums[3]);
    total = __builtin_fmaf((half)(sum.x + sum.y), scales[i], total);
    i += rows;
  } while (++group != groups);
  out[row] = total;
}

KERNEL void matvec_i8(const GLOBAL words *restrict weights, const GLOBAL half *restrict scales,
                      const GLOBAL words *restrict x, GLOBAL float *restrict out, size rows, size groups) {
  const size row = THREAD;
  float total = 0;
  size group = 0, i = row;
  do {
    const words codes = weights[i], a[2] = {x[2 * group], x[2 * group + 1]};
    int sum = 0;
#pragma unroll
    for (int part = 0; part < 4; part++) {
      // At the top of a byte, a code with its top bit flipped is 16 times its weight.
      const word flipped = codes[part] ^ 0x88888888, even = flipped << 4 & 0xF0F0F0F0, odd = flipped & 0xF0F0F0F0;
      sum = dot(PERMUTE(even, odd, 0, 4, 1, 5), a[part / 2][part % 2 * 2], sum);
      sum = dot(PERMUTE(even, odd, 2, 6, 3, 7), a[part / 2][part % 2 * 2 + 1], sum);
    }
    total = __builtin_fmaf(sum >> 4, scales[i], total);
    i += rows;
  } while (++group != groups);
  out[row] = total;
}
