; The main loop of an emulated program. Words in braces are filled in for the target and the entries.
; Each record of the input is an entry's position, a size and an image. The image is written back after the call.
; Both streams are files, so no transfer is cut short.

@header = internal global [2 x {word}] zeroinitializer
@image = internal global [{size} x i8] zeroinitializer, align {alignment}
@entries = internal constant [{count} x ptr] [{entries}]

declare i32 @system_call(i32, i32, ptr, i32) "wasm-import-module"="env" "wasm-import-name"="system_call"

define void @_start() nounwind {
  br label %next

next:
  %heard = call {word} {system_call}({word} {read}, {word} 0, ptr @header, {word} {header})
  %more = icmp eq {word} %heard, {header}
  br i1 %more, label %call, label %exit

call:
  %position = load {word}, ptr @header
  %size = load {word}, ptr getelementptr ({word}, ptr @header, i32 1)
  call {word} {system_call}({word} {read}, {word} 0, ptr @image, {word} %size)
  %slot = getelementptr ptr, ptr @entries, {word} %position
  %entry = load ptr, ptr %slot
  call void %entry(ptr @image)
  call {word} {system_call}({word} {write}, {word} 1, ptr @image, {word} %size)
  br label %next

exit:
  call {word} {system_call}({word} {exit}, {word} 0, ptr null, {word} 0)
  unreachable
}
