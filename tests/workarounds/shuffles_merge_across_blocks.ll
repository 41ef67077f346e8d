; After one `vinserti128`, each result could be one `vpshufb`.
; llc: -mtriple=x86_64 -mcpu=x86-64-v3
; shows: vpermd
define void @f(<8 x i16> %block, ptr %p, ptr %q) {
  %twice = shufflevector <8 x i16> %block, <8 x i16> poison, <16 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  %a = shufflevector <16 x i16> %twice, <16 x i16> poison, <16 x i32> <i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 9, i32 9, i32 9, i32 9, i32 9, i32 9, i32 9, i32 9>
  %b = shufflevector <16 x i16> %twice, <16 x i16> poison, <16 x i32> <i32 2, i32 2, i32 2, i32 2, i32 2, i32 2, i32 2, i32 2, i32 11, i32 11, i32 11, i32 11, i32 11, i32 11, i32 11, i32 11>
  store <16 x i16> %a, ptr %p
  store <16 x i16> %b, ptr %q
  ret void
}
