; 2-bit bases as the letters of "ACGT".
; lanepack-args v1 @dna_letters_i2: %a = 3072 bytes, %b = 1 bytes, %out = 12288 bytes, %blocks = 1..96
define void @dna_letters_i2(ptr noalias %a, ptr noalias %b, ptr noalias %out, i64 %blocks) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %a.at = getelementptr [32 x i8], ptr %a, i64 %i
  %out.at = getelementptr [128 x i8], ptr %out, i64 %i
  %x = load <128 x i2>, ptr %a.at, align 1
  %wide = zext <128 x i2> %x to <128 x i32>
  %place = shl <128 x i32> %wide, splat (i32 3)
  %letter = lshr <128 x i32> splat (i32 u0x54474341), %place
  %r = trunc <128 x i32> %letter to <128 x i8>
  store <128 x i8> %r, ptr %out.at, align 1
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, %blocks
  br i1 %done, label %exit, label %loop

exit:
  ret void
}
