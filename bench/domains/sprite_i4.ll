; A 4-bit sprite over a background, where colour 0 is transparent.
; lanepack-args v1 @sprite_i4: %a = 3072 bytes, %b = 3072 bytes, %out = 3072 bytes, %blocks = 1..96
define void @sprite_i4(ptr noalias %a, ptr noalias %b, ptr noalias %out, i64 %blocks) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %a.at = getelementptr [32 x i8], ptr %a, i64 %i
  %b.at = getelementptr [32 x i8], ptr %b, i64 %i
  %out.at = getelementptr [32 x i8], ptr %out, i64 %i
  %x = load <64 x i4>, ptr %a.at, align 1
  %y = load <64 x i4>, ptr %b.at, align 1
  %clear = icmp eq <64 x i4> %x, zeroinitializer
  %r = select <64 x i1> %clear, <64 x i4> %y, <64 x i4> %x
  store <64 x i4> %r, ptr %out.at, align 1
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, %blocks
  br i1 %done, label %exit, label %loop

exit:
  ret void
}
