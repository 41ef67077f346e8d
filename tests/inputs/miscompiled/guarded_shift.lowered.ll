; What release 0.1.0 made of guarded_shift.ll, for AVX2. It is wrong.
target triple = "x86_64-linux-gnu"
define void @one_hot(ptr %p) {
entry:
  %0 = load <16 x i8>, ptr %p, align 1
  %1 = freeze <16 x i8> %0
  %2 = bitcast <16 x i8> %1 to <8 x i16>
  %3 = and <16 x i8> %1, splat (i8 15)
  %4 = call <16 x i8> @llvm.x86.ssse3.pshuf.b.128(<16 x i8> <i8 1, i8 2, i8 4, i8 8, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0>, <16 x i8> %3)
  %5 = lshr <8 x i16> %2, splat (i16 4)
  %6 = and <8 x i16> %5, splat (i16 3855)
  %7 = bitcast <8 x i16> %6 to <16 x i8>
  %8 = call <16 x i8> @llvm.x86.ssse3.pshuf.b.128(<16 x i8> <i8 16, i8 32, i8 64, i8 -128, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0>, <16 x i8> %7)
  %9 = or <16 x i8> %4, %8
  store <16 x i8> %9, ptr %p, align 1
  ret void
}
