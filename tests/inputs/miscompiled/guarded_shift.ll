; Release 0.1.0 miscompiled this. guarded_shift.lowered.ll is what it made of it.
target triple = "x86_64-linux-gnu"
define void @one_hot(ptr %p) {
entry:
  %lp_loaded_.0.copyload = load <32 x i4>, ptr %p, align 1
  %cmp = icmp ult <32 x i4> %lp_loaded_.0.copyload, splat (i4 4)
  %shl = shl nuw <32 x i4> splat (i4 1), %lp_loaded_.0.copyload
  %vector_select = select <32 x i1> %cmp, <32 x i4> %shl, <32 x i4> splat (i4 -1)
  store <32 x i4> %vector_select, ptr %p, align 1
  ret void
}
