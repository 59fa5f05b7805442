//! The result on one assertion, deadlock question or fault. `proved` and `violated` take checked evidence to make.

use serde::{Deserialize, Serialize};

use super::{Suite, TraceView};
use crate::diagnostic::{Sources, Span};
use crate::evidence::Checked;
use crate::ir::{System, Trace};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Assertion,
    Deadlock,
    Fault,
    /// A simulation.
    Run,
    /// The goals of a test suite.
    Coverage,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Proved,
    Bounded,
    Violated,
    Conditional,
    #[default]
    Unknown,
    Vacuous,
    /// A run was carried out, which shows nothing about any other.
    Simulated,
    /// The model cannot repeat a saved run.
    Differs,
    /// Each goal of a test suite is met by a test, or proved unreachable.
    Covered,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: usize,
    pub column: usize,
}

impl Location {
    pub fn of(sources: &Sources, span: Span) -> Location {
        let position = sources.position(span);
        Location {
            file: sources.file(span.file).path.display().to_string(),
            line: position.line,
            column: position.column,
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    pub name: String,
    pub kind: Kind,
    pub verdict: Verdict,
    #[serde(skip_deserializing)]
    pub engine: Option<&'static str>,
    /// The transitions in the counterexample.
    pub steps: Option<usize>,
    pub shortest: Option<bool>,
    pub checked: bool,
    pub k: Option<usize>,
    /// Those that the proof needs or, with `unknown`, those that were proved on the way.
    pub lemmas: Vec<String>,
    pub seconds: f64,
    #[serde(skip_deserializing)]
    pub trace: Option<TraceView>,
    /// No counterexample takes this many steps or fewer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub depth: Option<usize>,
    /// The unproved lemmas that the verdict rests on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub assumed: Vec<String>,
    /// What went wrong, why nothing was decided, or why the verdict is empty.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub advice: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none", skip_deserializing)]
    pub counterexample_to_induction: Option<TraceView>,
    #[serde(flatten)]
    pub location: Option<Location>,
    /// The text at fault.
    #[serde(skip)]
    pub culprit: Option<Span>,
    /// What only some commands add to the JSON.
    #[serde(flatten)]
    pub extra: serde_json::Map<String, serde_json::Value>,
}

impl Outcome {
    /// Nameless until the session settles it.
    fn new(verdict: Verdict) -> Outcome {
        Outcome { verdict, ..Outcome::default() }
    }

    pub fn proved<Evidence>(_: &Checked<Evidence>) -> Outcome {
        Outcome { checked: true, ..Outcome::new(Verdict::Proved) }
    }

    /// A verdict of a BDD fixpoint that has no trace and no recheck.
    pub fn unchecked(holds: bool) -> Outcome {
        Outcome::new(if holds { Verdict::Proved } else { Verdict::Violated })
    }

    pub fn violated(sources: &Sources, system: &System, trace: &Checked<Trace>, shortest: bool) -> Outcome {
        Outcome {
            steps: Some(trace.steps()),
            shortest: Some(shortest),
            checked: true,
            trace: Some(TraceView::new(sources, system, trace)),
            ..Outcome::new(Verdict::Violated)
        }
    }

    pub fn of_run(differs: bool, steps: usize, trace: Option<TraceView>) -> Outcome {
        let verdict = if differs { Verdict::Differs } else { Verdict::Simulated };
        Outcome { steps: Some(steps), trace, ..Outcome::new(verdict) }
    }

    pub fn of_suite(suite: &Suite) -> Outcome {
        let verdict = if suite.count("unknown") == 0 { Verdict::Covered } else { Verdict::Unknown };
        Outcome { checked: true, notes: super::suite_text::tally(suite), ..Outcome::new(verdict) }
    }

    pub fn bounded(depth: Option<usize>) -> Outcome {
        Outcome { depth, ..Outcome::new(Verdict::Bounded) }
    }

    pub fn unknown(reason: impl Into<String>) -> Outcome {
        Outcome { reason: Some(reason.into()), ..Outcome::new(Verdict::Unknown) }
    }

    pub fn vacuous(reason: impl Into<String>) -> Outcome {
        Outcome { reason: Some(reason.into()), ..Outcome::new(Verdict::Vacuous) }
    }

    pub fn by(self, engine: &'static str) -> Outcome {
        Outcome { engine: Some(engine), ..self }
    }

    pub fn advising(self, advice: impl Into<String>) -> Outcome {
        Outcome { advice: Some(advice.into()), ..self }
    }

    /// A proof that rests on unproved lemmas is only conditional.
    pub fn assuming(self, assumed: Vec<String>) -> Outcome {
        if self.verdict == Verdict::Proved && !assumed.is_empty() {
            Outcome { verdict: Verdict::Conditional, assumed, ..self }
        } else {
            self
        }
    }
}
