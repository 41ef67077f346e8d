//! Runs small IR functions on rows of bytes, many in one process.

use std::{fmt::Write, process::Command};

use crate::support::{lower, program_for, run, scratch, succeed};

/// The body of `void (ptr %in, ptr %out)`, less its `ret`, and the rows to call it on.
#[derive(Clone)]
pub struct Kernel {
    pub body: String,
    pub rows: Vec<Vec<u8>>,
    /// How many bytes `%out` has for each row, at most 80. They start as [`UNTOUCHED`].
    pub output_size: usize,
}

pub const UNTOUCHED: u8 = 0xEE;

/// Where a program runs.
#[derive(Clone, Copy, Debug)]
pub enum Machine {
    /// x86-64 with this CPU's features and no more.
    X86(&'static str),
    /// s390x, under qemu.
    BigEndian,
}

pub const BOTH_BYTE_ORDERS: [Machine; 2] = [Machine::X86("x86-64-v3"), Machine::BigEndian];

impl Machine {
    pub fn is_big_endian(self) -> bool {
        matches!(self, Machine::BigEndian)
    }

    fn triple_and_cpu(self) -> (&'static str, &'static str) {
        match self {
            Machine::X86(cpu) => ("x86_64-linux-gnu", cpu),
            Machine::BigEndian => ("s390x-linux-gnu", "z13"),
        }
    }

    /// Lowers a module for this machine, and checks that nothing stays narrow and that a second run changes nothing.
    pub fn lower(self, ir: &str, flags: &[&str]) -> String {
        let (triple, cpu) = self.triple_and_cpu();
        let flags = [&["--strict", "--target", triple, "--cpu", cpu], flags].concat();
        let once = lower(ir, &flags);
        // The comments list each block's predecessors, in an order that text does not keep.
        let code = |ir: &str| ir.lines().map(|line| line.split(';').next().unwrap().to_owned()).collect::<Vec<_>>();
        let (first, second) = (code(&once), code(&lower(&once, &flags)));
        assert_eq!(first.iter().zip(&second).find(|(one, other)| one != other), None, "a second run changes a line");
        once
    }

    /// Compiles and runs a module that has a `main`, and gives its exit code and what it wrote.
    pub fn execute(self, ir: &str) -> (i32, Vec<u8>) {
        let ((triple, cpu), folder) = (self.triple_and_cpu(), scratch());
        let (object, program) = (folder.path().join("program.o"), folder.path().join("program"));
        let flags = [&format!("-mtriple={triple}"), &format!("-mcpu={cpu}"), "-filetype=obj", "-relocation-model=pic"];
        let start = if self.is_big_endian() { WITHOUT_LIBC } else { "" };
        succeed(Command::new("llc-22").args(flags).arg("-o").arg(&object), format!("{ir}\n{start}"));
        let linker = if self.is_big_endian() { "ld.lld-22" } else { "clang-22" };
        succeed(Command::new(linker).arg(&object).arg("-o").arg(&program), "");
        let output = match self {
            Machine::X86(cpu) => run(&mut program_for(cpu, &program).expect("a CPU that QEMU has"), ""),
            Machine::BigEndian => run(Command::new("qemu-s390x").arg(program), ""),
        };
        (output.status.code().unwrap_or_else(|| panic!("{self:?}: {}", output.status)), output.stdout)
    }

    /// What each kernel of a [`program`] wrote for each of its rows.
    pub fn outputs(self, program: &str, kernels: &[Kernel]) -> Vec<Vec<Vec<u8>>> {
        let (code, written) = self.execute(program);
        assert_eq!((code, written.len()), (0, kernels.iter().map(|it| it.rows.len() * it.output_size).sum()));
        let mut bytes = written.into_iter();
        let mut row = |size| bytes.by_ref().take(size).collect::<Vec<u8>>();
        kernels.iter().map(|kernel| kernel.rows.iter().map(|_| row(kernel.output_size)).collect()).collect()
    }

