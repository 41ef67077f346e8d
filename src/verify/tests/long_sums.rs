//! Sums add words in narrow fields until those would overflow, which takes more lanes than a circuit can hold.

use super::target;
use crate::{
    lane::ones,
    recipe::{Catalog, Job, Task},
    verify::{
        Subject,
        claim::{Claim, Value},
        tasks, trial, types,
    },
};

#[test]
fn sums_of_thousands_of_extreme_lanes_do_not_overflow() {
    for catalog in ["x86-64-v2", "neoverse-n1", "nvptx64"].map(|cpu| Catalog::new(target(cpu))) {
        let short = [1, 4, 8].into_iter().flat_map(|width| [Subject::Sum, Subject::Dot].map(|sum| (sum, width)));
        let short = short.flat_map(|(sum, width)| tasks::tasks(sum, width, catalog.target));
        let short = short.filter(|task| matches!(task.job, Job::Sum(_)));
        for task in short.filter(|task| task.shape().lanes <= 3 && task.form.layout.stride <= 16) {
            let long = task.with_lanes(4500);
            let task = Task::new(catalog.target, long.job, &long.operands, long.result, long.form);
            for candidate in catalog.candidates(&task) {
                let claim = Claim::of(&catalog, &task, &candidate);
                assert_eq!(types::first_ill_typed(&claim), None, "{candidate:?} for {task:?}");
                // The greatest unsigned lane, the least signed one and the greatest.
                for extreme in [ones, |width| 1_u64 << (width - 1), |width| ones(width - 1)] {
                    let splat = |&value: &Value| trial::pack(value, &[extreme(value.shape.width); 4500], || 0xFF);
                    let operands: Vec<_> = claim.operands.iter().map(splat).collect();
                    assert_eq!(trial::judge(&claim, &operands), Ok(()), "{candidate:?} for {task:?}");
                }
            }
        }
    }
}
