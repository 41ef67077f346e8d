; Merges the saturating 2-bit counters of two sketches.
; lanepack-args v1 @merge_counts_i2: %a = 3072 bytes, %b = 3072 bytes, %out = 3072 bytes, %blocks = 1..96
define void @merge_counts_i2(ptr noalias %a, ptr noalias %b, ptr noalias %out, i64 %blocks) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %a.at = getelementptr [32 x i8], ptr %a, i64 %i
  %b.at = getelementptr [32 x i8], ptr %b, i64 %i
  %out.at = getelementptr [32 x i8], ptr %out, i64 %i
  %x = load <128 x i2>, ptr %a.at, align 1
  %y = load <128 x i2>, ptr %b.at, align 1
  %r = call <128 x i2> @llvm.uadd.sat(<128 x i2> %x, <128 x i2> %y)
  store <128 x i2> %r, ptr %out.at, align 1
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, %blocks
  br i1 %done, label %exit, label %loop

exit:
  ret void
}
