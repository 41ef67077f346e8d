; The rounded mean of two 4-bit images, through 5-bit lanes.
; lanepack-args v1 @average_i4: %a = 1536 bytes, %b = 1536 bytes, %out = 1536 bytes, %blocks = 1..96
define void @average_i4(ptr noalias %a, ptr noalias %b, ptr noalias %out, i64 %blocks) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %a.at = getelementptr [16 x i8], ptr %a, i64 %i
  %b.at = getelementptr [16 x i8], ptr %b, i64 %i
  %out.at = getelementptr [16 x i8], ptr %out, i64 %i
  %x = load <32 x i4>, ptr %a.at, align 1
  %y = load <32 x i4>, ptr %b.at, align 1
  %p = zext <32 x i4> %x to <32 x i5>
  %q = zext <32 x i4> %y to <32 x i5>
  %sum = add <32 x i5> %p, %q
  %rounded = add <32 x i5> %sum, splat (i5 1)
  %half = lshr <32 x i5> %rounded, splat (i5 1)
  %r = trunc <32 x i5> %half to <32 x i4>
  store <32 x i4> %r, ptr %out.at, align 1
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, %blocks
  br i1 %done, label %exit, label %loop

exit:
  ret void
}
