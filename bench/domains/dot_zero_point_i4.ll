; Dot product of 4-bit weights less a zero point and 8-bit activations, with a vector accumulator.
; lanepack-args v1 @dot_zero_point_i4: %a = 3072 bytes, %b = 6144 bytes, %out = 4 bytes, %blocks = 1..96
define void @dot_zero_point_i4(ptr noalias %a, ptr noalias %b, ptr noalias %out, i64 %blocks) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %total = phi <64 x i32> [ zeroinitializer, %entry ], [ %total.next, %loop ]
  %a.at = getelementptr [32 x i8], ptr %a, i64 %i
  %b.at = getelementptr [64 x i8], ptr %b, i64 %i
  %x = load <64 x i4>, ptr %a.at, align 1
  %y = load <64 x i8>, ptr %b.at, align 1
  %stored = zext <64 x i4> %x to <64 x i32>
  %w = sub <64 x i32> %stored, splat (i32 8)
  %v = sext <64 x i8> %y to <64 x i32>
  %products = mul <64 x i32> %w, %v
  %total.next = add <64 x i32> %total, %products
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, %blocks
  br i1 %done, label %exit, label %loop

exit:
  %sum = call i32 @llvm.vector.reduce.add(<64 x i32> %total.next)
  store i32 %sum, ptr %out, align 1
  ret void
}
