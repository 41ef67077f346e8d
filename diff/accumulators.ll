; Sums that flow round loops, which the pass holds as vectors of partial sums, and values that cross the graph's edge twice.

; lanepack-args v1 @seeded: %a = 104 bytes, %blocks = 1..4
define i16 @seeded(ptr %a, i16 %seed, i16 %step, i64 %blocks) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %total = phi i16 [ %seed, %entry ], [ %total.next, %loop ]
  %at = getelementptr [26 x i8], ptr %a, i64 %i
  %x = load <51 x i4>, ptr %at, align 1
  %wide = sext <51 x i4> %x to <51 x i16>
  %sum = call i16 @llvm.vector.reduce.add(<51 x i16> %wide)
  %stepped = add i16 %total, %step
  %total.next = add i16 %stepped, %sum
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %blocks
  br i1 %done, label %exit, label %loop
exit:
  ret i16 %total.next
}

; The first sum wraps before it is extended, and the second does not.
; lanepack-args v1 @extended: %a = 128 bytes, %blocks = 1..4
define i64 @extended(ptr %a, i64 %blocks) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %total = phi i64 [ 0, %entry ], [ %total.next, %loop ]
  %at = getelementptr [32 x i8], ptr %a, i64 %i
  %x = load <64 x i4>, ptr %at, align 1
  %bytes = zext <64 x i4> %x to <64 x i8>
  %wrapped = call i8 @llvm.vector.reduce.add(<64 x i8> %bytes)
  %first = zext i8 %wrapped to i64
  %halves = sext <64 x i4> %x to <64 x i16>
  %exact = call i16 @llvm.vector.reduce.add(<64 x i16> %halves)
  %second = sext i16 %exact to i64
  %both = add i64 %first, %second
  %total.next = add i64 %total, %both
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %blocks
  br i1 %done, label %exit, label %loop
exit:
  ret i64 %total.next
}

; An inner loop's vector accumulator, with a start of its own, feeds an outer loop's scalar one.
; lanepack-args v1 @nested: %a = 64 bytes, %rows = 1..3, %blocks = 1..4
define i32 @nested(ptr %a, <32 x i32> %start, i64 %rows, i64 %blocks) {
entry:
  br label %row
row:
  %r = phi i64 [ 0, %entry ], [ %r.next, %row.end ]
  %total = phi i32 [ 7, %entry ], [ %total.next, %row.end ]
  br label %block
block:
  %i = phi i64 [ 0, %row ], [ %next, %block ]
  %sums = phi <32 x i32> [ %start, %row ], [ %sums.next, %block ]
  %at = getelementptr [16 x i8], ptr %a, i64 %i
  %x = load <32 x i4>, ptr %at, align 1
  %wide = sext <32 x i4> %x to <32 x i32>
  %squares = mul <32 x i32> %wide, %wide
  %sums.next = add <32 x i32> %sums, %squares
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %blocks
  br i1 %done, label %row.end, label %block
row.end:
  %sum = call i32 @llvm.vector.reduce.add(<32 x i32> %sums.next)
  %total.next = add i32 %total, %sum
  %r.next = add i64 %r, 1
  %finished = icmp eq i64 %r.next, %rows
  br i1 %finished, label %exit, label %row
exit:
  ret i32 %total.next
}

; The accumulator's lanes are seen, so they must stay where they are.
; lanepack-args v1 @lanes_seen: %a = 64 bytes, %out = 128 bytes, %blocks = 1..4
define i32 @lanes_seen(ptr %a, ptr %out, i64 %blocks) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sums = phi <32 x i32> [ zeroinitializer, %entry ], [ %sums.next, %loop ]
  %at = getelementptr [16 x i8], ptr %a, i64 %i
  %x = load <32 x i4>, ptr %at, align 1
  %wide = zext <32 x i4> %x to <32 x i32>
  %sums.next = add <32 x i32> %sums, %wide
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %blocks
  br i1 %done, label %exit, label %loop
exit:
  store <32 x i32> %sums, ptr %out, align 1
  %sum = call i32 @llvm.vector.reduce.add(<32 x i32> %sums.next)
  ret i32 %sum
}

; The running total goes back into a vector, in the first instruction after its phi.
; lanepack-args v1 @fed_back: %a = 32 bytes, %blocks = 1..4
define i4 @fed_back(ptr %a, i64 %blocks) {
entry:
  %x = load <64 x i4>, ptr %a, align 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %total = phi i4 [ 3, %entry ], [ %total.next, %loop ]
  %y = insertelement <64 x i4> %x, i4 %total, i64 5
  %bytes = zext <64 x i4> %y to <64 x i8>
  %sum = call i8 @llvm.vector.reduce.add(<64 x i8> %bytes)
  %first = trunc i8 %sum to i4
  %second = call i4 @llvm.vector.reduce.add(<64 x i4> %x)
  %both = add i4 %first, %second
  %total.next = add i4 %total, %both
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %blocks
  br i1 %done, label %exit, label %loop
exit:
  ret i4 %total.next
}

; Twelve-bit lanes have no layout of their own, so their bits leave the graph and their lanes enter it again.
define <8 x i4> @through_odd_lanes(<24 x i4> %x) {
  %triples = bitcast <24 x i4> %x to <8 x i12>
  %middles = lshr <8 x i12> %triples, splat (i12 4)
  %r = trunc <8 x i12> %middles to <8 x i4>
  ret <8 x i4> %r
}

; Maxima and the like: in their own width from any start, extended from a constant that fits, and from one that does not.
; lanepack-args v1 @extremes: %a = 12 bytes, %out = 16 bytes, %blocks = 1..4
define void @extremes(ptr %a, ptr %out, i4 %start, i64 %blocks) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %least = phi i4 [ %start, %entry ], [ %least.next, %loop ]
  %greatest = phi i32 [ 2, %entry ], [ %greatest.next, %loop ]
  %floor = phi i32 [ 99, %entry ], [ %floor.next, %loop ]
  %common = phi i32 [ -1, %entry ], [ %common.next, %loop ]
  %at = getelementptr [3 x i8], ptr %a, i64 %i
  %x = load <5 x i4>, ptr %at, align 1
  %smin = call i4 @llvm.vector.reduce.smin(<5 x i4> %x)
  %least.next = call i4 @llvm.smin(i4 %least, i4 %smin)
  %umax = call i4 @llvm.vector.reduce.umax(<5 x i4> %x)
  %umax.wide = zext i4 %umax to i32
  %greatest.next = call i32 @llvm.smax(i32 %greatest, i32 %umax.wide)
  %smax = call i4 @llvm.vector.reduce.smax(<5 x i4> %x)
  %smax.wide = sext i4 %smax to i32
  %floor.next = call i32 @llvm.smax(i32 %floor, i32 %smax.wide)
  %and = call i4 @llvm.vector.reduce.and(<5 x i4> %x)
  %and.wide = sext i4 %and to i32
  %common.next = and i32 %common, %and.wide
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %blocks
  br i1 %done, label %exit, label %loop
exit:
  %least.wide = sext i4 %least.next to i32
  %0 = insertelement <4 x i32> poison, i32 %least.wide, i64 0
  %1 = insertelement <4 x i32> %0, i32 %greatest.next, i64 1
  %2 = insertelement <4 x i32> %1, i32 %floor.next, i64 2
  %all = insertelement <4 x i32> %2, i32 %common.next, i64 3
  store <4 x i32> %all, ptr %out, align 1
  ret void
}
