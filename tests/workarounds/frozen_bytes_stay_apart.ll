; This could be two `ld` and one `xor`.
; llc: -mtriple=riscv64
; shows: lbu
define i64 @f(ptr %p, ptr %q) {
  %a = load <8 x i8>, ptr %p, align 8
  %b = load <8 x i8>, ptr %q, align 8
  %frozen_a = freeze <8 x i8> %a
  %frozen_b = freeze <8 x i8> %b
  %word_a = bitcast <8 x i8> %frozen_a to i64
  %word_b = bitcast <8 x i8> %frozen_b to i64
  %r = xor i64 %word_a, %word_b
  ret i64 %r
}
