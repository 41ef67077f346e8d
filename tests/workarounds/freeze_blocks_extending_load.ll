; Without the freeze, this is `lbu` alone.
; llc: -mtriple=riscv64
; shows: zext.b
define i64 @f(ptr %p) {
  %byte = load i8, ptr %p
  %frozen = freeze i8 %byte
  %r = zext i8 %frozen to i64
  ret i64 %r
}
