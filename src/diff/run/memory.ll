; The memory routines of an emulated program. {word} is filled in for the target.

define ptr @memmove(ptr %to, ptr %from, {word} %count) nounwind {
start:
  %forwards = icmp ult ptr %to, %from
  br label %test
test:
  %done = phi {word} [ 0, %start ], [ %next, %copy ]
  %more = icmp ult {word} %done, %count
  br i1 %more, label %copy, label %end
copy:
  %next = add {word} %done, 1
  %from.end = sub {word} %count, %next
  %at = select i1 %forwards, {word} %done, {word} %from.end
  %source = getelementptr i8, ptr %from, {word} %at
  %target = getelementptr i8, ptr %to, {word} %at
  %byte = load i8, ptr %source
  store i8 %byte, ptr %target
  br label %test
end:
  ret ptr %to
}
@memcpy = alias i8, ptr @memmove

define ptr @memset(ptr %to, i32 %value, {word} %count) nounwind {
start:
  %byte = trunc i32 %value to i8
  br label %test
test:
  %done = phi {word} [ 0, %start ], [ %next, %set ]
  %more = icmp ult {word} %done, %count
  br i1 %more, label %set, label %end
set:
  %next = add {word} %done, 1
  %target = getelementptr i8, ptr %to, {word} %done
  store i8 %byte, ptr %target
  br label %test
end:
  ret ptr %to
}
