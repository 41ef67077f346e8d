; With `%base` frozen, the load has the offset 8.
; llc: -mtriple=wasm32
; shows: i32.const 8 i32.add i64.load 0
define void @f(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %base = getelementptr inbounds nuw [16 x i8], ptr %p, i32 %i
  %second = getelementptr inbounds nuw i8, ptr %base, i32 8
  %v = load i64, ptr %second
  store i64 %v, ptr %base
  %next = add nuw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
