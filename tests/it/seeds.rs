//! The seeds of the differential tests. `SALTUS_TEST_SEEDS=a..b` replaces each test's own range.
//!
//! All the seeds run even after a mismatch, so that one find does not end a long hunt.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

const VARIABLE: &str = "SALTUS_TEST_SEEDS";

fn chosen(usual: Range<u64>) -> Range<u64> {
    let Ok(text) = std::env::var(VARIABLE) else { return usual };
    let range = text.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    range.unwrap_or_else(|| panic!("{VARIABLE} must be a range such as 1000..2000"))
}

/// `compare` says whether it used the seed's model, and panics on a mismatch.
#[track_caller]
pub fn for_each_seed(usual: Range<u64>, mut compare: impl FnMut(u64) -> bool) {
    let (mut models, mut failed) = (0, Vec::new());
    for seed in chosen(usual) {
        let used = catch_unwind(AssertUnwindSafe(|| compare(seed))).inspect_err(|_| failed.push(seed));
        models += usize::from(used.unwrap_or(true));
    }
    println!("compared {models} models");
    assert!(failed.is_empty(), "mismatches at the seeds {failed:?}");
}
