; The Hamming distance of two bit signatures.
; lanepack-args v1 @hamming_i1: %a = 6144 bytes, %b = 6144 bytes, %out = 4 bytes, %blocks = 1..96
define void @hamming_i1(ptr noalias %a, ptr noalias %b, ptr noalias %out, i64 %blocks) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %total = phi i32 [ 0, %entry ], [ %total.next, %loop ]
  %a.at = getelementptr [64 x i8], ptr %a, i64 %i
  %b.at = getelementptr [64 x i8], ptr %b, i64 %i
  %x = load <512 x i1>, ptr %a.at, align 1
  %y = load <512 x i1>, ptr %b.at, align 1
  %differs = xor <512 x i1> %x, %y
  %terms = zext <512 x i1> %differs to <512 x i32>
  %sum = call i32 @llvm.vector.reduce.add(<512 x i32> %terms)
  %total.next = add i32 %total, %sum
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, %blocks
  br i1 %done, label %exit, label %loop

exit:
  store i32 %total.next, ptr %out, align 1
  ret void
}
