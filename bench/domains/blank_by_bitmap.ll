; Replaces the characters that a bitmap marks with spaces.
; lanepack-args v1 @blank_by_bitmap: %a = 768 bytes, %b = 6144 bytes, %out = 6144 bytes, %blocks = 1..96
define void @blank_by_bitmap(ptr noalias %a, ptr noalias %b, ptr noalias %out, i64 %blocks) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %a.at = getelementptr [8 x i8], ptr %a, i64 %i
  %b.at = getelementptr [64 x i8], ptr %b, i64 %i
  %out.at = getelementptr [64 x i8], ptr %out, i64 %i
  %x = load <64 x i1>, ptr %a.at, align 1
  %y = load <64 x i8>, ptr %b.at, align 1
  %r = select <64 x i1> %x, <64 x i8> splat (i8 32), <64 x i8> %y
  store <64 x i8> %r, ptr %out.at, align 1
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, %blocks
  br i1 %done, label %exit, label %loop

exit:
  ret void
}
