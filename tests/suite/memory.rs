//! Narrow vectors in masked, volatile and atomic accesses, in globals, in aggregates and at internal calls.

use crate::{
    kernel::{BOTH_BYTE_ORDERS, Kernel, Layout, Machine, UNTOUCHED, random_rows},
    support::{assert_contains, lower, narrow_lines},
};

const SHAPES: [(usize, usize); 7] = [(8, 4), (3, 4), (13, 1), (32, 2), (5, 3), (24, 6), (40, 4)];

/// Checks a body on each shape in both byte orders. It has `%a` of type `T`, `%mask` of type `M`, and `%b`, a pointer
/// to more bytes; `expect` gets the same three and gives the bytes of `%out`.
fn check_shapes(prelude: &str, body: &str, expect: impl Fn(Layout, Vec<u8>, Vec<u8>, &[u8]) -> Vec<u8>) -> String {
    let mut lowered = String::new();
    for machine in BOTH_BYTE_ORDERS {
        let (mut kernels, mut expected, mut preludes) = (Vec::new(), Vec::new(), String::new());
        for (index, (lanes, width)) in SHAPES.into_iter().enumerate() {
            let (layout, bits) = (Layout { lanes, width, machine }, Layout { lanes, width: 1, machine });
            let fill = |text: &str| {
                let text = text.replace('T', &layout.to_string()).replace('M', &bits.to_string());
                text.replace('K', &lanes.to_string()).replace('#', &index.to_string())
            };
            let body = fill(&format!(
                "%a = load T, ptr %in, align 1
                 %mask.at = getelementptr i8, ptr %in, i64 32
                 %mask = load M, ptr %mask.at, align 1
                 %b = getelementptr i8, ptr %in, i64 64
                 {body}"
            ));
            let rows = random_rows(24, 128);
            let outputs: Vec<_> =
                rows.iter().map(|row| expect(layout, layout.read(row), bits.read(&row[32..]), &row[64..])).collect();
            kernels.push(Kernel { body, rows, output_size: outputs[0].len() });
            expected.push(outputs);
            preludes += &fill(prelude);
        }
        lowered = machine.check(&preludes, &[], &kernels, &expected);
        assert_eq!(narrow_lines(&lowered), [""; 0]);
    }
    lowered
}

/// What is in `%out` after a masked store. A byte with a lane on gets zeros for padding.
fn stored(layout: Layout, lanes: &[u8], mask: &[u8]) -> Vec<u8> {
    let mut bytes = vec![UNTOUCHED; layout.size() + 1];
    let old = layout.read(&bytes);
    let merged = layout.write(&blend(mask, lanes, &old));
    for lane in (0..layout.lanes).filter(|&lane| mask[lane] == 1) {
        for (byte, _) in (0..layout.width).map(|bit| layout.locate(lane, bit)) {
            bytes[byte] = merged[byte];
        }
    }
    bytes
}

fn blend(mask: &[u8], on: &[u8], off: &[u8]) -> Vec<u8> {
    (0..mask.len()).map(|lane| if mask[lane] == 1 { on[lane] } else { off[lane] }).collect()
}

#[test]
fn masked_loads_and_stores_find_lanes_where_plain_ones_do() {
    let load = "%r = call T @llvm.masked.load(ptr align 1 %b, M %mask, T %a) \n store T %r, ptr %out, align 1";
    check_shapes("", load, |layout, a, mask, b| layout.write(&blend(&mask, &layout.read(b), &a)));
    let store = "call void @llvm.masked.store(T %a, ptr align 1 %out, M %mask)";
    check_shapes("", store, |layout, a, mask, _| stored(layout, &a, &mask));
}

#[test]
fn expanding_loads_and_compressing_stores_use_the_first_lanes_in_memory() {
    let load = "%r = call T @llvm.masked.expandload(ptr %b, M %mask, T %a) \n store T %r, ptr %out, align 1";
    check_shapes("", load, |layout, a, mask, b| {
        let mut dense = layout.read(b).into_iter();
        layout.write(
            &a.iter().zip(mask).map(|(&a, on)| if on == 1 { dense.next().unwrap() } else { a }).collect::<Vec<_>>(),
        )
    });
    check_shapes("", "call void @llvm.masked.compressstore(T %a, ptr %out, M %mask)", |layout, a, mask, _| {
        let mut lanes: Vec<(u8, u8)> = mask.into_iter().zip(a).collect();
        lanes.sort_by_key(|&(on, _)| on == 0);
        let (mask, dense): (Vec<u8>, Vec<u8>) = lanes.into_iter().unzip();
        stored(layout, &dense, &mask)
    });
}

