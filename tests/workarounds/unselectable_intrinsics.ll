; The back end ends the process.
; llc: -mtriple=spirv64
; shows: unable to legalize instruction
define i32 @f(i32 %a, i32 %b) {
  %r = call i32 @llvm.ushl.sat(i32 %a, i32 %b)
  ret i32 %r
}
