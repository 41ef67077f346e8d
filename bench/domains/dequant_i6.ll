; Signed 6-bit weights as floats, with one scale for each block.
; lanepack-args v1 @dequant_i6: %a = 2304 bytes, %b = 96 bytes, %out = 12288 bytes, %blocks = 1..96
define void @dequant_i6(ptr noalias %a, ptr noalias %b, ptr noalias %out, i64 %blocks) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %a.at = getelementptr [24 x i8], ptr %a, i64 %i
  %b.at = getelementptr [1 x i8], ptr %b, i64 %i
  %out.at = getelementptr [128 x i8], ptr %out, i64 %i
  %x = load <32 x i6>, ptr %a.at, align 1
  %step = load i8, ptr %b.at
  %scale = uitofp i8 %step to float
  %first = insertelement <32 x float> poison, float %scale, i64 0
  %scales = shufflevector <32 x float> %first, <32 x float> poison, <32 x i32> zeroinitializer
  %w = sitofp <32 x i6> %x to <32 x float>
  %r = fmul <32 x float> %w, %scales
  store <32 x float> %r, ptr %out.at, align 1
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, %blocks
  br i1 %done, label %exit, label %loop

exit:
  ret void
}
