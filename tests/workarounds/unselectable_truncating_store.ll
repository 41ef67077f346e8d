; llc: -mtriple=amdgcn -mcpu=gfx942
; shows: Cannot select
define void @f(<8 x i32> %a, ptr %p) {
  %mask = trunc <8 x i32> %a to <8 x i1>
  store <8 x i1> %mask, ptr %p
  ret void
}
