//! The routines of libc and compiler-rt that LLVM's back ends call, for programs that link with neither.

/// `memcpy`, `memmove` and `memset`.
const MEMORY: &str = include_str!("memory.ll");

/// LLVM expands arithmetic on this type in line on every target, so a routine that computes in it calls no other.
const WIDE: &str = "i256";

/// IR for the routines that an object file names. `{word}` stands for the target's integer of a pointer's size.
pub fn for_object(object: &[u8]) -> String {
    let symbols = String::from_utf8_lossy(object);
    let named = arithmetic()
        .into_iter()
        .chain(halves())
        .chain(arm_memory())
        .filter(|(name, _)| symbols.contains(name.as_str()));
    named.fold(MEMORY.to_owned(), |text, (_, definition)| text + &definition)
}

/// The routine of compiler-rt that a linker's complaint names as missing.
pub fn missing_in(complaint: &str) -> Option<&str> {
    let (_, names) =
        complaint.split_once("undefined symbol:").or_else(|| complaint.split_once("Symbols not found: ["))?;
    names.split([' ', ',', '\n']).find(|name| !name.is_empty()).filter(|name| name.starts_with("__"))
}

fn routine(name: &str, result: &str, parameters: &str, body: &str) -> (String, String) {
    // Arm's helpers pass floats in integer registers, whatever the rest of the program does.
    let convention = if name.starts_with("__aeabi") { "arm_aapcscc" } else { "" };
    (name.to_owned(), format!("define {convention} {result} @{name}({parameters}) nounwind {{ {body} }}\n"))
}

fn arithmetic() -> Vec<(String, String)> {
    let mut routines = Vec::new();
    for (extend, sign, [arm_32, arm_64, divide_128, remainder_128]) in [
        ("zext", 'u', ["__aeabi_uidiv", "__aeabi_uldivmod", "__udivti3", "__umodti3"]),
        ("sext", 's', ["__aeabi_idiv", "__aeabi_ldivmod", "__divti3", "__modti3"]),
    ] {
        let division = |name: &str, ty: &str, result: &str, give: &str| {
            let body = format!(
                "%x = {extend} {ty} %a to {WIDE}  %y = {extend} {ty} %b to {WIDE}
                 %wide = {sign}div {WIDE} %x, %y  %quotient = trunc {WIDE} %wide to {ty}
                 %whole = mul {ty} %quotient, %b  %remainder = sub {ty} %a, %whole
                 %half = insertvalue [2 x {ty}] poison, {ty} %quotient, 0
                 %both = insertvalue [2 x {ty}] %half, {ty} %remainder, 1
                 ret {result} {give}"
            );
            routine(name, result, &format!("{ty} %a, {ty} %b"), &body)
        };
        routines.extend([
            division(arm_32, "i32", "i32", "%quotient"),
            division(&format!("{arm_32}mod"), "i32", "[2 x i32]", "%both"),
            division(arm_64, "i64", "[2 x i64]", "%both"),
            division(divide_128, "i128", "i128", "%quotient"),
            division(remainder_128, "i128", "i128", "%remainder"),
        ]);
        for (float, letter) in [("float", 'f'), ("double", 'd')] {
            let long = if sign == 'u' { "ul" } else { "l" };
            let to_float =
                format!("%x = {extend} i64 %a to {WIDE}  %r = {sign}itofp {WIDE} %x to {float}  ret {float} %r");
            let to_integer = format!("%x = fpto{sign}i {float} %a to {WIDE}  %r = trunc {WIDE} %x to i64  ret i64 %r");
            routines.push(routine(&format!("__aeabi_{long}2{letter}"), float, "i64 %a", &to_float));
            routines.push(routine(&format!("__aeabi_{letter}2{long}z"), "i64", &format!("{float} %a"), &to_integer));
        }
    }
    for (name, shift, extend) in
        [("__ashlti3", "shl", "zext"), ("__lshrti3", "lshr", "zext"), ("__ashrti3", "ashr", "sext")]
    {
        let body = format!(
            "%x = {extend} i128 %a to {WIDE}  %by = zext i32 %b to {WIDE}
             %wide = {shift} {WIDE} %x, %by  %r = trunc {WIDE} %wide to i128  ret i128 %r"
        );
        routines.push(routine(name, "i128", "i128 %a, i32 %b", &body));
    }
    routines
}

/// From a `half` to a `float`. Times 2^112, a half's exponent and fraction are those of a float, subnormals too.
fn halves() -> [(String, String); 2] {
    let body = "%wide = zext i16 %bits to i32  %size = and i32 %wide, 32767  %moved = shl i32 %size, 13
        %small = bitcast i32 %moved to float  %scaled = fmul float %small, 0x46F0000000000000
        %finite = bitcast float %scaled to i32  %other = or i32 %moved, u0x7F800000
        %is.finite = icmp ult i32 %size, u0x7C00  %positive = select i1 %is.finite, i32 %finite, i32 %other
        %sign = xor i32 %wide, %size  %top = shl i32 %sign, 16  %all = or i32 %positive, %top
        %r = bitcast i32 %all to float  ret float %r";
    [
        routine("__extendhfsf2", "float", "half %a", &format!("%bits = bitcast half %a to i16  {body}")),
        routine("__aeabi_h2f", "float", "i16 %bits", body),
    ]
}

/// Arm's own names for the memory routines, with and without a promised alignment.
fn arm_memory() -> impl Iterator<Item = (String, String)> {
    let copy = ("ptr %to, ptr %from, i32 %count", "@memmove(ptr %to, ptr %from, i32 %count)");
    let set = ("ptr %to, i32 %count, i32 %value", "@memset(ptr %to, i32 %value, i32 %count)");
    let clear = ("ptr %to, i32 %count", "@memset(ptr %to, i32 0, i32 %count)");
    let routines = [("memcpy", copy), ("memmove", copy), ("memset", set), ("memclr", clear)].into_iter();
    let routines = routines.flat_map(|(name, (parameters, call))| {
        ["", "4", "8"].map(|alignment| {
            routine(&format!("__aeabi_{name}{alignment}"), "void", parameters, &format!("call ptr {call}  ret void"))
        })
    });
    // Unwind tables name it, and nothing ever unwinds.
    routines.chain([routine("__aeabi_unwind_cpp_pr0", "void", "", "ret void")])
}
