; This could be `vpsrlw` and `vpandn`.
; llc: -mtriple=x86_64 -mcpu=x86-64-v3
; shows: vpxor
define <8 x i16> @f(<8 x i16> %a, <8 x i16> %b) {
  %shifted = lshr <8 x i16> %a, splat (i16 1)
  %not = xor <8 x i16> %shifted, splat (i16 -1)
  %masked = and <8 x i16> %not, splat (i16 21845)
  ret <8 x i16> %masked
}
