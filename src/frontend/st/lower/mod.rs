//! From a checked program to a transition system in which one step is one scan cycle.

mod assembly;
mod encoding;
mod evaluate;
mod execute;
mod inference;
mod layout;
mod memory;
mod scan;
mod sites;
mod temporal;

use std::rc::Rc;

pub use encoding::constant_text;
pub use layout::reachable;
pub use scan::can_return;

use super::arithmetic::Arithmetic;
use super::tree::{Project, Requirement};
use super::types::Scalar;
use crate::diagnostic::{Diagnostic, Span};
use crate::ir::{Map, Property, System, Term, Var};
use inference::Inference;
use layout::Layout;
use scan::Task;

/// Encodings are improved at most this often. Each improvement may fold a condition, and so allow another.
const MOST_PASSES: usize = 4;

pub struct Settings {
    /// The least and the most, in milliseconds.
    pub cycle_time: (i128, i128),
    pub checks_overflow: bool,
    pub unroll: Option<usize>,
    pub records_visits: bool,
}

pub struct Module {
    pub system: Rc<System>,
    pub properties: Vec<Property>,
    /// For the properties that are implications: the name, the premise and its place.
    pub premises: Vec<(String, Term, Span)>,
    /// The type of each variable that has a name in the source.
    pub types: Map<Var, Scalar>,
    /// The names of the words that are held as one variable for each bit.
    pub words: Map<Term, String>,
    /// False only before the first scan.
    pub started: Var,
}

pub fn lower(
    project: &Project,
    entry: usize,
    requirements: &[Requirement],
    settings: &Settings,
) -> Result<Module, Diagnostic> {
    let layout = Layout::new(project, entry, requirements)?;
    let task = Task { project, entry, requirements, layout: &layout, settings };
    let mut inference = Inference::new(&layout);
    let (mut sorts, mut arithmetic) = (Default::default(), Arithmetic::new(settings.checks_overflow));
    let (mut list_passes, mut word_passes) = (0..MOST_PASSES, 0..MOST_PASSES);
    loop {
        let scan = task.scan(&inference.encodings, &mut sorts, &mut arithmetic);
        if let Some(error) = scan.during.refusal.as_ref().or(scan.after.refusal.as_ref()) {
            return Err(error.clone());
        }
        let is_stale = inference.retract(&scan)
            || (list_passes.next().is_some() && inference.find_lists(&scan))
            || (word_passes.next().is_some() && inference.find_words(&scan, &mut arithmetic.tables));
        if !is_stale {
            return Ok(assembly::assemble(&task, scan, &mut sorts, &mut arithmetic));
        }
    }
}
