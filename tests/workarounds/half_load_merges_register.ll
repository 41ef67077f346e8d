; The load waits for whatever `xmm0` held.
; llc: -mtriple=x86_64 -mcpu=x86-64-v3
; shows: vpinsrw $0, (%rdi), %xmm0, %xmm0
define float @f(ptr %p) {
  %half = load half, ptr %p
  %r = fpext half %half to float
  ret float %r
}
