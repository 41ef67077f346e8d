//! `--scalars`. Stock LLVM is right about odd scalars on CPUs, so there it is the reference.

use crate::{
    kernel::{BOTH_BYTE_ORDERS, Kernel, Machine, program, random_rows},
    support::{assert_contains, lower},
};

/// Bodies that compute `%r` from `%a`, `%b`, a shift amount `%n` and a safe divisor `%d`, all of type `T`.
fn operations() -> Vec<String> {
    let mut bodies = Vec::new();
    let mut add = |names: &str, template: &str| bodies.extend(names.split(' ').map(|name| template.replace('?', name)));
    add("add sub mul and or xor", "%r = ? T %a, %b");
    add("udiv urem sdiv srem", "%r = ? T %a, %d");
    add("shl lshr ashr", "%r = ? T %a, %n");
    add("eq ne ult uge slt sge", "%c = icmp ? T %a, %b \n %r = select i1 %c, T %a, T -2");
    add("umin umax smin smax uadd.sat usub.sat sadd.sat ssub.sat", "%r = call T @llvm.?(T %a, T %b)");
    add("ushl.sat sshl.sat", "%r = call T @llvm.?(T %a, T %n)");
    add("abs ctlz cttz", "%r = call T @llvm.?(T %a, i1 false)");
    add("ctpop bitreverse", "%r = call T @llvm.?(T %a)");
    add("fshl fshr", "%r = call T @llvm.?(T %a, T %b, T %d)");
    add("scmp ucmp", "%r = call T @llvm.?(T %a, T %b)");
    add("smul.fix.sat umul.fix.sat", "%r = call T @llvm.?(T %a, T %b, i32 1)");
    add(
        "sadd uadd ssub usub smul umul",
        "%pair = call {T, i1} @llvm.?.with.overflow(T %a, T %b)
         %value = extractvalue {T, i1} %pair, 0 \n %flag = extractvalue {T, i1} %pair, 1
         %r = select i1 %flag, T %b, T %value",
    );
    add(
        "s u",
        "%real = ?itofp T %a to double \n %more = fmul double %real, 1.5 \n %r = call T @llvm.fpto?i.sat(double %more)",
    );
    add("s u", "%real = ?itofp T %a to double \n %less = fmul double %real, 0.5 \n %r = fpto?i double %less to T");
    // One value is both operands, and is read both ways.
    add("sdiv", "%s = ? T %d, %d \n %u = udiv T %a, %d \n %v = ashr T %a, 1 \n %w = add T %s, %u \n %r = xor T %w, %v");
    // A result at the top of its container feeds each other form.
    add(
        "llvm.bitreverse",
        "%t = call T @?(T %a) \n %u = call T @llvm.cttz(T %t, i1 false) \n %v = call T @llvm.ctlz(T %t, i1 false)
         %w = call T @llvm.sadd.sat(T %t, T %u) \n %r = sub T %w, %v",
    );
    add(
        "%a",
        "switch T ?, label %join [ T -1, label %minus T 1, label %plus ]
         minus: \n br label %join \n plus: \n br label %join
         join: \n %r = phi T [ %b, %entry ], [ -2, %minus ], [ %n, %plus ]",
    );
    add(
        "lshr ashr shl",
        "br label %loop
         loop: \n %round = phi T [ 0, %entry ], [ %next, %loop ] \n %value = phi T [ %a, %entry ], [ %r, %loop ]
         %r = ? T %value, 1 \n %next = add nuw T %round, 1 \n %done = icmp ugt T %next, 1
         br i1 %done, label %exit, label %loop \n exit:",
    );
    bodies
}

/// The inputs have noise above their low bits, and `%r` is written with both extensions.
fn kernel(width: u32, body: &str, rows: Vec<Vec<u8>>) -> Kernel {
    let body = format!(
        "%x = load i64, ptr %in \n %at = getelementptr i8, ptr %in, i64 8 \n %y = load i64, ptr %at
         %a = trunc i64 %x to T \n %b = trunc i64 %y to T
         %n = urem T %b, {width}
         %bumped = add T %b, 1 \n %unsafe = icmp ult T %bumped, 2 \n %d = select i1 %unsafe, T 1, T %b
         {body}
         %unsigned = zext T %r to i64 \n store i64 %unsigned, ptr %out
         %signed = sext T %r to i64 \n %second = getelementptr i8, ptr %out, i64 8 \n store i64 %signed, ptr %second"
    );
    Kernel { body: body.replace('T', &format!("i{width}")), rows, output_size: 16 }
}

fn check(machine: Machine, kernels: &[Kernel]) {
    let expected = machine.outputs(&program("", kernels), kernels);
    let lowered = machine.check("", &["--scalars"], kernels, &expected);
    let code = lowered.lines().filter(|line| line.starts_with("  "));
    assert_eq!(code.filter(|line| names_odd_type(line)).collect::<Vec<_>>(), [""; 0]);
}

fn names_odd_type(line: &str) -> bool {
    let width = |word: &str| word.strip_prefix('i')?.parse::<u32>().ok();
    line.split(|letter: char| !letter.is_alphanumeric())
        .filter_map(width)
        .any(|width| width < 64 && ![1, 8, 16, 32].contains(&width))
}

