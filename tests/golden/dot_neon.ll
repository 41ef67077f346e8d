; The high nibbles, less a zero point, times bytes.
target triple = "aarch64-unknown-linux-gnu"

define void @dot_neon(ptr %w, ptr %a, ptr %out) "target-cpu"="neoverse-n1" {
  %packed = load <64 x i4>, ptr %w
  %high = shufflevector <64 x i4> %packed, <64 x i4> poison, <32 x i32> <i32 1, i32 3, i32 5, i32 7, i32 9, i32 11, i32 13, i32 15, i32 17, i32 19, i32 21, i32 23, i32 25, i32 27, i32 29, i32 31, i32 33, i32 35, i32 37, i32 39, i32 41, i32 43, i32 45, i32 47, i32 49, i32 51, i32 53, i32 55, i32 57, i32 59, i32 61, i32 63>
  %levels = zext <32 x i4> %high to <32 x i32>
  %weights = sub <32 x i32> %levels, splat (i32 8)
  %bytes = load <32 x i8>, ptr %a
  %activations = sext <32 x i8> %bytes to <32 x i32>
  %products = mul <32 x i32> %weights, %activations
  %sum = call i32 @llvm.vector.reduce.add(<32 x i32> %products)
  store i32 %sum, ptr %out
  ret void
}
