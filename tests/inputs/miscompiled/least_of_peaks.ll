; Release 0.1.0 miscompiled this. least_of_peaks.lowered.ll is what it made of it.
target triple = "x86_64-linux-gnu"
define i32 @f(ptr %p) {
entry:
  %lp_loaded_.0.copyload = load <32 x i4>, ptr %p, align 1
  %rdx.min = call i4 @llvm.vector.reduce.umax.v32i4(<32 x i4> %lp_loaded_.0.copyload)
  %add.ptr2 = getelementptr inbounds nuw i8, ptr %p, i64 16
  %lp_loaded_1.0.copyload = load <32 x i4>, ptr %add.ptr2, align 1
  %rdx.min4 = call i4 @llvm.vector.reduce.umax.v32i4(<32 x i4> %lp_loaded_1.0.copyload)
  %elt.max = call i4 @llvm.umax.i4(i4 %rdx.min, i4 %rdx.min4)
  %add.ptr6 = getelementptr inbounds nuw i8, ptr %p, i64 32
  %lp_loaded_5.0.copyload = load <32 x i4>, ptr %add.ptr6, align 1
  %rdx.min8 = call i4 @llvm.vector.reduce.umin.v32i4(<32 x i4> %lp_loaded_5.0.copyload)
  %add.ptr10 = getelementptr inbounds nuw i8, ptr %p, i64 48
  %lp_loaded_9.0.copyload = load <32 x i4>, ptr %add.ptr10, align 1
  %rdx.min12 = call i4 @llvm.vector.reduce.umin.v32i4(<32 x i4> %lp_loaded_9.0.copyload)
  %elt.min = call i4 @llvm.umin.i4(i4 %rdx.min8, i4 %rdx.min12)
  %add.ptr15 = getelementptr inbounds nuw i8, ptr %p, i64 64
  %lp_loaded_14.0.copyload = load <32 x i4>, ptr %add.ptr15, align 1
  %rdx.min17 = call i4 @llvm.vector.reduce.umin.v32i4(<32 x i4> %lp_loaded_14.0.copyload)
  %elt.min18 = call i4 @llvm.umin.i4(i4 %elt.min, i4 %rdx.min17)
  %elt.min22 = call i4 @llvm.umin.i4(i4 %elt.min18, i4 %elt.max)
  %conv = zext i4 %elt.min22 to i32
  ret i32 %conv
}
