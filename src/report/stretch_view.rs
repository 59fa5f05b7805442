//! What a stretch of a trace does to the signals.

use serde::{Deserialize, Serialize};

/// A cycle of `period` steps, often one, that is taken again and again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StretchView {
    /// In all rounds together.
    pub steps: usize,
    pub period: usize,
    /// The signals that differ from round to round.
    pub changes: Vec<Change>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Change {
    pub signal: String,
    pub from: String,
    pub to: String,
    /// What each round adds, if the signal is a number that moves evenly.
    pub by: Option<String>,
}

impl StretchView {
    /// Such as "2,999,998 steps: `count` rises from 1 to 2,999,999".
    pub fn sentence(&self) -> String {
        let mut sentence = format!("{} steps", grouped(&self.steps.to_string()));
        if self.period > 1 {
            let rounds = grouped(&(self.steps / self.period).to_string());
            sentence += &format!(", in {rounds} rounds of the last {} listed", self.period);
        }
        let changes: Vec<String> = self.changes.iter().map(Change::phrase).collect();
        if changes.is_empty() { sentence } else { format!("{sentence}: {}", changes.join(", ")) }
    }
}

impl Change {
    fn phrase(&self) -> String {
        let verb = self.by.as_ref().map_or("goes", |by| if by.starts_with('-') { "falls" } else { "rises" });
        format!("`{}` {verb} from {} to {}", self.signal, grouped(&self.from), grouped(&self.to))
    }
}

/// An integer with commas between its thousands. Any other text stays as it is.
fn grouped(text: &str) -> String {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let mut grouped = text.to_owned();
    if digits.bytes().all(|byte| byte.is_ascii_digit()) {
        (3..digits.len()).step_by(3).for_each(|behind| grouped.insert(text.len() - behind, ','));
    }
    grouped
}