#[test]
fn gathers_and_scatters_give_each_lane_a_byte() {
    let body = "%steps = call <K x i32> @llvm.stepvector()
                %from = getelementptr i8, ptr %b, <K x i32> %steps
                %to = getelementptr i8, ptr %out, <K x i32> %steps
                %r = call T @llvm.masked.gather(<K x ptr> align 1 %from, M %mask, T %a)
                call void @llvm.masked.scatter(T %r, <K x ptr> align 1 %to, M splat (i1 1))";
    check_shapes("", body, |layout, a, mask, b| {
        blend(&mask, &b.iter().map(|byte| byte % (1 << layout.width)).collect::<Vec<_>>(), &a)
    });
}

#[test]
fn a_byte_with_no_lane_on_is_not_touched() {
    // Lanes 0 to 4 end in the last byte of a page, and the next page is not mapped.
    let program = "
        declare ptr @mmap(ptr, i64, i32, i32, i32, i64)
        declare i32 @munmap(ptr, i64)
        @five = global i16 31

        define i32 @main() {
          %pages = call ptr @mmap(ptr null, i64 8192, i32 3, i32 34, i32 -1, i64 0)
          %second = getelementptr i8, ptr %pages, i64 4096
          call i32 @munmap(ptr %second, i64 4096)
          %at = getelementptr i8, ptr %second, i64 -3
          %mask = load volatile <16 x i1>, ptr @five
          call void @llvm.masked.store(<16 x i4> splat (i4 3), ptr align 1 %at, <16 x i1> %mask)
          %back = call <16 x i4> @llvm.masked.load(ptr align 1 %at, <16 x i1> %mask, <16 x i4> splat (i4 1))
          %wide = zext <16 x i4> %back to <16 x i32>
          %sum = call i32 @llvm.vector.reduce.add(<16 x i32> %wide)
          ret i32 %sum
        }";
    let machine = Machine::X86("x86-64-v3");
    assert_eq!(machine.execute(&machine.lower(program, &[])).0, 5 * 3 + 11);
}

#[test]
fn volatile_accesses_keep_their_bytes_and_clear_padding() {
    let body = "%r = load volatile T, ptr %b, align 1 \n store volatile T %r, ptr %out, align 1";
    check_shapes("", body, |layout, _, _, b| [layout.write(&layout.read(b)), vec![UNTOUCHED]].concat());
}

#[test]
fn volatile_and_atomic_accesses_stay_single_and_ordered() {
    let lowered = lower(
        r#"define void @f(ptr addrspace(1) %p, ptr %q) {
             %a = load atomic <8 x i4>, ptr addrspace(1) %p syncscope("singlethread") acquire, align 8
             store atomic volatile <8 x i4> %a, ptr %q seq_cst, align 4
             %b = load volatile <64 x i2>, ptr %q, align 2
             store volatile <64 x i2> %b, ptr %q, align 1, !nontemporal !{i32 1}
             ret void
           }"#,
        &["--strict", "--target", "x86_64-linux-gnu"],
    );
    let accesses: Vec<&str> =
        lowered.lines().filter(|line| line.contains(" load ") || line.contains(" store ")).collect();
    assert_eq!(accesses.len(), 4, "{lowered}");
    assert_contains(
        accesses[0],
        &[r#"load atomic i32, ptr addrspace(1) %p syncscope("singlethread") acquire, align 8"#],
    );
    assert_contains(accesses[1], &["store atomic volatile i32", "seq_cst, align 4"]);
    assert_contains(accesses[2], &["load volatile <2 x i64>, ptr %q, align 2"]);
    assert_contains(accesses[3], &["store volatile <2 x i64>", "align 1, !nontemporal"]);
}