    /// Lowers and runs kernels, and compares each row's output with the one expected.
    pub fn check(self, prelude: &str, flags: &[&str], kernels: &[Kernel], expected: &[Vec<Vec<u8>>]) -> String {
        let lowered = self.lower(&program(prelude, kernels), flags);
        assert_eq!(kernels.len(), expected.len());
        for ((kernel, actual), expected) in kernels.iter().zip(self.outputs(&lowered, kernels)).zip(expected) {
            assert_eq!(actual.len(), expected.len());
            for ((row, actual), expected) in kernel.rows.iter().zip(&actual).zip(expected) {
                assert!(
                    actual == expected,
                    "{self:?}:\n{}\non {row:02X?}\ngives {actual:02X?}\nnot   {expected:02X?}",
                    kernel.body
                );
            }
        }
        lowered
    }
}

/// Linux's `exit` and `write` on s390x.
const WITHOUT_LIBC: &str = r#"
module asm ".globl _start, write"
module asm "_start: aghi %r15, -160; brasl %r14, main; svc 1"
module asm "write: svc 4; br %r14""#;

/// A module whose `main` calls each kernel on each of its rows, and writes the outputs.
pub fn program(prelude: &str, kernels: &[Kernel]) -> String {
    let (mut module, mut calls) = (format!("{prelude}\n{DRIVER}"), String::new());
    for (index, Kernel { body, rows, output_size }) in kernels.iter().enumerate() {
        // Kernels often share their rows, which are most of the text.
        let data = kernels.iter().position(|other| other.rows == *rows).unwrap();
        let (size, count) = (rows[0].len(), rows.len());
        if data == index {
            let bytes: String = rows.iter().flatten().map(|byte| format!("\\{byte:02X}")).collect();
            writeln!(module, "@rows.{index} = constant [{} x i8] c\"{bytes}\", align 64", size * count).unwrap();
        }
        writeln!(module, "define void @kernel.{index}(ptr %in, ptr %out) {{\nentry:\n{body}\nret void\n}}").unwrap();
        writeln!(
            calls,
            "call void @drive(ptr @kernel.{index}, ptr @rows.{data}, i64 {size}, i64 {count}, i64 {output_size})"
        )
        .unwrap();
    }
    format!("{module}define i32 @main() {{\n{calls}ret i32 0\n}}\n")
}

const DRIVER: &str = "
declare i64 @write(i32, ptr, i64)
@outputs = global [1048576 x i8] zeroinitializer, align 64

define void @drive(ptr %kernel, ptr %rows, i64 %size, i64 %count, i64 %output_size) {
entry:
  br label %loop
loop:
  %row = phi i64 [ 0, %entry ], [ %next, %loop ]
  %offset = mul i64 %row, %size
  %in = getelementptr i8, ptr %rows, i64 %offset
  %start = mul i64 %row, %output_size
  %out = getelementptr i8, ptr @outputs, i64 %start
  call void @llvm.memset.inline(ptr %out, i8 u0xEE, i64 80, i1 false)
  call void %kernel(ptr %in, ptr %out)
  %next = add i64 %row, 1
  %done = icmp eq i64 %next, %count
  br i1 %done, label %exit, label %loop
exit:
  %written = mul i64 %count, %output_size
  call i64 @write(i32 1, ptr @outputs, i64 %written)
  ret void
}
";

/// Seeded rows of random bytes, after one of zeros and one of ones.
pub fn random_rows(count: usize, size: usize) -> Vec<Vec<u8>> {
    use rand::{Rng, SeedableRng};
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(size as u64);
    let rows = (2..count).map(|_| (0..size).map(|_| random.random()).collect());
    [vec![0; size], vec![0xFF; size]].into_iter().chain(rows).collect()
}

/// A vector of sub-byte lanes in memory, bit by bit as the LangRef has it.
#[derive(Clone, Copy)]
pub struct Layout {
    pub lanes: usize,
    pub width: usize,
    pub machine: Machine,
}

impl Layout {
    pub fn size(self) -> usize {
        (self.lanes * self.width).div_ceil(8)
    }

    /// The byte that holds one bit of a lane, and the mask of that bit.
    pub fn locate(self, lane: usize, bit: usize) -> (usize, u8) {
        let big = self.machine.is_big_endian();
        let position = if big { self.lanes - 1 - lane } else { lane } * self.width + bit;
        (if big { self.size() - 1 - position / 8 } else { position / 8 }, 1 << (position % 8))
    }

    pub fn read(self, bytes: &[u8]) -> Vec<u8> {
        let is_set = |(byte, mask): (usize, u8)| u8::from(bytes[byte] & mask != 0);
        (0..self.lanes).map(|lane| (0..self.width).map(|bit| is_set(self.locate(lane, bit)) << bit).sum()).collect()
    }

    /// With zeros for padding.
    pub fn write(self, lanes: &[u8]) -> Vec<u8> {
        let mut bytes = vec![0; self.size()];
        for (lane, bit) in (0..self.lanes).flat_map(|lane| (0..self.width).map(move |bit| (lane, bit))) {
            let (byte, mask) = self.locate(lane, bit);
            bytes[byte] |= mask * (lanes[lane] >> bit & 1);
        }
        bytes
    }
}

impl std::fmt::Display for Layout {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "<{} x i{}>", self.lanes, self.width)
    }
}
