//! Picks a command at random among those that may be enabled, by following the structure of a step.

use fastrand::Rng;

use super::valuation::Valuation;
use crate::ir::{Action, Number, Term};
use crate::transform::Machine;

pub(super) enum Menu {
    /// The conjuncts of a guard.
    Command(Vec<Term>),
    OneOf(Term, Vec<Menu>),
    All(Vec<Menu>),
}

impl Menu {
    pub fn of(action: &Action, machine: &Machine) -> Menu {
        let of_each = |parts: &[Action]| parts.iter().map(|part| Menu::of(part, machine)).collect();
        match action {
            Action::Command(command) => {
                let guard = machine.inline(command.guard).conjuncts();
                Menu::Command(guard.into_iter().filter(|condition| !condition.has_next()).collect())
            }
            Action::OneOf { selector, options } => Menu::OneOf(Term::var(*selector), of_each(options)),
            Action::All(parts) => Menu::All(of_each(parts)),
        }
    }

    /// Sets the selectors. False if the state is a dead end; true only says that it may not be one.
    pub fn pick(&self, valuation: &mut Valuation, rng: &mut Rng) -> bool {
        match self {
            Menu::Command(guard) => guard.iter().all(|part| valuation.holds(*part) || valuation.is_open(*part)),
            Menu::All(parts) => parts.iter().all(|part| part.pick(valuation, rng)),
            Menu::OneOf(selector, options) => {
                let mut order: Vec<usize> = (0..options.len()).collect();
                rng.shuffle(&mut order);
                let picked = order.into_iter().find(|at| options[*at].pick(valuation, rng));
                picked.map(|at| valuation.choose(*selector, Number::from(at).into())).is_some()
            }
        }
    }
}