#[test]
fn aggregates_pass_through_memory_phis_selects_and_internal_calls() {
    let prelude = "
        %record.# = type { i8, [2 x T], { i16, M } }

        define internal fastcc %record.# @swap.#(%record.# noundef %old, i1 %really) noinline {
          %first = extractvalue %record.# %old, 1, 0
          %pair = extractvalue %record.# %old, 1
          %second = extractvalue [2 x T] %pair, 1
          %half = insertvalue [2 x T] poison, T %second, 0
          %swapped = insertvalue [2 x T] %half, T %first, 1
          %new = insertvalue %record.# %old, [2 x T] %swapped, 1
          %either = select i1 %really, %record.# %new, %record.# %old
          %frozen = freeze %record.# %either
          ret %record.# %frozen
        }";
    // Swaps on the second and third of three rounds or on the third alone, and so ends swapped if %b starts odd.
    let body = "  %slot = alloca %record.#
                  %byte = load i8, ptr %b
                  %odd = and i8 %byte, 1
                  %with.a = insertvalue %record.# zeroinitializer, T %a, 1, 0
                  %start = insertvalue %record.# %with.a, M %mask, 2, 1
                  br label %loop
                loop:
                  %round = phi i8 [ 0, %entry ], [ %next, %loop ]
                  %record = phi %record.# [ %start, %entry ], [ %changed, %loop ]
                  %really = icmp ugt i8 %round, %odd
                  %changed = call fastcc %record.# @swap.#(%record.# %record, i1 %really)
                  %next = add i8 %round, 1
                  %done = icmp eq i8 %next, 3
                  br i1 %done, label %exit, label %loop
                exit:
                  store %record.# %changed, ptr %slot
                  %second.at = getelementptr inbounds %record.#, ptr %slot, i64 0, i32 1, i64 1
                  %second = load T, ptr %second.at, align 1
                  %reloaded = load %record.#, ptr %slot
                  %on = extractvalue %record.# %reloaded, 2, 1
                  %r = select M %on, T %second, T zeroinitializer
                  store T %r, ptr %out, align 1";
    let lowered = check_shapes(prelude, body, |layout, a, mask, b| {
        layout.write(&a.iter().zip(mask).map(|(a, on)| a * on * (b[0] & 1)).collect::<Vec<_>>())
    });
    assert_contains(&lowered, &["define internal fastcc { i8, i32, i32, i16, i8 } @swap.0("]);
}

#[test]
fn only_signatures_that_no_one_else_sees_change() {
    let lowered = lower(
        "@table = global ptr @taken
         declare i32 @personality(...)
         define internal <32 x i4> @taken(<32 x i4> %x) { ret <32 x i4> %x }
         define <32 x i4> @public(<32 x i4> %x) { ret <32 x i4> %x }
         define internal <32 x i4> @jumps(<32 x i4> %x) {
           %r = musttail call <32 x i4> @public(<32 x i4> %x)
           ret <32 x i4> %r
         }
         define internal <32 x i4> @private(<32 x i4> returned %x, ptr nonnull %p) { ret <32 x i4> %x }
         define void @f(ptr %p, i1 %skip) personality ptr @personality {
         entry:
           %a = load <32 x i4>, ptr %p
           %b = call <32 x i4> @taken(<32 x i4> %a)
           %c = call <32 x i4> @jumps(<32 x i4> %b)
           br i1 %skip, label %join, label %try
         try:
           %d = invoke <32 x i4> @private(<32 x i4> %c, ptr %p) to label %join unwind label %catch
         catch:
           landingpad { ptr, i32 } cleanup
           unreachable
         join:
           %e = phi <32 x i4> [ %c, %entry ], [ %d, %try ]
           store <32 x i4> %e, ptr %p
           ret void
         }",
        &["--strict"],
    );
    let kept = ["<32 x i4> @taken(<32 x i4> %x)", "<32 x i4> @public(<32 x i4> %x)", "<32 x i4> @jumps(<32 x i4> %x)"];
    assert_contains(&lowered, &kept);
    assert_contains(&lowered, &["<2 x i64> @private(<2 x i64> %x, ptr nonnull %p)", "invoke <2 x i64> @private("]);
}

#[test]
fn a_signature_stays_if_its_ends_may_use_different_registers() {
    let changes = |own: &str| {
        let common = r#""target-cpu"="x86-64-v4" "min-legal-vector-width"="0""#;
        let ir = format!(
            "define internal <128 x i4> @inner(<128 x i4> %x) {common} {own} {{ ret <128 x i4> %x }}
             define <128 x i4> @f(<128 x i4> %x) {common} {{
               %r = call <128 x i4> @inner(<128 x i4> %x)
               ret <128 x i4> %r
             }}"
        );
        !lower(&ir, &["--target", "x86_64"]).contains("@inner(<128 x i4> %x)")
    };
    assert!(changes(""));
    for own in [r#""tune-cpu"="znver4""#, r#""prefer-vector-width"="512""#, r#""use-soft-float"="true""#] {
        assert!(!changes(own), "{own}");
    }
}

#[test]
fn a_function_that_deoptimizes_keeps_its_result_type() {
    let ir = r#"define internal <32 x i4> @leaves() {
          %r = call <32 x i4> (...) @llvm.experimental.deoptimize.v32i4() [ "deopt"() ]
          ret <32 x i4> %r
        }
        declare <32 x i4> @llvm.experimental.deoptimize.v32i4(...)
        define <32 x i4> @f() { %r = call <32 x i4> @leaves()  ret <32 x i4> %r }"#;
    assert_contains(&lower(ir, &[]), &["define internal <32 x i4> @leaves()"]);
}

