//! scripts/stress, scripts/bench-scaling, and inputs that are deep or long.

use std::{os::unix::fs::PermissionsExt, process::Command};

use crate::{
    kernel::{BOTH_BYTE_ORDERS, Kernel, Layout, random_rows},
    support::{assert_contains, narrow_lines, project, run, scratch, succeed},
};

#[test]
fn random_modules_lower_to_valid_ir_that_a_second_run_leaves_alone() {
    let mut stress = Command::new(project("scripts/stress"));
    assert_eq!(
        succeed(stress.arg("56").env("LANEPACK", env!("CARGO_BIN_EXE_lanepack")), ""),
        "56 of 56 seeds passed\n"
    );
}

#[test]
fn a_pass_that_never_settles_is_reported_with_its_seed() {
    let folder = scratch();
    let restless = folder.path().join("restless");
    // It is called as `lower IN -S -o OUT`, and adds a global each time.
    succeed(Command::new("tee").arg(&restless), "#!/bin/sh\n{ cat \"$2\"; echo \"@g$$ = global i8 0\"; } >\"$5\"\n");
    std::fs::set_permissions(&restless, std::fs::Permissions::from_mode(0o755)).unwrap();
    let output = run(Command::new(project("scripts/stress")).args(["1", "7"]).env("LANEPACK", restless), "");
    assert_eq!(output.status.code(), Some(1));
    assert_contains(&String::from_utf8_lossy(&output.stdout), &["-seed=7", "the second run changed", "0 of 1 seeds"]);
}

#[test]
fn the_scaling_benchmark_lowers_each_of_its_inputs() {
    let mut bench = Command::new(project("scripts/bench-scaling"));
    bench.args([
        "--instructions",
        "100",
        "--lanes",
        "640",
        "--runs",
        "1",
        "--lanepack",
        env!("CARGO_BIN_EXE_lanepack"),
    ]);
    let tables = succeed(&mut bench, "");
    assert!(tables.lines().filter(|line| line.contains(" MB |")).count() > 30, "{tables}");
}

#[test]
fn a_long_chain_in_deeply_nested_loops_needs_little_stack() {
    const DEPTH: usize = 10_000;
    let head =
        |depth: usize| format!("h{depth}: \n %v{0} = add <32 x i4> %v{depth}, %v0 \n br label %h{0} \n", depth + 1);
    let tail = |depth: usize| format!("t{}: \n br i1 %again, label %h{depth}, label %t{depth} \n", depth + 1);
    let (heads, tails): (String, String) = ((0..DEPTH).map(head).collect(), (0..DEPTH).rev().map(tail).collect());
    let module = format!(
        "define void @f(ptr %p, i1 %again) {{ \n %v0 = load <32 x i4>, ptr %p \n br label %h0 \n {heads}
         h{DEPTH}: \n store <32 x i4> %v{DEPTH}, ptr %p \n br label %t{DEPTH} \n {tails} t0: \n ret void \n }}"
    );
    let mut lower = Command::new("sh");
    lower.args(["-c", r#"ulimit -s 256 && exec "$0" lower - -S --strict"#, env!("CARGO_BIN_EXE_lanepack")]);
    assert_eq!(narrow_lines(&succeed(&mut lower, module)), [""; 0]);
}

/// An insert takes over the words of a vector that nothing else uses, and an extract looks at only some words.
#[test]
fn a_vector_of_many_words_is_reversed_lane_by_lane() {
    for (machine, (lanes, width)) in BOTH_BYTE_ORDERS.into_iter().flat_map(|one| [(one, (150, 4)), (one, (100, 3))]) {
        let (layout, middle) = (Layout { lanes, width, machine }, lanes / 2);
        let step = |lane: usize| {
            format!(
                "%x{lane} = extractelement {layout} %v0, i32 {} \n
                 %v{} = insertelement {layout} %v{lane}, i{width} %x{lane}, i32 {lane} \n",
                lanes - 1 - lane,
                lane + 1
            )
        };
        let body = format!(
            "%v0 = load {layout}, ptr %in, align 1 \n {}
             %r = xor {layout} %v{lanes}, %v{middle} \n store {layout} %r, ptr %out, align 1",
            (0..lanes).map(step).collect::<String>()
        );
        let expect = |row: &Vec<u8>| {
            let old = layout.read(row);
            let lane = |lane: usize| if lane < middle { 0 } else { old[lane] ^ old[lanes - 1 - lane] };
            layout.write(&(0..lanes).map(lane).collect::<Vec<_>>())
        };
        let rows = random_rows(4, 80);
        let expected = rows.iter().map(expect).collect();
        machine.check("", &[], &[Kernel { body, rows, output_size: layout.size() }], &[expected]);
    }
}
