//! What the layers above know of a checked source program, whatever its language.

use std::rc::Rc;

use super::watch;
use crate::diagnostic::{Diagnostic, FileId, Sources, Span};
use crate::ir::{Assertion, Shape, System, Term};

/// What the command line says about how to read a program.
#[derive(Clone, Debug, Default)]
pub struct LoadOptions {
    /// `--set NAME=VALUE`, with the value in the program's language.
    pub settings: Vec<(String, String)>,
    pub plc: PlcOptions,
    /// Systems list their visits, for test coverage.
    pub records_visits: bool,
}

/// The comments are the text of `--help`.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Structured Text")]
pub struct PlcOptions {
    /// The program, block or function that each scan cycle calls [default: the one that no other uses]
    #[arg(long, global = true, value_name = "BLOCK")]
    pub entry: Option<String>,
    /// A property that must hold at the end of each scan cycle; may be repeated
    #[arg(long = "assert", global = true, value_name = "EXPR", allow_hyphen_values = true)]
    pub assertions: Vec<String>,
    /// The time from one scan to the next, as in 10ms or 5ms..20ms [default: any, from 1 ms]
    #[arg(long, global = true, value_name = "TIME")]
    pub cycle_time: Option<String>,
    /// Report signed arithmetic that overflows as a fault
    #[arg(long = "check-overflow", global = true)]
    pub checks_overflow: bool,
    /// The rounds that are modelled of a loop of unknown length [default: 64, or more for a longer array]
    #[arg(long, global = true, value_name = "N")]
    pub unroll: Option<usize>,
}

/// A discovered lemma, for `--emit-lemmas`.
pub struct WrittenLemma {
    /// The assertion that needs it. It is about the same module.
    pub target: String,
    pub name: String,
    /// As `Program::write` gives it.
    pub formula: String,
}

pub type Lowered<T> = Result<T, Vec<Diagnostic>>;

/// A program with no errors. A `target` is a name as the user writes it, such as `mutex` or `bakery{5,15}!mutex`.
/// Lowering takes `sources` because a target may name further files, and is itself text that errors point into.
pub trait Program {
    /// The names of the assertions that can be checked, in the order of the source.
    fn assertions(&self) -> Vec<String>;

    /// Another assertion's `name` as a target in the same instance as the given one: `bakery{5,15}!aux` for `aux`.
    fn sibling(&self, _target: &str, name: &str) -> String {
        name.to_owned()
    }

    fn assertion(&mut self, sources: &mut Sources, target: &str) -> Lowered<Assertion>;

    /// With no target: the module that the assertions are about, or else the last one.
    fn module(&mut self, sources: &mut Sources, target: Option<&str>) -> Lowered<Rc<System>>;

    /// An expression that reads one state of a system that this program has lowered.
    fn expression(&mut self, sources: &mut Sources, system: &System, text: &str) -> Lowered<Shape> {
        watch::expression(sources, system, text, super::operator::Binary::exactly)
    }

    /// Whether the language says which module runs, so that no assertion is needed to name it.
    fn has_entry(&self) -> bool {
        true
    }

    /// The step of the first state whose inputs are free.
    fn first_input_step(&self) -> usize {
        0
    }

    /// The state formula `A` of a lowered assertion that the source writes as `G(A => B)`.
    fn premise(&mut self, target: &str) -> Option<(Term, Span)>;

    /// A formula over the variables of `system`, in the program's language.
    fn show(&self, system: &System, formula: Term) -> String;

    /// Likewise, and with the same meaning in unreachable states too, even if it then reads less well.
    /// `None` if it speaks only of what comes before the first input step.
    fn write(&self, system: &System, formula: Term) -> Option<String> {
        Some(self.show(system, formula))
    }

    /// Whether a text from `write` is in the language, and not just a description for people.
    fn can_state(&self, _system: &System, _text: &str) -> bool {
        true
    }

    /// The file that `with_lemmas` rewrites, unless that is the first.
    fn main_file(&self) -> Option<FileId> {
        None
    }

    /// The text of the main file with the lemmas added as invariants.
    fn with_lemmas(&self, sources: &Sources, lemmas: &[WrittenLemma]) -> String;
}

impl PlcOptions {
    /// The options that a copy of the program needs too. The `--assert` requirements are written into the copy.
    pub fn as_arguments(&self) -> impl Iterator<Item = String> {
        let entry = self.entry.iter().map(|entry| format!("--entry={entry}"));
        let cycle_time = self.cycle_time.iter().map(|time| format!("--cycle-time={time}"));
        let unroll = self.unroll.iter().map(|limit| format!("--unroll={limit}"));
        entry.chain(cycle_time).chain(unroll).chain(self.checks_overflow.then(|| "--check-overflow".into()))
    }
}
