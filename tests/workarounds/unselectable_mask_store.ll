; llc: -mtriple=nvptx64 -mcpu=sm_100a
; shows: Cannot select
define void @f(<2 x i32> %a, ptr %p) {
  %mask = trunc <2 x i32> %a to <2 x i1>
  store <2 x i1> %mask, ptr %p
  ret void
}
