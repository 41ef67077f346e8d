; Two 2-bit lanes and a select are one small function.
target triple = "x86_64-unknown-linux-gnu"

define void @repair(ptr %a, ptr %b) "target-cpu"="x86-64" {
  %x = load <64 x i2>, ptr %a
  %y = load <64 x i2>, ptr %b
  %missing = icmp eq <64 x i2> %x, splat (i2 3)
  %result = select <64 x i1> %missing, <64 x i2> %y, <64 x i2> %x
  store <64 x i2> %result, ptr %a
  ret void
}
