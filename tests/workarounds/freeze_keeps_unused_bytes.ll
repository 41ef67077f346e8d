; Without the freeze, only the first byte is loaded.
; llc: -mtriple=nvptx64
; shows: +3];
define i32 @f(ptr %p) {
  %word = load i32, ptr %p, align 1
  %frozen = freeze i32 %word
  %r = and i32 %frozen, 15
  ret i32 %r
}
