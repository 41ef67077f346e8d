; The sum of two to the minus each 4-bit register of a sketch, in fixed point.
; lanepack-args v1 @harmonic_i4: %a = 3072 bytes, %b = 0 bytes, %out = 4 bytes, %blocks = 1..96
define void @harmonic_i4(ptr noalias %a, ptr noalias %b, ptr noalias %out, i64 %blocks) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %total = phi i32 [ 0, %entry ], [ %total.next, %loop ]
  %a.at = getelementptr [32 x i8], ptr %a, i64 %i
  %x = load <64 x i4>, ptr %a.at, align 1
  %ranks = zext <64 x i4> %x to <64 x i32>
  %terms = lshr <64 x i32> splat (i32 32768), %ranks
  %sum = call i32 @llvm.vector.reduce.add(<64 x i32> %terms)
  %total.next = add i32 %total, %sum
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, %blocks
  br i1 %done, label %exit, label %loop

exit:
  store i32 %total.next, ptr %out, align 1
  ret void
}
