; Ways to regroup the bits of 5- and 6-bit lanes that LLVM 22's optimizer miscompiles.

define void @shuffle_bytes(ptr %from, ptr %to) {
  %fields = load <4 x i6>, ptr %from, align 1
  %bytes = bitcast <4 x i6> %fields to <3 x i8>
  %reversed = shufflevector <3 x i8> %bytes, <3 x i8> poison, <3 x i32> <i32 2, i32 1, i32 0>
  %regrouped = bitcast <3 x i8> %reversed to <4 x i6>
  %wide = zext <4 x i6> %regrouped to <4 x i8>
  store <4 x i8> %wide, ptr %to, align 1
  ret void
}

define void @through_an_integer(ptr %from, ptr %to) {
  %fields = load <8 x i5>, ptr %from, align 1
  %flipped = xor <8 x i5> %fields, <i5 1, i5 2, i5 3, i5 4, i5 5, i5 6, i5 7, i5 8>
  %integer = bitcast <8 x i5> %flipped to i40
  %bytes = bitcast i40 %integer to <5 x i8>
  %wide = zext <5 x i8> %bytes to <5 x i16>
  store <5 x i16> %wide, ptr %to, align 1
  ret void
}

define void @through_memory(ptr %from, ptr %to) {
  %slot = alloca [8 x i8], align 8
  store <8 x i5> <i5 1, i5 2, i5 3, i5 4, i5 5, i5 6, i5 7, i5 8>, ptr %slot
  %key = load <5 x i8>, ptr %slot
  %bytes = load <5 x i8>, ptr %from, align 1
  %sums = add <5 x i8> %bytes, %key
  store <5 x i8> %sums, ptr %to, align 1
  ret void
}
