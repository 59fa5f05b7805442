//! Results as plain data, in the model's own names, and the forms in which they are shown.

mod csv_file;
mod diagnostics;
mod html;
mod json;
mod junit;
mod outcome;
mod output_file;
mod relevance;
mod sal_dialect;
mod saved_run;
mod script;
mod smtlib;
mod state_diagram;
mod stretch_view;
mod suite;
mod suite_text;
mod table;
mod test_files;
mod text;
mod time_axis;
mod trace_file;
mod trace_view;
mod vcd_file;

pub use diagnostics::{render_briefly, render_diagnostic};
pub use html::render_html;
pub use json::render_json;
pub use junit::render_junit;
pub use outcome::{Kind, Location, Outcome, Verdict};
pub use output_file::write_whole;
pub use relevance::variables_that_matter;
pub use sal_dialect::{render_as_sal, render_sal_steps};
pub use saved_run::{SavedRun, render_saved_run};
pub use script::{NamedScript, Script, ScriptRow};
pub use smtlib::{render_certificate, render_horn, render_vmt};
pub use state_diagram::StateDiagram;
pub use stretch_view::{Change, StretchView};
pub use suite::{At, DecisionView, GoalView, Method, PairView, Status, Suite, TestView, VectorView, excerpt};
pub use suite_text::render_suite;
pub use test_files::{TestFiles, tables_in};
pub use text::{render_outcome, render_state, render_trace};
pub use time_axis::TimeAxis;
pub use trace_file::TraceFormat;
pub use trace_view::{FiredCommand, StepView, TraceView};

use crate::diagnostic::{Diagnostic, Sources};

/// All that a run has to say.
#[derive(Default)]
pub struct Report {
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
    pub results: Vec<Outcome>,
    pub diagrams: Vec<StateDiagram>,
    pub suite: Option<Suite>,
    /// For a job of a list that is meant to cover them: all the model's assertions.
    pub assertions: Vec<String>,
}

/// Whether output may use colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Colour(pub bool);
