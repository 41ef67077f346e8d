//! Each stage of the kernels in `tests/golden`, as the files beside them have it. They need no tool of LLVM's.
//!
//! `UPDATE_EXPECT=1 cargo test` rewrites the files, so that a change shows in review.

use std::{fs, path::Path};

use inkwell::context::Context;

use super::{Inspection, Options, Stage};
use crate::{
    llvm::{io, machine::Machine},
    rewrite::rewrite,
};

fn dump(kernel: &Path, stage: Stage) -> String {
    let context = Context::create();
    let module = io::parse_for(&context, &fs::read(kernel).unwrap(), "kernel", &Machine::default()).unwrap();
    let inspection = Inspection { dump: Some(stage), check_rules: true };
    let options = Options { inspection, no_unroll: true, ..Options::default() };
    rewrite(&module, |module| super::run(module, options), true).unwrap().1.dump
}

#[test]
fn each_stage_is_as_recorded() {
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden")).unwrap();
    let kernels: Vec<_> =
        files.map(|file| file.unwrap().path()).filter(|path| path.extension() == Some("ll".as_ref())).collect();
    assert!(!kernels.is_empty());
    for kernel in kernels {
        for (stage, extension) in [(Stage::Lanes, "lanes"), (Stage::Plan, "plan"), (Stage::Carriers, "carriers")] {
            expect_test::expect_file![kernel.with_extension(extension)].assert_eq(&dump(&kernel, stage));
        }
    }
}
