; What release 0.1.0 made of least_of_peaks.ll, for SSE2. It is wrong.
target triple = "x86_64-linux-gnu"
define i32 @f(ptr %p) {
entry:
  %0 = load <16 x i8>, ptr %p, align 1
  %1 = freeze <16 x i8> %0
  %2 = and <16 x i8> %1, splat (i8 15)
  %3 = bitcast <16 x i8> %1 to <8 x i16>
  %4 = lshr <8 x i16> %3, splat (i16 4)
  %5 = and <8 x i16> %4, splat (i16 3855)
  %6 = bitcast <8 x i16> %5 to <16 x i8>
  %add.ptr2 = getelementptr inbounds nuw i8, ptr %p, i64 16
  %7 = load <16 x i8>, ptr %add.ptr2, align 1
  %8 = freeze <16 x i8> %7
  %9 = and <16 x i8> %8, splat (i8 15)
  %10 = bitcast <16 x i8> %8 to <8 x i16>
  %11 = lshr <8 x i16> %10, splat (i16 4)
  %12 = and <8 x i16> %11, splat (i16 3855)
  %13 = bitcast <8 x i16> %12 to <16 x i8>
  %14 = call <16 x i8> @llvm.umax.v16i8(<16 x i8> %2, <16 x i8> %9)
  %15 = call <16 x i8> @llvm.umax.v16i8(<16 x i8> %6, <16 x i8> %13)
  %add.ptr6 = getelementptr inbounds nuw i8, ptr %p, i64 32
  %16 = load <16 x i8>, ptr %add.ptr6, align 1
  %17 = freeze <16 x i8> %16
  %18 = and <16 x i8> %17, splat (i8 15)
  %19 = bitcast <16 x i8> %17 to <8 x i16>
  %20 = lshr <8 x i16> %19, splat (i16 4)
  %21 = and <8 x i16> %20, splat (i16 3855)
  %22 = bitcast <8 x i16> %21 to <16 x i8>
  %add.ptr10 = getelementptr inbounds nuw i8, ptr %p, i64 48
  %23 = load <16 x i8>, ptr %add.ptr10, align 1
  %24 = freeze <16 x i8> %23
  %25 = and <16 x i8> %24, splat (i8 15)
  %26 = bitcast <16 x i8> %24 to <8 x i16>
  %27 = lshr <8 x i16> %26, splat (i16 4)
  %28 = and <8 x i16> %27, splat (i16 3855)
  %29 = bitcast <8 x i16> %28 to <16 x i8>
  %30 = call <16 x i8> @llvm.umin.v16i8(<16 x i8> %18, <16 x i8> %25)
  %31 = call <16 x i8> @llvm.umin.v16i8(<16 x i8> %22, <16 x i8> %29)
  %add.ptr15 = getelementptr inbounds nuw i8, ptr %p, i64 64
  %32 = load <16 x i8>, ptr %add.ptr15, align 1
  %33 = freeze <16 x i8> %32
  %34 = and <16 x i8> %33, splat (i8 15)
  %35 = bitcast <16 x i8> %33 to <8 x i16>
  %36 = lshr <8 x i16> %35, splat (i16 4)
  %37 = and <8 x i16> %36, splat (i16 3855)
  %38 = bitcast <8 x i16> %37 to <16 x i8>
  %39 = call <16 x i8> @llvm.umin.v16i8(<16 x i8> %30, <16 x i8> %34)
  %40 = call <16 x i8> @llvm.umin.v16i8(<16 x i8> %31, <16 x i8> %38)
  %41 = call <16 x i8> @llvm.umin.v16i8(<16 x i8> %39, <16 x i8> %14)
  %42 = call <16 x i8> @llvm.umin.v16i8(<16 x i8> %40, <16 x i8> %15)
  %43 = call <16 x i8> @llvm.umin.v16i8(<16 x i8> %41, <16 x i8> %42)
  %44 = call i8 @llvm.vector.reduce.umin.v16i8(<16 x i8> %43)
  %45 = zext i8 %44 to i32
  %46 = trunc i32 %45 to i4
  %conv = zext i4 %46 to i32
  ret i32 %conv
}
