; A sum that is clamped in wider lanes is a saturating add.
target triple = "x86_64-unknown-linux-gnu"

define void @brighten(ptr %a, ptr %b) "target-cpu"="x86-64-v3" {
  %x = load <64 x i4>, ptr %a
  %y = load <64 x i4>, ptr %b
  %wide.x = zext <64 x i4> %x to <64 x i8>
  %wide.y = zext <64 x i4> %y to <64 x i8>
  %sum = add <64 x i8> %wide.x, %wide.y
  %clamped = call <64 x i8> @llvm.umin(<64 x i8> %sum, <64 x i8> splat (i8 15))
  %result = trunc <64 x i8> %clamped to <64 x i4>
  store <64 x i4> %result, ptr %a
  ret void
}