#[test]
fn globals_keep_their_bytes_and_their_alignment() {
    let prelude = "
        @record = global { i8, <3 x i4>, [2 x <5 x i3>], <2 x i1> }
            { i8 9, <3 x i4> <i4 1, i4 2, i4 3>, [2 x <5 x i3>] [<5 x i3> zeroinitializer, <5 x i3> <i3 1, i3 2, i3 3, i3 poison, i3 5>],
              <2 x i1> <i1 1, i1 0> }
        @cast = global <5 x i8> bitcast (<8 x i5> <i5 1, i5 2, i5 3, i5 4, i5 5, i5 6, i5 7, i5 8> to <5 x i8>)
        @inside = global ptr getelementptr ([2 x <5 x i3>], ptr @record, i64 1, i64 1)
        @large = global [100000000 x <2 x i4>] zeroinitializer
        @elsewhere = external global <32 x i4>";
    let body = "%record = load <10 x i8>, ptr @record, align 1 \n store <10 x i8> %record, ptr %out, align 1
                %cast = load <5 x i8>, ptr @cast \n %second = getelementptr i8, ptr %out, i64 10
                store <5 x i8> %cast, ptr %second, align 1
                %inside = load ptr, ptr @inside \n %byte = load i8, ptr %inside
                %third = getelementptr i8, ptr %out, i64 15 \n store i8 %byte, ptr %third";
    let little = [9, 0, 0x21, 0x03, 0, 0, 0xD1, 0x50, 1, 0, 0x41, 0x0C, 0x52, 0xCC, 0x41, 0xD1];
    let big = [9, 0, 0x01, 0x23, 0, 0, 0x14, 0xC5, 2, 0, 0x08, 0x86, 0x42, 0x98, 0xE8, 0x14];
    for (machine, bytes) in BOTH_BYTE_ORDERS.into_iter().zip([little, big]) {
        let kernel = Kernel { body: body.into(), rows: vec![vec![0]], output_size: 16 };
        let lowered = machine.check(prelude, &[], &[kernel], &[vec![bytes.to_vec()]]);
        assert_eq!(narrow_lines(&lowered), [""; 0]);
        let alignment = if machine.is_big_endian() { 8 } else { 16 };
        assert_contains(&lowered, &[&format!("@elsewhere = external global [16 x i8], align {alignment}")]);
    }
}

#[test]
fn constant_expressions_are_folded_or_computed() {
    let body = "store <4 x i4> bitcast (i16 u0x1234 to <4 x i4>), ptr %out
                %second = getelementptr i8, ptr %out, i64 2
                store <2 x i4> <i4 ptrtoint (ptr getelementptr (i8, ptr @aligned, i64 5) to i4), i4 5>, ptr %second
                %third = getelementptr i8, ptr %out, i64 3
                store i8 bitcast (<4 x i2> splat (i2 2) to i8), ptr %third";
    let kernel = Kernel { body: body.into(), rows: vec![vec![0]], output_size: 4 };
    for (machine, bytes) in BOTH_BYTE_ORDERS.into_iter().zip([[0x34, 0x12, 0x55, 0xAA], [0x12, 0x34, 0x55, 0xAA]]) {
        let prelude = "@aligned = global [8 x i8] zeroinitializer, align 16";
        let lowered = machine.check(prelude, &[], std::slice::from_ref(&kernel), &[vec![bytes.to_vec()]]);
        assert_eq!(narrow_lines(&lowered), [""; 0]);
    }
}

#[test]
fn narrow_constants_in_debug_records_become_integers() {
    let lowered = lower(
        r#"define void @f() !dbg !3 {
               #dbg_value(<4 x i4> <i4 1, i4 2, i4 3, i4 4>, !4, !DIExpression(), !DILocation(line: 1, scope: !3))
               #dbg_value(<4 x i4> poison, !4, !DIExpression(), !DILocation(line: 2, scope: !3))
             ret void
           }
           !llvm.dbg.cu = !{!1}
           !llvm.module.flags = !{!0}
           !0 = !{i32 2, !"Debug Info Version", i32 3}
           !1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug)
           !2 = !DIFile(filename: "f.c", directory: "")
           !3 = distinct !DISubprogram(name: "f", type: !DISubroutineType(types: !{}), unit: !1, spFlags: DISPFlagDefinition)
           !4 = !DILocalVariable(name: "v", scope: !3)"#,
        &["--target", "x86_64-linux-gnu"],
    );
    assert_contains(&lowered, &[&format!("#dbg_value(i16 {},", 0x4321), "#dbg_value(i8 poison,"]);
}

