; Kernels whose plainest lowering meets a fault in one of LLVM 22's back ends.

; WebAssembly with SIMD shifts bytes one by one, and keeps the bits that a shift to the left moved out.
define <16 x i8> @shift_there_and_back(<16 x i4> %a, <16 x i3> %b) {
  %x = sext <16 x i4> %a to <16 x i8>
  %by = zext <16 x i3> %b to <16 x i8>
  %up = shl <16 x i8> %x, %by
  %r = lshr <16 x i8> %up, %by
  ret <16 x i8> %r
}

define <1 x i1> @saturating_shift(<1 x i4> %a, <1 x i4> %b, <1 x i4> %c) {
  %up = call <1 x i4> @llvm.ushl.sat(<1 x i4> %a, <1 x i4> %b)
  %r = icmp slt <1 x i4> %up, %c
  ret <1 x i1> %r
}

; It crashes on a carry-less product of bytes.
define <1 x i4> @carryless_product(<1 x i4> %a, <1 x i4> %b) {
  %r = call <1 x i4> @llvm.clmul(<1 x i4> %a, <1 x i4> %b)
  ret <1 x i4> %r
}

; It garbles the masks of accesses to 32 or 64 bytes.
; lanepack-args v1 @masked_copy: %from = 32 bytes, %to = 32 bytes
define void @masked_copy(ptr %from, ptr %to, <64 x i1> %on) {
  %x = call <64 x i4> @llvm.masked.load(ptr align 1 %from, <64 x i1> %on, <64 x i4> zeroinitializer)
  call void @llvm.masked.store(<64 x i4> %x, ptr align 1 %to, <64 x i1> %on)
  ret void
}

; lanepack-args v1 @expand_and_compress: %from = 8 bytes, %to = 8 bytes
define <32 x i2> @expand_and_compress(ptr %from, ptr %to, <32 x i2> %a, <32 x i1> %on) {
  %x = call <32 x i2> @llvm.masked.expandload(ptr align 1 %from, <32 x i1> %on, <32 x i2> %a)
  call void @llvm.masked.compressstore(<32 x i2> %a, ptr align 1 %to, <32 x i1> %on)
  ret <32 x i2> %x
}

; RISC-V with V forgets to compress a vector whose length is no power of two.
; lanepack-args v1 @compress_twelve: %to = 3 bytes
define void @compress_twelve(ptr %to, <12 x i2> %a, <12 x i1> %on) {
  call void @llvm.masked.compressstore(<12 x i2> %a, ptr align 1 %to, <12 x i1> %on)
  ret void
}
