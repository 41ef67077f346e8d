; Products of a matrix of 4-bit weights and a vector, for `bench/gpu/time`. nvptx64.ll or amdgcn.ll completes the module.
;
; A weight is its code less 8, times the scale of its group of 32. Each thread takes a row. The first groups of all rows
; come first in memory, and so on, so that neighbouring threads read neighbouring bytes.

; The floor: it reads the weights and the scales, and does next to nothing with them.
; lanepack-args v1 @read_weights: %weights = 256 bytes, %scales = 32 bytes, %x = 64 bytes, %out = 4 bytes, %rows = 1..4, %groups = 1..4
define ptx_kernel void @read_weights(ptr addrspace(1) noalias %weights, ptr addrspace(1) noalias %scales,
    ptr addrspace(1) noalias %x, ptr addrspace(1) noalias %out, i64 %rows, i64 %groups) {
entry:
  %row = call i64 @thread()
  br label %loop

loop:
  %group = phi i64 [ 0, %entry ], [ %group.next, %loop ]
  %i = phi i64 [ %row, %entry ], [ %i.next, %loop ]
  %total = phi float [ 0.0, %entry ], [ %total.next, %loop ]
  %weights.at = getelementptr [16 x i8], ptr addrspace(1) %weights, i64 %i
  %scale.at = getelementptr half, ptr addrspace(1) %scales, i64 %i
  %words = load <4 x i32>, ptr addrspace(1) %weights.at, align 16
  %bits = call i32 @llvm.vector.reduce.xor(<4 x i32> %words)
  %any = call i32 @llvm.ctpop(i32 %bits)
  %sum = uitofp i32 %any to float
  %scale.half = load half, ptr addrspace(1) %scale.at, align 2
  %scale = fpext half %scale.half to float
  %total.next = call float @llvm.fma(float %sum, float %scale, float %total)
  %i.next = add i64 %i, %rows
  %group.next = add i64 %group, 1
  %done = icmp eq i64 %group.next, %groups
  br i1 %done, label %exit, label %loop, !llvm.loop !0

exit:
  %out.at = getelementptr float, ptr addrspace(1) %out, i64 %row
  store float %total.next, ptr addrspace(1) %out.at, align 4
  ret void
}

; Half activations. Each group is summed in halves, and the row in a float.
; lanepack-args v1 @matvec_half: %weights = 256 bytes, %scales = 32 bytes, %x = 256 bytes, %out = 4 bytes, %rows = 1..4, %groups = 1..4
define ptx_kernel void @matvec_half(ptr addrspace(1) noalias %weights, ptr addrspace(1) noalias %scales,
    ptr addrspace(1) noalias %x, ptr addrspace(1) noalias %out, i64 %rows, i64 %groups) {
entry:
  %row = call i64 @thread()
  br label %loop

loop:
  %group = phi i64 [ 0, %entry ], [ %group.next, %loop ]
  %i = phi i64 [ %row, %entry ], [ %i.next, %loop ]
  %total = phi float [ 0.0, %entry ], [ %total.next, %loop ]
  %weights.at = getelementptr [16 x i8], ptr addrspace(1) %weights, i64 %i
  %scale.at = getelementptr half, ptr addrspace(1) %scales, i64 %i
  %x.at = getelementptr [32 x half], ptr addrspace(1) %x, i64 %group
  %codes = load <32 x i4>, ptr addrspace(1) %weights.at, align 16
  %a = load <32 x half>, ptr addrspace(1) %x.at, align 16
  %raised = uitofp <32 x i4> %codes to <32 x half>
  %w = fsub <32 x half> %raised, splat (half 8.0)
  %w0 = call <8 x half> @llvm.vector.extract.v8f16.v32f16(<32 x half> %w, i64 0)
  %a0 = call <8 x half> @llvm.vector.extract.v8f16.v32f16(<32 x half> %a, i64 0)
  %w1 = call <8 x half> @llvm.vector.extract.v8f16.v32f16(<32 x half> %w, i64 8)
  %a1 = call <8 x half> @llvm.vector.extract.v8f16.v32f16(<32 x half> %a, i64 8)
  %w2 = call <8 x half> @llvm.vector.extract.v8f16.v32f16(<32 x half> %w, i64 16)
  %a2 = call <8 x half> @llvm.vector.extract.v8f16.v32f16(<32 x half> %a, i64 16)
  %w3 = call <8 x half> @llvm.vector.extract.v8f16.v32f16(<32 x half> %w, i64 24)
  %a3 = call <8 x half> @llvm.vector.extract.v8f16.v32f16(<32 x half> %a, i64 24)
  %p0 = fmul <8 x half> %w0, %a0
  %p1 = call <8 x half> @llvm.fma(<8 x half> %w1, <8 x half> %a1, <8 x half> %p0)
  %p2 = call <8 x half> @llvm.fma(<8 x half> %w2, <8 x half> %a2, <8 x half> %p1)
  %p3 = call <8 x half> @llvm.fma(<8 x half> %w3, <8 x half> %a3, <8 x half> %p2)
  %sum.half = call reassoc half @llvm.vector.reduce.fadd(half -0.0, <8 x half> %p3)
  %sum = fpext half %sum.half to float
  %scale.half = load half, ptr addrspace(1) %scale.at, align 2
  %scale = fpext half %scale.half to float
  %total.next = call float @llvm.fma(float %sum, float %scale, float %total)
  %i.next = add i64 %i, %rows
  %group.next = add i64 %group, 1
  %done = icmp eq i64 %group.next, %groups
  br i1 %done, label %exit, label %loop, !llvm.loop !0

exit:
  %out.at = getelementptr float, ptr addrspace(1) %out, i64 %row
  store float %total.next, ptr addrspace(1) %out.at, align 4
  ret void
}

