//! The Lustre front end, through the command line.

mod differential;
mod errors;
mod generate;
mod interpret;
mod meaning;
mod syntax;

use crate::support::{Folder, Run};

/// Saves `text` as `m.lus` and runs `saltus ARGS[0] m.lus ARGS[1..] --json`.
fn run(text: &str, args: &[&str]) -> Run {
    Folder::with("m.lus", text).run(&[&args[..1], &["m.lus"], &args[1..], &["--json"]].concat())
}
