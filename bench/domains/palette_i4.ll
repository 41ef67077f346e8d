; 4-bit pixels as 32-bit colours, gathered from a palette.
@palette = private constant [16 x i32] [
  i32 u0xFF000000, i32 u0xFF0000AA, i32 u0xFF00AA00, i32 u0xFF00AAAA,
  i32 u0xFFAA0000, i32 u0xFFAA00AA, i32 u0xFFAAAA00, i32 u0xFFAAAAAA,
  i32 u0xFF555555, i32 u0xFF5555FF, i32 u0xFF55FF55, i32 u0xFF55FFFF,
  i32 u0xFFFF5555, i32 u0xFFFF55FF, i32 u0xFFFFFF55, i32 u0xFFFFFFFF
]

; lanepack-args v1 @palette_i4: %a = 1536 bytes, %b = 0 bytes, %out = 12288 bytes, %blocks = 1..96
define void @palette_i4(ptr noalias %a, ptr noalias %b, ptr noalias %out, i64 %blocks) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %a.at = getelementptr [16 x i8], ptr %a, i64 %i
  %out.at = getelementptr [128 x i8], ptr %out, i64 %i
  %x = load <32 x i4>, ptr %a.at, align 1
  %indices = zext <32 x i4> %x to <32 x i64>
  %entries = getelementptr i32, ptr @palette, <32 x i64> %indices
  %colours = call <32 x i32> @llvm.masked.gather(<32 x ptr> align 4 %entries, <32 x i1> splat (i1 true), <32 x i32> poison)
  store <32 x i32> %colours, ptr %out.at, align 1
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, %blocks
  br i1 %done, label %exit, label %loop

exit:
  ret void
}
