; 32-bit accumulators scaled down and clamped to signed 4-bit values.
; lanepack-args v1 @requantize_i4: %a = 12288 bytes, %b = 1 bytes, %out = 1536 bytes, %blocks = 1..96
define void @requantize_i4(ptr noalias %a, ptr noalias %b, ptr noalias %out, i64 %blocks) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %a.at = getelementptr [128 x i8], ptr %a, i64 %i
  %out.at = getelementptr [16 x i8], ptr %out, i64 %i
  %x = load <32 x i32>, ptr %a.at, align 1
  %scaled = ashr <32 x i32> %x, splat (i32 27)
  %floor = call <32 x i32> @llvm.smax(<32 x i32> %scaled, <32 x i32> splat (i32 -8))
  %clamped = call <32 x i32> @llvm.smin(<32 x i32> %floor, <32 x i32> splat (i32 7))
  %r = trunc <32 x i32> %clamped to <32 x i4>
  store <32 x i4> %r, ptr %out.at, align 1
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, %blocks
  br i1 %done, label %exit, label %loop

exit:
  ret void
}
