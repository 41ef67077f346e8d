; Streaming kernels for `bench/gpu/time`. Each thread reads 16 bytes of %a and of %b, and writes 16 bytes of %out.
; nvptx64.ll or amdgcn.ll completes the module.

; The baseline: the same memory traffic, and one instruction for each word.
define ptx_kernel void @xor_words(ptr addrspace(1) noalias %a, ptr addrspace(1) noalias %b, ptr addrspace(1) noalias %out) {
  %i = call i64 @thread()
  %a.at = getelementptr [16 x i8], ptr addrspace(1) %a, i64 %i
  %b.at = getelementptr [16 x i8], ptr addrspace(1) %b, i64 %i
  %out.at = getelementptr [16 x i8], ptr addrspace(1) %out, i64 %i
  %x = load <4 x i32>, ptr addrspace(1) %a.at, align 16
  %y = load <4 x i32>, ptr addrspace(1) %b.at, align 16
  %r = xor <4 x i32> %x, %y
  store <4 x i32> %r, ptr addrspace(1) %out.at, align 16
  ret void
}

define ptx_kernel void @add_i4(ptr addrspace(1) noalias %a, ptr addrspace(1) noalias %b, ptr addrspace(1) noalias %out) {
  %i = call i64 @thread()
  %a.at = getelementptr [16 x i8], ptr addrspace(1) %a, i64 %i
  %b.at = getelementptr [16 x i8], ptr addrspace(1) %b, i64 %i
  %out.at = getelementptr [16 x i8], ptr addrspace(1) %out, i64 %i
  %x = load <32 x i4>, ptr addrspace(1) %a.at, align 16
  %y = load <32 x i4>, ptr addrspace(1) %b.at, align 16
  %r = add <32 x i4> %x, %y
  store <32 x i4> %r, ptr addrspace(1) %out.at, align 16
  ret void
}

define ptx_kernel void @umax_i4(ptr addrspace(1) noalias %a, ptr addrspace(1) noalias %b, ptr addrspace(1) noalias %out) {
  %i = call i64 @thread()
  %a.at = getelementptr [16 x i8], ptr addrspace(1) %a, i64 %i
  %b.at = getelementptr [16 x i8], ptr addrspace(1) %b, i64 %i
  %out.at = getelementptr [16 x i8], ptr addrspace(1) %out, i64 %i
  %x = load <32 x i4>, ptr addrspace(1) %a.at, align 16
  %y = load <32 x i4>, ptr addrspace(1) %b.at, align 16
  %r = call <32 x i4> @llvm.umax(<32 x i4> %x, <32 x i4> %y)
  store <32 x i4> %r, ptr addrspace(1) %out.at, align 16
  ret void
}

define ptx_kernel void @equal_i2(ptr addrspace(1) noalias %a, ptr addrspace(1) noalias %b, ptr addrspace(1) noalias %out) {
  %i = call i64 @thread()
  %a.at = getelementptr [16 x i8], ptr addrspace(1) %a, i64 %i
  %b.at = getelementptr [16 x i8], ptr addrspace(1) %b, i64 %i
  %out.at = getelementptr [16 x i8], ptr addrspace(1) %out, i64 %i
  %x = load <64 x i2>, ptr addrspace(1) %a.at, align 16
  %y = load <64 x i2>, ptr addrspace(1) %b.at, align 16
  %same = icmp eq <64 x i2> %x, %y
  %r = sext <64 x i1> %same to <64 x i2>
  store <64 x i2> %r, ptr addrspace(1) %out.at, align 16
  ret void
}

; Keeps the lanes that are above their threshold.
define ptx_kernel void @select_i4(ptr addrspace(1) noalias %a, ptr addrspace(1) noalias %b, ptr addrspace(1) noalias %out) {
  %i = call i64 @thread()
  %a.at = getelementptr [16 x i8], ptr addrspace(1) %a, i64 %i
  %b.at = getelementptr [16 x i8], ptr addrspace(1) %b, i64 %i
  %out.at = getelementptr [16 x i8], ptr addrspace(1) %out, i64 %i
  %x = load <32 x i4>, ptr addrspace(1) %a.at, align 16
  %y = load <32 x i4>, ptr addrspace(1) %b.at, align 16
  %above = icmp ugt <32 x i4> %x, %y
  %r = select <32 x i1> %above, <32 x i4> %x, <32 x i4> zeroinitializer
  store <32 x i4> %r, ptr addrspace(1) %out.at, align 16
  ret void
}
