; llc: -mtriple=wasm32 -mattr=+simd128
; shows: i32.shl local.get 2 i16x8.extract_lane_u 0 i32.const 15 i32.and i32.shr_u
define <8 x i16> @f(<8 x i16> %x, <8 x i16> %up, <8 x i16> %down) {
  %left = shl <8 x i16> %x, %up
  %right = lshr <8 x i16> %left, %down
  ret <8 x i16> %right
}
