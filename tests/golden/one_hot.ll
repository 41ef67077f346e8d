; A chain on one nibble is a table, and takes no poison from the arm that is not chosen.
target triple = "x86_64-unknown-linux-gnu"

define void @one_hot(ptr %p) "target-cpu"="x86-64-v3" {
  %b = load <64 x i4>, ptr %p
  %small = icmp ult <64 x i4> %b, splat (i4 4)
  %bit = shl <64 x i4> splat (i4 1), %b
  %result = select <64 x i1> %small, <64 x i4> %bit, <64 x i4> splat (i4 15)
  store <64 x i4> %result, ptr %p
  ret void
}