#[test]
fn sub_byte_scalars_are_right_for_all_inputs() {
    for width in 2..8 {
        let row =
            |pair: u64| [pair | 0xA5 << (2 * width), pair >> width | pair << width].map(u64::to_le_bytes).concat();
        let rows: Vec<Vec<u8>> = (0..1 << (2 * width)).map(row).collect();
        let kernels: Vec<Kernel> = operations().iter().map(|body| kernel(width, body, rows.clone())).collect();
        check(Machine::X86("x86-64"), &kernels);
    }
}

#[test]
fn wider_scalars_are_right_for_extreme_and_random_inputs() {
    for width in [9, 24, 33, 63] {
        let extremes = [0, 1, u64::MAX, 1 << (width - 1), (1 << (width - 1)) - 1];
        let pairs = extremes.iter().flat_map(|&a| extremes.map(|b| [a, b].map(u64::to_le_bytes).concat()));
        let rows: Vec<Vec<u8>> = pairs.chain(random_rows(100, 16)).collect();
        let kernels: Vec<Kernel> = operations().iter().map(|body| kernel(width, body, rows.clone())).collect();
        check(Machine::X86("x86-64"), &kernels);
    }
}

#[test]
fn memory_and_addresses_are_right_in_both_byte_orders() {
    let mut kernels = Vec::new();
    let mut add =
        |width: u32, body: &str| kernels.push(Kernel { output_size: 32, ..kernel(width, body, random_rows(20, 16)) });
    for width in [4, 12, 24, 33, 48, 56, 63] {
        add(
            width,
            "%slot = getelementptr i8, ptr %out, i64 17 \n store T %a, ptr %slot, align 1 \n %r = load volatile T, ptr %slot, align 1",
        );
    }
    add(
        3,
        "%middle = getelementptr i8, ptr %in, i64 8 \n %near = getelementptr i8, ptr %middle, T %a \n %byte = load i8, ptr %near \n %r = trunc i8 %byte to T",
    );
    add(48, "%r = call T @llvm.bswap(T %a)");
    add(
        24,
        "%bytes = bitcast T %a to <3 x i8> \n %sum = add <3 x i8> %bytes, <i8 1, i8 2, i8 3> \n %r = bitcast <3 x i8> %sum to T",
    );
    add(
        2,
        "%words = load <4 x i32>, ptr %in, align 1 \n %word = extractelement <4 x i32> %words, T %a \n %r = trunc i32 %word to T",
    );
    for machine in BOTH_BYTE_ORDERS {
        check(machine, &kernels);
    }
}

/// The opcodes of a function of `i8 %x` and `i8 %y` after widening.
fn opcodes(body: &str) -> String {
    let lowered = lower(&format!("define i8 @f(i8 %x, i8 %y) {{\n{body}\n}}"), &["--scalars"]);
    let words = lowered.lines().filter(|line| line.starts_with("  ")).filter_map(|line| line.split(" = ").nth(1));
    words.map(|rest| rest.split(' ').next().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn no_extension_is_made_where_the_upper_bits_are_known_or_do_not_matter() {
    let both = "%a = trunc i8 %x to i4 \n %b = trunc i8 %y to i4";
    let wrapping = format!("{both} \n %s = add i4 %a, %b \n %p = mul i4 %s, %a \n %r = zext i4 %p to i8 \n ret i8 %r");
    assert_eq!(opcodes(&wrapping), "add mul and");
    let signed = format!("{both} \n %q = sdiv i4 %a, %a \n %h = ashr i4 %q, 1 \n %r = sext i4 %h to i8 \n ret i8 %r");
    assert_eq!(opcodes(&signed), "shl ashr sdiv ashr");
    let known =
        "%top = lshr i8 %x, 4 \n %a = trunc i8 %top to i4 \n %h = lshr i4 %a, 1 \n %r = sext i4 %h to i8 \n ret i8 %r";
    assert_eq!(opcodes(known), "lshr lshr");
    let counting = "entry: \n br label %loop
        loop: \n %i = phi i4 [ -5, %entry ], [ %next, %loop ] \n %next = add nsw i4 %i, 1 \n %more = icmp slt i4 %next, 6
        br i1 %more, label %loop, label %exit \n exit: \n %r = sext i4 %i to i8 \n ret i8 %r";
    assert_eq!(opcodes(counting), "phi add icmp");
}

#[test]
fn signatures_stay_and_arguments_are_masked() {
    let module = "declare i4 @g(i4)
                  define i4 @f(i4 %a) { \n %b = call i4 @g(i4 %a) \n %c = ashr i4 %b, 1 \n ret i4 %c \n }";
    let lowered = Machine::X86("x86-64").lower(module, &["--scalars"]);
    assert_contains(
        &lowered,
        &["define i4 @f(i4 %a)", "call i4 @g(i4 %a)", "zext i4 %b to i8", ", 15", "ashr i8", "trunc i8"],
    );
}

#[test]
fn scalars_are_widened_by_default_for_spirv_alone() {
    let module = "define i4 @f(i4 %a) { \n %b = ashr i4 %a, 1 \n ret i4 %b \n }";
    let is_widened = |flags: &[&str]| !lower(module, flags).contains("ashr i4");
    assert!(is_widened(&["--target", "spirv64"]));
    assert!(!is_widened(&["--target", "spirv64", "--no-scalars"]));
    assert!(!is_widened(&["--target", "x86_64-linux-gnu"]));
}
