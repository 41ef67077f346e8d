; With any other factor among these, this is one `i16x8.mul`.
; llc: -mtriple=wasm32 -mattr=+simd128
; shows: i16x8.extract_lane_u
define <8 x i16> @f(<8 x i16> %a) {
  %r = mul <8 x i16> %a, <i16 2, i16 4, i16 8, i16 16, i16 32, i16 64, i16 128, i16 256>
  ret <8 x i16> %r
}
