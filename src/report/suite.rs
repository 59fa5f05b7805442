//! A test suite with its goals, as plain data. Its fields are those of the JSON.

use serde::Serialize;

use super::{Location, TestFiles, TraceView};
use crate::diagnostic::{Sources, Span};

/// Source text in the name of a goal is cut to this many characters.
const LONGEST_EXCERPT: usize = 60;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Suite {
    pub criterion: Option<&'static str>,
    pub tests: Vec<TestView>,
    pub goals: Vec<GoalView>,
    pub decisions: Vec<DecisionView>,
    /// How many goals the user's own tests cover, if there are any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub covered_before: Option<usize>,
    /// Whether some test runs each, whatever the criterion.
    #[serde(skip)]
    pub statements: Vec<(Span, bool)>,
    #[serde(skip)]
    pub files: Option<TestFiles>,
}

#[derive(Clone, Debug, Serialize)]
pub struct TestView {
    pub name: String,
    pub steps: usize,
    /// It is one of the user's own, and has no table here.
    pub given: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fault: Option<String>,
    #[serde(flatten)]
    pub table: Option<TraceView>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Extent {
    #[serde(flatten)]
    pub start: Location,
    pub end_line: usize,
    pub end_column: usize,
    #[serde(skip)]
    pub span: Span,
}

#[derive(Clone, Debug, Serialize)]
pub struct GoalView {
    pub name: String,
    pub kind: &'static str,
    #[serde(flatten)]
    pub status: Status,
    #[serde(flatten)]
    pub extent: Extent,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "status", rename_all = "lowercase")]
pub enum Status {
    Covered {
        /// For a condition, the later half of its pair.
        #[serde(flatten)]
        at: At,
        #[serde(flatten)]
        pair: Option<PairView>,
    },
    Unreachable {
        dead_code: Option<Extent>,
    },
    Unknown {
        reason: String,
    },
}

#[derive(Clone, Debug, Serialize)]
pub struct At {
    pub test: String,
    pub step: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct PairView {
    #[serde(flatten)]
    pub method: Method,
    /// Where the condition is true, and where it is false.
    pub pair: [At; 2],
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(tag = "method", rename_all = "kebab-case")]
pub enum Method {
    UniqueCause,
    /// Unless it is `coupled`, a unique-cause pair may exist that was not found.
    Masking {
        coupled: bool,
    },
}

#[derive(Clone, Debug, Serialize)]
pub struct DecisionView {
    pub text: String,
    #[serde(flatten)]
    pub extent: Extent,
    pub conditions: Vec<String>,
    /// The position in the goals of its first condition. The others follow.
    pub first_goal: usize,
    pub vectors: Vec<VectorView>,
}

#[derive(Clone, Debug, Serialize)]
pub struct VectorView {
    /// `None` for a condition that is skipped.
    pub values: Vec<Option<bool>>,
    pub outcome: bool,
    #[serde(flatten)]
    pub at: At,
    /// The positions of the conditions whose pairs it belongs to.
    pub shows: Vec<usize>,
}

fn on_one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn excerpt(sources: &Sources, span: Span) -> String {
    let text = sources.snippet(span);
    let start = on_one_line(&text[..text.floor_char_boundary(20 * LONGEST_EXCERPT)]);
    match start.char_indices().nth(LONGEST_EXCERPT) {
        Some((end, _)) => format!("{} ...", start[..end].rsplit_once(' ').map_or(&start[..end], |(words, _)| words)),
        None => start,
    }
}

impl Extent {
    fn of(sources: &Sources, span: Span) -> Extent {
        let end = sources.position(Span::new(span.file, span.range().end..span.range().end));
        Extent { start: Location::of(sources, span), end_line: end.line, end_column: end.column, span }
    }
}

impl GoalView {
    pub fn new(sources: &Sources, span: Span, kind: &'static str, name: String, status: Status) -> GoalView {
        GoalView { name, kind, status, extent: Extent::of(sources, span) }
    }
}

impl DecisionView {
    pub fn new(
        sources: &Sources,
        (span, conditions): (Span, &[Span]),
        first_goal: usize,
        vectors: Vec<VectorView>,
    ) -> Self {
        let text = |span: &Span| on_one_line(sources.snippet(*span));
        let (extent, conditions) = (Extent::of(sources, span), conditions.iter().map(text).collect());
        DecisionView { text: text(&span), extent, conditions, first_goal, vectors }
    }
}

impl Status {
    pub fn unreachable(sources: &Sources, dead_code: Option<Span>) -> Status {
        Status::Unreachable { dead_code: dead_code.map(|span| Extent::of(sources, span)) }
    }

    pub fn word(&self) -> &'static str {
        match self {
            Status::Covered { .. } => "covered",
            Status::Unreachable { .. } => "unreachable",
            Status::Unknown { .. } => "unknown",
        }
    }

    /// What follows the word.
    pub fn details(&self) -> String {
        match self {
            Status::Covered { at, pair: None } => format!(" by {at}"),
            Status::Covered { pair: Some(PairView { method, pair: [first, second] }), .. } => {
                format!(" by {first} and {second} ({})", method.words())
            }
            Status::Unreachable { dead_code: None } => " (proved)".into(),
            Status::Unreachable { dead_code: Some(Extent { start, end_line, end_column, .. }) } => {
                format!(" (proved; dead code from {}:{} to {end_line}:{end_column})", start.line, start.column)
            }
            Status::Unknown { reason } => format!(" ({reason})"),
        }
    }
}

impl Method {
    pub fn words(self) -> &'static str {
        match self {
            Method::UniqueCause => "unique cause",
            Method::Masking { coupled: true } => "masking, as it is coupled",
            Method::Masking { coupled: false } => "masking; no unique-cause pair was found",
        }
    }
}

impl std::fmt::Display for At {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} at step {}", self.test, self.step)
    }
}

impl Suite {
    pub fn count(&self, status: &str) -> usize {
        self.goals.iter().filter(|goal| goal.status.word() == status).count()
    }

    pub fn new_tests(&self) -> impl Iterator<Item = (&TestView, &TraceView)> {
        self.tests.iter().filter_map(|test| Some((test, test.table.as_ref()?)))
    }
}
