; Letters as 2-bit bases: bits 1 and 2 tell A, C, T and G apart.
; lanepack-args v1 @dna_pack_i2: %a = 12288 bytes, %b = 1 bytes, %out = 3072 bytes, %blocks = 1..96
define void @dna_pack_i2(ptr noalias %a, ptr noalias %b, ptr noalias %out, i64 %blocks) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %a.at = getelementptr [128 x i8], ptr %a, i64 %i
  %out.at = getelementptr [32 x i8], ptr %out, i64 %i
  %x = load <128 x i8>, ptr %a.at, align 1
  %code = lshr <128 x i8> %x, splat (i8 1)
  %r = trunc <128 x i8> %code to <128 x i2>
  store <128 x i2> %r, ptr %out.at, align 1
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, %blocks
  br i1 %done, label %exit, label %loop

exit:
  ret void
}
