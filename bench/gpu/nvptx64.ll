; What the kernels need of an NVIDIA GPU.
target triple = "nvptx64-nvidia-cuda"

define internal i64 @thread() alwaysinline {
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %within = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = mul i32 %block, 256
  %thread = add i32 %first, %within
  %wide = zext i32 %thread to i64
  ret i64 %wide
}