#[test]
fn ordinary_masks_and_scalable_vectors_pass_through() {
    let module = "
        define internal <8 x float> @count(<8 x i1> %mask) {
          %ones = uitofp <8 x i1> %mask to <8 x float>
          ret <8 x float> %ones
        }
        define <8 x float> @ordinary(ptr %p, <8 x i32> %a, <8 x i32> %b, i1 %c) {
          %less = icmp slt <8 x i32> %a, %b
          %reversed = call <8 x i1> @llvm.vector.reverse(<8 x i1> %less)
          %loaded = call <8 x i32> @llvm.masked.load(ptr align 4 %p, <8 x i1> %reversed, <8 x i32> %a)
          %sum = call <8 x i32> @llvm.vp.add(<8 x i32> %loaded, <8 x i32> %b, <8 x i1> %less, i32 5)
          %checked = call {<8 x i32>, <8 x i1>} @llvm.sadd.with.overflow(<8 x i32> %sum, <8 x i32> %b)
          %either = select i1 %c, {<8 x i32>, <8 x i1>} %checked, {<8 x i32>, <8 x i1>} zeroinitializer
          %overflows = extractvalue {<8 x i32>, <8 x i1>} %either, 1
          %r = call <8 x float> @count(<8 x i1> %overflows)
          ret <8 x float> %r
        }
        define <vscale x 8 x float> @scalable(ptr %p, <vscale x 8 x i1> %mask) {
          %slot = alloca <vscale x 8 x i4>
          %a = call <vscale x 8 x i4> @llvm.masked.load(ptr align 1 %p, <vscale x 8 x i1> %mask, <vscale x 8 x i4> poison)
          %b = call <vscale x 8 x i4> @llvm.vector.reverse(<vscale x 8 x i4> %a)
          store volatile <vscale x 8 x i4> %b, ptr %slot
          %r = sitofp <vscale x 8 x i4> %b to <vscale x 8 x float>
          ret <vscale x 8 x float> %r
        }";
    let through = |passes| crate::support::succeed(&mut crate::support::opt(passes), module);
    assert_eq!(through("lanepack"), through("verify"));
}

#[test]
fn code_with_no_room_for_a_rewrite_stays_valid() {
    let module = r#"
        declare i32 @__CxxFrameHandler3(...)
        declare void @may_throw()
        declare void @use({<8 x i4>}, i4)
        define void @f(ptr %p) personality ptr @__CxxFrameHandler3 {
        entry:
          %whole = load {<8 x i4>}, ptr %p
          %scalar = load i4, ptr %p
          invoke void @may_throw() to label %again unwind label %dispatch
        again:
          invoke void @may_throw() to label %exit unwind label %dispatch
        dispatch:
          %kept = phi {<8 x i4>} [ %whole, %entry ], [ zeroinitializer, %again ]
          %odd = phi i4 [ %scalar, %entry ], [ 1, %again ]
          %switch = catchswitch within none [label %catch] unwind to caller
        catch:
          %pad = catchpad within %switch [ptr null, i32 64, ptr null]
          call void @use({<8 x i4>} %kept, i4 %odd) ["funclet"(token %pad)]
          catchret from %pad to label %exit
        exit:
          ret void
        unreachable:
          %ring = insertvalue {<8 x i4>} %ring, <8 x i4> %member, 0
          %member = extractvalue {<8 x i4>} %ring, 0
          %own = call <8 x i4> @llvm.vector.reverse(<8 x i4> %own)
          ret void
        }"#;
    let lowered = lower(module, &["--scalars", "--target", "x86_64-pc-windows-msvc"]);
    assert_contains(&lowered, &["%kept = phi { <8 x i4> }", "%odd = phi i4"]);
    assert!(!lowered.contains("load { <8 x i4> }"), "{lowered}");
}

#[test]
fn an_aggregate_of_too_many_members_stays_whole() {
    let copy = |length: u32| {
        let ty = format!("[{length} x <8 x i4>]");
        format!(
            "define void @f(ptr %p, ptr %q) {{ \n %all = load {ty}, ptr %p \n store {ty} %all, ptr %q \n ret void \n }}"
        )
    };
    assert_eq!(narrow_lines(&lower(&copy(1024), &["--strict"])), [""; 0]);
    assert_eq!(narrow_lines(&lower(&copy(1_000_000_000), &[])).len(), 2);
}
