; Six-bit fields to bytes.
target triple = "aarch64-unknown-linux-gnu"

define void @column(ptr %in, ptr %out) "target-cpu"="neoverse-n1" {
  %fields = load <16 x i6>, ptr %in, align 1
  %bytes = zext <16 x i6> %fields to <16 x i8>
  store <16 x i8> %bytes, ptr %out, align 1
  ret void
}
