; How many 2-bit bases are C or G.
; lanepack-args v1 @gc_count_i2: %a = 6144 bytes, %b = 1 bytes, %out = 4 bytes, %blocks = 1..96
define void @gc_count_i2(ptr noalias %a, ptr noalias %b, ptr noalias %out, i64 %blocks) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %total = phi i32 [ 0, %entry ], [ %total.next, %loop ]
  %a.at = getelementptr [64 x i8], ptr %a, i64 %i
  %x = load <256 x i2>, ptr %a.at, align 1
  %c = icmp eq <256 x i2> %x, splat (i2 1)
  %g = icmp eq <256 x i2> %x, splat (i2 2)
  %either = or <256 x i1> %c, %g
  %terms = zext <256 x i1> %either to <256 x i32>
  %sum = call i32 @llvm.vector.reduce.add(<256 x i32> %terms)
  %total.next = add i32 %total, %sum
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, %blocks
  br i1 %done, label %exit, label %loop

exit:
  store i32 %total.next, ptr %out, align 1
  ret void
}
