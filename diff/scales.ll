; Scaled dot products whose scales do not fill whole blocks of 128 bits.

define i32 @groups_of_2(<6 x i4> %weights, <6 x i8> %values, <3 x i8> %scales) {
  %spread = shufflevector <3 x i8> %scales, <3 x i8> poison, <6 x i32> <i32 0, i32 0, i32 1, i32 1, i32 2, i32 2>
  %w = zext <6 x i4> %weights to <6 x i32>
  %v = sext <6 x i8> %values to <6 x i32>
  %s = sext <6 x i8> %spread to <6 x i32>
  %products = mul <6 x i32> %w, %v
  %scaled = mul <6 x i32> %products, %s
  %sum = call i32 @llvm.vector.reduce.add(<6 x i32> %scaled)
  ret i32 %sum
}

define i32 @groups_of_4(<20 x i4> %weights, <20 x i8> %values, <5 x i8> %scales) {
  %spread = shufflevector <5 x i8> %scales, <5 x i8> poison, <20 x i32> <i32 0, i32 0, i32 0, i32 0, i32 1, i32 1, i32 1, i32 1, i32 2, i32 2, i32 2, i32 2, i32 3, i32 3, i32 3, i32 3, i32 4, i32 4, i32 4, i32 4>
  %w = zext <20 x i4> %weights to <20 x i32>
  %v = sext <20 x i8> %values to <20 x i32>
  %s = sext <20 x i8> %spread to <20 x i32>
  %products = mul <20 x i32> %w, %v
  %scaled = mul <20 x i32> %products, %s
  %sum = call i32 @llvm.vector.reduce.add(<20 x i32> %scaled)
  ret i32 %sum
}

define i32 @groups_of_8(<40 x i4> %weights, <40 x i8> %values, <5 x i8> %scales) {
  %spread = shufflevector <5 x i8> %scales, <5 x i8> poison, <40 x i32> <i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 1, i32 1, i32 1, i32 1, i32 1, i32 1, i32 1, i32 1, i32 2, i32 2, i32 2, i32 2, i32 2, i32 2, i32 2, i32 2, i32 3, i32 3, i32 3, i32 3, i32 3, i32 3, i32 3, i32 3, i32 4, i32 4, i32 4, i32 4, i32 4, i32 4, i32 4, i32 4>
  %w = zext <40 x i4> %weights to <40 x i32>
  %v = sext <40 x i8> %values to <40 x i32>
  %s = sext <40 x i8> %spread to <40 x i32>
  %products = mul <40 x i32> %w, %v
  %scaled = mul <40 x i32> %products, %s
  %sum = call i32 @llvm.vector.reduce.add(<40 x i32> %scaled)
  ret i32 %sum
}
