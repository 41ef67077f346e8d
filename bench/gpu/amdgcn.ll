; What the kernels need of an AMD GPU. They also take `amdgpu_kernel` in place of `ptx_kernel`.
target triple = "amdgcn-amd-amdhsa"

define internal i64 @thread() alwaysinline {
  %block = call i32 @llvm.amdgcn.workgroup.id.x()
  %within = call i32 @llvm.amdgcn.workitem.id.x()
  %first = mul i32 %block, 256
  %thread = add i32 %first, %within
  %wide = zext i32 %thread to i64
  ret i64 %wide
}
