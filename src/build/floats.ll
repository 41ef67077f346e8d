; The conversions of 16-bit floats that LLVM's x86 back end leaves to a compiler's own library. MSVC and gcc before 12
; have none of them, and gcc 12 has none for bfloat.

define float @__extendhfsf2(half %x) nounwind uwtable {
  %bits16 = bitcast half %x to i16
  %bits = zext i16 %bits16 to i32
  %magnitude = and i32 %bits, u0x7FFF
  %sign16 = and i32 %bits, u0x8000
  %sign = shl i32 %sign16, 16
  %aligned = shl i32 %magnitude, 13
  ; The biases of the exponents differ by 112.
  %normal = add i32 %aligned, u0x38000000
  %special = or i32 %aligned, u0x7F800000
  ; A subnormal counts units of 2^-24. Both steps are exact.
  %units = sitofp i32 %magnitude to float
  %scaled = fmul float %units, 0x3E70000000000000
  %subnormal = bitcast float %scaled to i32
  %is_special = icmp uge i32 %magnitude, u0x7C00
  %is_subnormal = icmp ult i32 %magnitude, u0x0400
  %large = select i1 %is_special, i32 %special, i32 %normal
  %unsigned = select i1 %is_subnormal, i32 %subnormal, i32 %large
  %signed = or i32 %unsigned, %sign
  %result = bitcast i32 %signed to float
  ret float %result
}

define half @__truncdfhf2(double %x) nounwind uwtable {
  %bits = call i16 @lanepack.round_to_16_bits(double %x, i64 10, i64 15)
  %result = bitcast i16 %bits to half
  ret half %result
}

define half @__truncsfhf2(float %x) nounwind uwtable {
  %exact = fpext float %x to double
  %result = tail call half @__truncdfhf2(double %exact)
  ret half %result
}

define bfloat @__truncdfbf2(double %x) nounwind uwtable {
  %bits = call i16 @lanepack.round_to_16_bits(double %x, i64 7, i64 127)
  %result = bitcast i16 %bits to bfloat
  ret bfloat %result
}

define bfloat @__truncsfbf2(float %x) nounwind uwtable {
  %exact = fpext float %x to double
  %result = tail call bfloat @__truncdfbf2(double %exact)
  ret bfloat %result
}

; Rounds to nearest, and ties to even.
define internal i16 @lanepack.round_to_16_bits(double %x, i64 %fraction_bits, i64 %bias) nounwind uwtable {
  %bits = bitcast double %x to i64
  %magnitude = and i64 %bits, u0x7FFFFFFFFFFFFFFF
  %fraction = and i64 %bits, u0x000FFFFFFFFFFFFF
  %significand = or i64 %fraction, u0x0010000000000000
  %old_exponent = lshr i64 %magnitude, 52
  %unbiased = sub i64 %old_exponent, 1023
  %exponent = add i64 %unbiased, %bias

  ; A subnormal result has the least exponent, and drops more bits.
  %normal_exponent = call i64 @llvm.smax.i64(i64 %exponent, i64 1)
  %below_normal = sub i64 %normal_exponent, %exponent
  %surplus = sub i64 52, %fraction_bits
  %all_dropped = add i64 %surplus, %below_normal
  %dropped = call i64 @llvm.umin.i64(i64 %all_dropped, i64 63)

  ; Adding just under a half, and one more to an odd number, carries exactly when it should round up.
  %unit = shl i64 1, %dropped
  %all_ones = sub i64 %unit, 1
  %under_half = lshr i64 %all_ones, 1
  %truncated = lshr i64 %significand, %dropped
  %odd = and i64 %truncated, 1
  %nudge = add i64 %under_half, %odd
  %nudged = add i64 %significand, %nudge
  %rounded = lshr i64 %nudged, %dropped

  ; The significand's leading bit adds one to the exponent, and so does a carry out of it.
  %exponent_less_one = sub i64 %normal_exponent, 1
  %exponent_field = shl i64 %exponent_less_one, %fraction_bits
  %unbounded = add i64 %exponent_field, %rounded
  %fields = shl i64 -1, %fraction_bits
  %infinity = and i64 %fields, u0x7FFF
  %number = call i64 @llvm.umin.i64(i64 %unbounded, i64 %infinity)

  %payload = lshr i64 %fraction, %surplus
  %quiet = lshr i64 %infinity, 1
  %quiet_nan = or i64 %infinity, %quiet
  %nan = or i64 %quiet_nan, %payload
  %is_nan = icmp ugt i64 %magnitude, u0x7FF0000000000000
  %unsigned = select i1 %is_nan, i64 %nan, i64 %number

  %top = lshr i64 %bits, 48
  %sign = and i64 %top, u0x8000
  %signed = or i64 %unsigned, %sign
  %result = trunc i64 %signed to i16
  ret i16 %result
}
