//! Errors and warnings as data. Every layer makes them; only `report` and `lsp` render them.

mod source;

pub use source::{FileId, SourceFile, Sources, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    /// Absent when the cause is not in a file, such as a mistyped name on the command line.
    pub span: Option<Span>,
    /// Remarks on places. One that has the diagnostic's own span stands under that text.
    pub labels: Vec<(Span, String)>,
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn error(span: Span, message: impl Into<String>) -> Self {
        Self { span: Some(span), ..Self::usage(message) }
    }

    pub fn warning(span: Span, message: impl Into<String>) -> Self {
        Self { span: Some(span), ..Self::notice(message) }
    }

    /// An error with no place in a file.
    pub fn usage(message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, message: message.into(), span: None, labels: Vec::new(), help: None }
    }

    /// A warning with no place in a file.
    pub fn notice(message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::usage(message) }
    }

    pub fn declared_twice(name: &str, again: Span, first: Span) -> Self {
        Self::error(again, format!("`{name}` is declared twice")).label(first, "first declared here")
    }

    /// `noun` says what was sought.
    pub fn unknown(noun: &str, name: &str, span: Span) -> Self {
        Self::error(span, format!("unknown {noun} `{name}`"))
    }

    pub fn cannot_set(name: &str) -> Self {
        Self::usage(format!("cannot set `{name}`: the model has no such parameter or constant"))
    }

    pub fn label(mut self, span: Span, remark: impl Into<String>) -> Self {
        self.labels.push((span, remark.into()));
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Adds "did you mean" when one of `known` is close to the name that was `written`.
    pub fn suggest<'a>(self, written: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        /// The names compared, since a distance takes quadratic time.
        const MOST_CANDIDATES: usize = 2000;
        const LONGEST: usize = 100;
        let (written_lower, farthest) = (written.to_lowercase(), written.len().div_ceil(3));
        let closest = known
            .into_iter()
            .filter(|name| *name != written && name.len() <= LONGEST && name.len().abs_diff(written.len()) <= farthest)
            .take(MOST_CANDIDATES)
            .map(|name| (strsim::damerau_levenshtein(&written_lower, &name.to_lowercase()), name))
            .min();
        match closest {
            Some((distance, name)) if distance <= farthest && distance < written.len() => {
                self.help(format!("did you mean `{name}`?"))
            }
            _ => self,
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

pub fn has_errors(diagnostics: &[Diagnostic]) -> bool {
    diagnostics.iter().any(Diagnostic::is_error)
}

/// `1 argument`, `2 arguments`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// What a caught panic said.
pub fn panic_message(payload: &(dyn std::any::Any + Send)) -> String {
    let text = payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str));
    text.unwrap_or("a panic with no message").to_owned()
}
