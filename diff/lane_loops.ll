; Loops and gathers at the edges of what may become vectors.

; A masked access would space these elements by eight bytes.
define void @conditional_store_of_six_bytes(ptr noalias %in, ptr noalias %out) {
entry:
  %lanes = load <16 x i4>, ptr %in, align 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %lane = extractelement <16 x i4> %lanes, i64 %i
  %is_large = icmp ugt i4 %lane, 5
  br i1 %is_large, label %store, label %latch
store:
  %wide = sext i4 %lane to i48
  %at = getelementptr [6 x i8], ptr %out, i64 %i
  store i48 %wide, ptr %at, align 1
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, 16
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; 32-bit Arm's vectors flush subnormals to zero, and its scalars do not.
; lanepack-args v1 @subnormal_scale: %scale = hex 01000000
define void @subnormal_scale(ptr noalias %in, float %scale, ptr noalias %out) {
entry:
  %lanes = load <16 x i4>, ptr %in, align 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %lane = extractelement <16 x i4> %lanes, i64 %i
  %number = uitofp i4 %lane to float
  %scaled = fmul float %number, %scale
  %at = getelementptr float, ptr %out, i64 %i
  store float %scaled, ptr %at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, 16
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

@square = constant [4 x [4 x i8]] [[4 x i8] c"abcd", [4 x i8] c"efgh", [4 x i8] c"ijkl", [4 x i8] c"mnop"]

define <4 x i8> @one_index_twice(<4 x i2> %a, <4 x i2> %b) {
  %sum = add <4 x i2> %a, %b
  %lane = extractelement <4 x i2> %sum, i64 0
  %index = zext i2 %lane to i64
  br label %gather
gather:
  %one = insertelement <4 x i64> poison, i64 %index, i64 0
  %all = shufflevector <4 x i64> %one, <4 x i64> poison, <4 x i32> zeroinitializer
  %at = getelementptr [4 x i8], ptr @square, <4 x i64> %all, <4 x i64> %all
  %entries = call <4 x i8> @llvm.masked.gather(<4 x ptr> %at, <4 x i1> splat (i1 true), <4 x i8> poison)
  ret <4 x i8> %entries
}
