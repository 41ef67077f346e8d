; Eleven sixteenths of one 4-bit image and five of another, rounded.
; lanepack-args v1 @blend_i4: %a = 3072 bytes, %b = 3072 bytes, %out = 3072 bytes, %blocks = 1..96
define void @blend_i4(ptr noalias %a, ptr noalias %b, ptr noalias %out, i64 %blocks) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %a.at = getelementptr [32 x i8], ptr %a, i64 %i
  %b.at = getelementptr [32 x i8], ptr %b, i64 %i
  %out.at = getelementptr [32 x i8], ptr %out, i64 %i
  %x = load <64 x i4>, ptr %a.at, align 1
  %y = load <64 x i4>, ptr %b.at, align 1
  %p = zext <64 x i4> %x to <64 x i16>
  %q = zext <64 x i4> %y to <64 x i16>
  %near = mul <64 x i16> %p, splat (i16 11)
  %far = mul <64 x i16> %q, splat (i16 5)
  %sum = add <64 x i16> %near, %far
  %rounded = add <64 x i16> %sum, splat (i16 8)
  %mixed = lshr <64 x i16> %rounded, splat (i16 4)
  %r = trunc <64 x i16> %mixed to <64 x i4>
  store <64 x i4> %r, ptr %out.at, align 1
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, %blocks
  br i1 %done, label %exit, label %loop

exit:
  ret void
}
