; Dot product of 1-bit weights, which stand for 1 and -1, and 8-bit activations.
; lanepack-args v1 @dot_signs_i1: %a = 1536 bytes, %b = 12288 bytes, %out = 4 bytes, %blocks = 1..96
define void @dot_signs_i1(ptr noalias %a, ptr noalias %b, ptr noalias %out, i64 %blocks) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %total = phi i32 [ 0, %entry ], [ %total.next, %loop ]
  %a.at = getelementptr [16 x i8], ptr %a, i64 %i
  %b.at = getelementptr [128 x i8], ptr %b, i64 %i
  %x = load <128 x i1>, ptr %a.at, align 1
  %y = load <128 x i8>, ptr %b.at, align 1
  %w = select <128 x i1> %x, <128 x i32> splat (i32 1), <128 x i32> splat (i32 -1)
  %v = sext <128 x i8> %y to <128 x i32>
  %products = mul <128 x i32> %w, %v
  %sum = call i32 @llvm.vector.reduce.add(<128 x i32> %products)
  %total.next = add i32 %total, %sum
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, %blocks
  br i1 %done, label %exit, label %loop

exit:
  store i32 %total.next, ptr %out, align 1
  ret void
}
