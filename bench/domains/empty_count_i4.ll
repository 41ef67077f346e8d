; How many of a sketch's 4-bit registers are empty, counted in a bitmap.
; lanepack-args v1 @empty_count_i4: %a = 3072 bytes, %b = 1 bytes, %out = 4 bytes, %blocks = 1..96
define void @empty_count_i4(ptr noalias %a, ptr noalias %b, ptr noalias %out, i64 %blocks) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %total = phi i32 [ 0, %entry ], [ %total.next, %loop ]
  %a.at = getelementptr [32 x i8], ptr %a, i64 %i
  %x = load <64 x i4>, ptr %a.at, align 1
  %empty = icmp eq <64 x i4> %x, zeroinitializer
  %bitmap = bitcast <64 x i1> %empty to i64
  %count = call i64 @llvm.ctpop(i64 %bitmap)
  %sum = trunc i64 %count to i32
  %total.next = add i32 %total, %sum
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, %blocks
  br i1 %done, label %exit, label %loop

exit:
  store i32 %total.next, ptr %out, align 1
  ret void
}
