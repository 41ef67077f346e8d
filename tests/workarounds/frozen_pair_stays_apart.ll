; This could be two `ldrh` and one `eor`.
; llc: -mtriple=aarch64
; shows: ushll
define i16 @f(ptr %p, ptr %q) {
  %a = load <2 x i8>, ptr %p, align 2
  %b = load <2 x i8>, ptr %q, align 2
  %frozen_a = freeze <2 x i8> %a
  %frozen_b = freeze <2 x i8> %b
  %word_a = bitcast <2 x i8> %frozen_a to i16
  %word_b = bitcast <2 x i8> %frozen_b to i16
  %r = xor i16 %word_a, %word_b
  ret i16 %r
}
