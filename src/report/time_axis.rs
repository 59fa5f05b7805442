//! The model's own time, where it has one. It only places the steps in a diagram, so it need not be exact.
//!
//! A language may say how long a step takes. Otherwise the clock is a state variable that starts at zero, never falls
//! and stays behind all others that do the same, as the time of a timeout automaton stays behind its timeouts.

use serde::{Deserialize, Serialize};

use super::trace_view::approximate;
use crate::ir::{Evaluator, Leaf, Number, Role, Shape, Sort, System, Term, Trace};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TimeAxis {
    pub name: String,
    /// For each listed state.
    pub times: Vec<f64>,
}

impl TimeAxis {
    pub(super) fn find(system: &System, trace: &Trace, leaves: &[Leaf]) -> Option<TimeAxis> {
        let (name, times) = match system.elapsed {
            Some(elapsed) => ("time in ms".into(), summed(trace, readings(trace, elapsed)?)),
            None => {
                let clocks = leaves.iter().filter_map(|leaf| Some((leaf.name.clone(), clock(system, trace, leaf)?)));
                clocks.min_by_key(|(_, times)| times.iter().fold(Number::ZERO, |sum, time| sum + time))?
            }
        };
        let times = times.iter().map(|time| approximate(&time.to_string())).collect::<Option<_>>()?;
        Some(TimeAxis { name, times })
    }
}

fn readings(trace: &Trace, term: Term) -> Option<Vec<Number>> {
    trace.states.iter().map(|state| Evaluator::new(state, None).number(term).ok()).collect()
}

/// `elapsed` holds, for each listed state, the time since the state before it.
fn summed(trace: &Trace, elapsed: Vec<Number>) -> Vec<Number> {
    let mut times = vec![Number::ZERO];
    for position in 1..elapsed.len() {
        times.push(match trace.stretch_ending_at(position) {
            Some(stretch) => {
                let round = elapsed[stretch.start..position].iter().fold(Number::ZERO, |sum, time| sum + time);
                &times[stretch.start] + round * Number::from(stretch.rounds) - &elapsed[stretch.start]
                    + &elapsed[position]
            }
            None => &times[position - 1] + &elapsed[position],
        });
    }
    times
}

fn clock(system: &System, trace: &Trace, leaf: &Leaf) -> Option<Vec<Number>> {
    let Shape::Scalar(term) = leaf.shape else { return None };
    let var = term.as_var().filter(|var| system.variables.get(var).is_some_and(|known| known.role == Role::State))?;
    let is_unbounded = var.sort() == Sort::Int && var.range().high.is_none();
    let times = readings(trace, *(var.sort() == Sort::Real || is_unbounded).then_some(term)?)?;
    // An integer that is computed from itself is more likely to count something else.
    let counts = || {
        let updates = system.step.commands().into_iter().flat_map(|(_, command)| &command.updates);
        updates
            .filter(|update| update.var == var)
            .filter_map(|update| update.value)
            .any(|value| value.current_vars().contains(&var))
    };
    let runs = times[0].is_zero() && times.is_sorted() && times.last().is_some_and(Number::is_positive);
    (runs && !(is_unbounded && counts())).then_some(times)
}
