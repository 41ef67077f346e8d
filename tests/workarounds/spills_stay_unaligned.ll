; With "frame-pointer"="reserved", the stack is realigned and the spill is a `vmovaps`.
; llc: -mtriple=x86_64 -mcpu=x86-64-v3
; shows: vmovups %ymm0, (%rsp)
declare void @g()

define <8 x float> @f(<8 x float> %x) {
  call void @g()
  ret <8 x float> %x
}
