; Masks as lanes of all zeros or all ones. In the closed webs nothing needs those lanes; in the open ones something does.

define void @closed_logic(ptr %p, ptr %q) {
  %a = load <16 x i1>, ptr %p
  %b = load <16 x i1>, ptr %q
  %x = sext <16 x i1> %a to <16 x i16>
  %y = sext <16 x i1> %b to <16 x i16>
  %rotated = shufflevector <16 x i16> %x, <16 x i16> poison, <16 x i32> <i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15, i32 0>
  %slid = shufflevector <16 x i16> %y, <16 x i16> splat (i16 -1), <16 x i32> <i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15, i32 16, i32 17, i32 18>
  %chosen = select <16 x i1> %b, <16 x i16> %rotated, <16 x i16> zeroinitializer
  %either = xor <16 x i16> %chosen, %slid
  %below = icmp slt <16 x i16> %either, %x
  %above = icmp ugt <16 x i16> %either, %y
  store <16 x i1> %below, ptr %p
  store <16 x i1> %above, ptr %q
  ret void
}

; lanepack-args v1 @closed_loop: %steps = 1..20
define void @closed_loop(ptr %p, i32 %steps) {
entry:
  %a = load <16 x i1>, ptr %p
  %x = sext <16 x i1> %a to <16 x i16>
  %first = shufflevector <16 x i16> %x, <16 x i16> poison, <16 x i32> <i32 15, i32 14, i32 13, i32 12, i32 11, i32 10, i32 9, i32 8, i32 7, i32 6, i32 5, i32 4, i32 3, i32 2, i32 1, i32 0>
  br label %loop
loop:
  %state = phi <16 x i16> [ %first, %entry ], [ %next, %loop ]
  %left = phi i32 [ %steps, %entry ], [ %fewer, %loop ]
  %rotated = shufflevector <16 x i16> %state, <16 x i16> poison, <16 x i32> <i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15, i32 0>
  %shifted = add <16 x i16> %rotated, splat (i16 1)
  %malformed = icmp ugt <16 x i16> %shifted, splat (i16 1)
  %malformed_bits = bitcast <16 x i1> %malformed to i16
  %well_formed = icmp eq i16 %malformed_bits, 0
  call void @llvm.assume(i1 %well_formed)
  %frozen = freeze <16 x i16> %rotated
  %next = xor <16 x i16> %frozen, %x
  %fewer = sub i32 %left, 1
  %again = icmp sgt i32 %fewer, 0
  br i1 %again, label %loop, label %done
done:
  %bits = trunc <16 x i16> %next to <16 x i1>
  store <16 x i1> %bits, ptr %p
  ret void
}

define void @open_by_a_constant(ptr %p) {
  %a = load <16 x i1>, ptr %p
  %x = sext <16 x i1> %a to <16 x i16>
  %rotated = shufflevector <16 x i16> %x, <16 x i16> poison, <16 x i32> <i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15, i32 0>
  %odd = xor <16 x i16> %rotated, splat (i16 1)
  %negative = icmp slt <16 x i16> %odd, zeroinitializer
  store <16 x i1> %negative, ptr %p
  ret void
}

define void @open_by_an_operand(ptr %p, <16 x i16> %data) {
  %a = load <16 x i1>, ptr %p
  %x = sext <16 x i1> %a to <16 x i16>
  %kept = and <16 x i16> %x, %data
  %negative = icmp slt <16 x i16> %kept, zeroinitializer
  store <16 x i1> %negative, ptr %p
  ret void
}

define <16 x i16> @open_by_a_user(ptr %p) {
  %a = load <16 x i1>, ptr %p
  %x = sext <16 x i1> %a to <16 x i16>
  %rotated = shufflevector <16 x i16> %x, <16 x i16> poison, <16 x i32> <i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15, i32 0>
  %negative = icmp slt <16 x i16> %rotated, zeroinitializer
  store <16 x i1> %negative, ptr %p
  ret <16 x i16> %rotated
}
