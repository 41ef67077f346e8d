// Targets' own register types, which LLVM spells as vectors of i1 or treats alike. None is packed data.

#if defined __MMA__
typedef __vector unsigned char bytes;
struct tile {
  int rows;
  __vector_quad sums[2];
};
void accumulate(struct tile *tile, bytes *a, bytes *b, int n) {
  for (int i = 0; i < n; i++) __builtin_mma_xvf32gerpp(&tile->sums[i & 1], a[i], b[i]);
}
void multiply(bytes *out, __vector_pair *a, bytes *b, int n) {
  __vector_quad sums;
  __builtin_mma_xxsetaccz(&sums);
  for (int i = 0; i < n; i++) __builtin_mma_xvf64gerpp(&sums, a[i], b[i]);
  __builtin_mma_disassemble_acc(out, &sums);
}
void copy(__vector_quad *to, const __vector_quad *from, __vector_pair *pairs) { *to = *from, pairs[0] = pairs[1]; }
void copy_volatile(volatile __vector_pair *pairs) { pairs[0] = pairs[1]; }
void join(__vector_pair *out, bytes a, bytes b) { __builtin_vsx_assemble_pair(out, a, b); }
void by_assembly(__vector_pair *out, const void *in) { __asm__("lxvp %x0, 0(%1)" : "=wa"(*out) : "b"(in)); }

#elif defined __ve__
#include <velintrin.h>
unsigned long count(const double *p, __vm256 *masks) {
  __vm256 positive = _vel_vfmkdgt_mvl(_vel_vld_vssl(8, p, 256), 256);
  masks[1] = _vel_andm_mmm(positive, masks[0]);
  return _vel_pcvm_sml(positive & masks[2], 256);
}
__vm512 invert(__vm512 mask) { return _vel_negm_MM(mask); }

#elif defined __HVX__
#include <hexagon_types.h>
#include <hvx_hexagon_protos.h>
void pick(HVX_Vector *v, HVX_VectorPred *kept, int n) {
  HVX_VectorPred any = *kept;
  for (int i = 0; i < n; i++) {
    any = Q6_Q_or_QQ(any, Q6_Q_vcmp_gt_VbVb(v[i], v[i + 1]));
    v[i] = Q6_V_vmux_QVV(any, v[i], v[i + 1]);
  }
  *kept = any;
}

#elif defined __ARM_FEATURE_MVE
#include <arm_mve.h>
void clip(int8_t *p, mve_pred16_t *kept, int n) {
  for (; n > 0; n -= 16, p += 16) {
    mve_pred16_t inside = vctp8q(n);
    int8x16_t v = vldrbq_z_s8(p, inside);
    *kept ^= vcmpgtq_m_n_s8(v, 7, inside);
    vstrbq_p_s8(p, vpselq_s8(vdupq_n_s8(7), v, *kept), inside);
  }
}

#elif defined __ARM_FEATURE_SVE
#include <arm_sve.h>
typedef svbool_t fixed_mask __attribute__((arm_sve_vector_bits(512)));
fixed_mask over(const int8_t *p, fixed_mask inside, svbool_t *kept) {
  *kept = svcmpgt_n_s8(inside, svld1_s8(inside, p), 7);
  return svnot_b_z(inside, *kept);
}

#elif defined __riscv_vector
#include <riscv_vector.h>
typedef vbool8_t fixed_mask __attribute__((riscv_rvv_vector_bits(__riscv_v_fixed_vlen / 8)));
fixed_mask over(const int8_t *p, fixed_mask *kept, size_t n) {
  *kept = __riscv_vmand(*kept, __riscv_vmsgt(__riscv_vle8_v_i8m1(p, n), 7, n), n);
  return __riscv_vmnot(*kept, n);
}

#elif defined __AMX_INT8__
#include <immintrin.h>
void multiply(void *c, const void *a, const void *b) {
  __tile1024i x = {16, 64}, y = {16, 64}, sums = {16, 64};
  __tile_loadd(&x, a, 64), __tile_loadd(&y, b, 64), __tile_loadd(&sums, c, 64);
  __tile_dpbssd(&sums, x, y);
  __tile_stored(c, 64, sums);
}

#else
#error "no types of its own"
#endif
