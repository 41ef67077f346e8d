; The probes of features.rs. Only those that a library calls are linked into it.

define linkonce_odr { i64, i64 } @lanepack.cpuid(i32 %leaf, i32 %subleaf) nounwind uwtable {
  ; The first leaf of each range gives the last. Beyond that a CPU may answer anything.
  %range = and i32 %leaf, u0x80000000
  %limits = call { i32, i32, i32, i32 } asm sideeffect "cpuid", "={ax},={bx},={cx},={dx},0,2"(i32 %range, i32 0)
  %last = extractvalue { i32, i32, i32, i32 } %limits, 0
  %exists = icmp ule i32 %leaf, %last
  br i1 %exists, label %ask, label %absent
ask:
  %answer = call { i32, i32, i32, i32 } asm sideeffect "cpuid", "={ax},={bx},={cx},={dx},0,2"(i32 %leaf, i32 %subleaf)
  %a = extractvalue { i32, i32, i32, i32 } %answer, 0
  %b = extractvalue { i32, i32, i32, i32 } %answer, 1
  %c = extractvalue { i32, i32, i32, i32 } %answer, 2
  %d = extractvalue { i32, i32, i32, i32 } %answer, 3
  %ab = call i64 @lanepack.join(i32 %a, i32 %b)
  %cd = call i64 @lanepack.join(i32 %c, i32 %d)
  %half = insertvalue { i64, i64 } poison, i64 %ab, 0
  %both = insertvalue { i64, i64 } %half, i64 %cd, 1
  ret { i64, i64 } %both
absent:
  ret { i64, i64 } zeroinitializer
}

define linkonce_odr i64 @lanepack.join(i32 %low, i32 %high) nounwind uwtable {
  %wide_low = zext i32 %low to i64
  %wide_high = zext i32 %high to i64
  %raised = shl i64 %wide_high, 32
  %joined = or i64 %raised, %wide_low
  ret i64 %joined
}

define linkonce_odr i64 @lanepack.saved_registers() nounwind uwtable {
  ; XGETBV faults unless the operating system has set OSXSAVE, which is bit 27 of ECX.
  %features = call { i64, i64 } @lanepack.cpuid(i32 1, i32 0)
  %cd = extractvalue { i64, i64 } %features, 1
  %osxsave = and i64 %cd, u0x8000000
  %allowed = icmp ne i64 %osxsave, 0
  br i1 %allowed, label %ask, label %none
ask:
  %answer = call { i32, i32 } asm sideeffect "xgetbv", "={ax},={dx},{cx}"(i32 0)
  %low = extractvalue { i32, i32 } %answer, 0
  %saved = zext i32 %low to i64
  ret i64 %saved
none:
  ret i64 0
}

define linkonce_odr i64 @lanepack.auxiliary_value(i64 %key) nounwind uwtable {
  %value = call i64 @getauxval(i64 %key)
  ret i64 %value
}

define linkonce_odr i64 @lanepack.processor_feature(i32 %number) nounwind uwtable {
  %answer = call i32 @IsProcessorFeaturePresent(i32 %number)
  %present = icmp ne i32 %answer, 0
  %bit = zext i1 %present to i64
  ret i64 %bit
}

define linkonce_odr i64 @lanepack.sysctl(ptr %name) nounwind uwtable {
  %value = alloca i32
  %size = alloca i64
  ; It stays zero where the system does not know the name.
  store i32 0, ptr %value
  store i64 4, ptr %size
  call i32 @sysctlbyname(ptr %name, ptr %value, ptr %size, ptr null, i64 0)
  %answer = load i32, ptr %value
  %present = icmp ne i32 %answer, 0
  %bit = zext i1 %present to i64
  ret i64 %bit
}

declare i64 @getauxval(i64)
declare dllimport i32 @IsProcessorFeaturePresent(i32)
declare i32 @sysctlbyname(ptr, ptr, ptr, ptr, i64)
