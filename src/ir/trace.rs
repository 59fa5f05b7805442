//! Runs of a system, as engines propose them.

use super::{Map, Value, Var};

/// A value for every variable of a system. The choices are those of the step that leaves the state,
/// and in the first state also those of the initialisation.
pub type State = Map<Var, Value>;

#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Trace {
    /// Never empty.
    pub states: Vec<State>,
    /// For a lasso: the last state equals this earlier one, and the run repeats the steps between them for ever.
    pub loop_start: Option<usize>,
}

impl Trace {
    pub fn steps(&self) -> usize {
        self.states.len() - 1
    }
}