; Signed 8-bit activations.
; lanepack-args v1 @matvec_i8: %weights = 256 bytes, %scales = 32 bytes, %x = 128 bytes, %out = 4 bytes, %rows = 1..4, %groups = 1..4
define ptx_kernel void @matvec_i8(ptr addrspace(1) noalias %weights, ptr addrspace(1) noalias %scales,
    ptr addrspace(1) noalias %x, ptr addrspace(1) noalias %out, i64 %rows, i64 %groups) {
entry:
  %row = call i64 @thread()
  br label %loop

loop:
  %group = phi i64 [ 0, %entry ], [ %group.next, %loop ]
  %i = phi i64 [ %row, %entry ], [ %i.next, %loop ]
  %total = phi float [ 0.0, %entry ], [ %total.next, %loop ]
  %weights.at = getelementptr [16 x i8], ptr addrspace(1) %weights, i64 %i
  %scale.at = getelementptr half, ptr addrspace(1) %scales, i64 %i
  %x.at = getelementptr [32 x i8], ptr addrspace(1) %x, i64 %group
  %codes = load <32 x i4>, ptr addrspace(1) %weights.at, align 16
  %bytes = load <32 x i8>, ptr addrspace(1) %x.at, align 16
  %raised = zext <32 x i4> %codes to <32 x i32>
  %w = sub <32 x i32> %raised, splat (i32 8)
  %a = sext <32 x i8> %bytes to <32 x i32>
  %products = mul <32 x i32> %w, %a
  %sum.whole = call i32 @llvm.vector.reduce.add(<32 x i32> %products)
  %sum = sitofp i32 %sum.whole to float
  %scale.half = load half, ptr addrspace(1) %scale.at, align 2
  %scale = fpext half %scale.half to float
  %total.next = call float @llvm.fma(float %sum, float %scale, float %total)
  %i.next = add i64 %i, %rows
  %group.next = add i64 %group, 1
  %done = icmp eq i64 %group.next, %groups
  br i1 %done, label %exit, label %loop, !llvm.loop !0

exit:
  %out.at = getelementptr float, ptr addrspace(1) %out, i64 %row
  store float %total.next, ptr addrspace(1) %out.at, align 4
  ret void
}

; One turn in each body, so that the counts compare.
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}
