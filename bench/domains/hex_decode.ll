; Hexadecimal digits as bytes, the high nibble first.
; lanepack-args v1 @hex_decode: %a = 6144 bytes, %b = 1 bytes, %out = 3072 bytes, %blocks = 1..96
define void @hex_decode(ptr noalias %a, ptr noalias %b, ptr noalias %out, i64 %blocks) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %a.at = getelementptr [64 x i8], ptr %a, i64 %i
  %out.at = getelementptr [32 x i8], ptr %out, i64 %i
  %x = load <64 x i8>, ptr %a.at, align 1
  %letter = icmp sgt <64 x i8> %x, splat (i8 57)
  %raised = add <64 x i8> %x, splat (i8 9)
  %value = select <64 x i1> %letter, <64 x i8> %raised, <64 x i8> %x
  %nibbles = trunc <64 x i8> %value to <64 x i4>
  %r = shufflevector <64 x i4> %nibbles, <64 x i4> poison, <64 x i32> <i32 1, i32 0, i32 3, i32 2, i32 5, i32 4, i32 7, i32 6, i32 9, i32 8, i32 11, i32 10, i32 13, i32 12, i32 15, i32 14, i32 17, i32 16, i32 19, i32 18, i32 21, i32 20, i32 23, i32 22, i32 25, i32 24, i32 27, i32 26, i32 29, i32 28, i32 31, i32 30, i32 33, i32 32, i32 35, i32 34, i32 37, i32 36, i32 39, i32 38, i32 41, i32 40, i32 43, i32 42, i32 45, i32 44, i32 47, i32 46, i32 49, i32 48, i32 51, i32 50, i32 53, i32 52, i32 55, i32 54, i32 57, i32 56, i32 59, i32 58, i32 61, i32 60, i32 63, i32 62>
  store <64 x i4> %r, ptr %out.at, align 1
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, %blocks
  br i1 %done, label %exit, label %loop

exit:
  ret void
}
