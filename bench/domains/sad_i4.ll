; The sum of absolute differences of two 4-bit images.
; lanepack-args v1 @sad_i4: %a = 6144 bytes, %b = 6144 bytes, %out = 4 bytes, %blocks = 1..96
define void @sad_i4(ptr noalias %a, ptr noalias %b, ptr noalias %out, i64 %blocks) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %total = phi i32 [ 0, %entry ], [ %total.next, %loop ]
  %a.at = getelementptr [64 x i8], ptr %a, i64 %i
  %b.at = getelementptr [64 x i8], ptr %b, i64 %i
  %x = load <128 x i4>, ptr %a.at, align 1
  %y = load <128 x i4>, ptr %b.at, align 1
  %p = zext <128 x i4> %x to <128 x i32>
  %q = zext <128 x i4> %y to <128 x i32>
  %difference = sub <128 x i32> %p, %q
  %terms = call <128 x i32> @llvm.abs(<128 x i32> %difference, i1 false)
  %sum = call i32 @llvm.vector.reduce.add(<128 x i32> %terms)
  %total.next = add i32 %total, %sum
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, %blocks
  br i1 %done, label %exit, label %loop

exit:
  store i32 %total.next, ptr %out, align 1
  ret void
}
