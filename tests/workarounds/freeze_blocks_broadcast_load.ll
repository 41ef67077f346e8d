; Without the freeze, this is one `vbroadcastss` from memory.
; llc: -mtriple=x86_64 -mcpu=x86-64-v3
; shows: vbroadcastss %xmm0, %ymm0
define <8 x i32> @f(ptr %p) {
  %one = load <1 x i32>, ptr %p
  %all = shufflevector <1 x i32> %one, <1 x i32> poison, <8 x i32> zeroinitializer
  %r = freeze <8 x i32> %all
  ret <8 x i32> %r
}
