//! The part of a machine that can influence a goal.
//!
//! It over-approximates: a constraint outside the cone can still block a step. So it may guide a proof, but a
//! counterexample must run on the whole machine.

use super::Goal;
use crate::ir::{Op, OrderedSet, Set, Sort, Term, Value, Var};
use crate::transform::Machine;

const MOST_CONTROL_VALUES: usize = 12;

pub struct Cone {
    /// Nearest to the goal first. Includes choices.
    pub vars: OrderedSet<Var>,
    pub invariant: Vec<Term>,
    pub step: Vec<Term>,
}

impl Cone {
    pub fn of(goal: &Goal) -> Cone {
        let machine = &*goal.machine;
        let mut cone = Cone { vars: OrderedSet::default(), invariant: Vec::new(), step: Vec::new() };
        let mut invariant: Vec<_> = machine.invariant.iter().map(|term| (*term, term.current_vars())).collect();
        let mut step: Vec<_> = machine.step.iter().map(|term| (*term, restricted_by(machine, *term))).collect();
        let mut seen = Set::default();
        let mut pending = vec![goal.invariant];
        while !pending.is_empty() {
            let known = cone.vars.len();
            Term::walk(pending.drain(..), |term| {
                if let Op::Var(var) | Op::Next(var) = term.op()
                    && machine.system.variables.contains_key(var)
                {
                    cone.vars.insert(*var);
                }
                seen.insert(term)
            });
            pending.extend(cone.vars[known..].iter().filter_map(|var| machine.next_values.get(var)));
            for (outside, inside) in [(&mut invariant, &mut cone.invariant), (&mut step, &mut cone.step)] {
                let touched = outside.extract_if(.., |(_, vars)| vars.is_empty() || !vars.is_disjoint(&cone.vars));
                let touched: Vec<Term> = touched.map(|(constraint, _)| constraint).collect();
                inside.extend(&touched);
                pending.extend(touched);
            }
        }
        cone
    }

    /// The variables that are part of a state, rigid ones included.
    pub fn state_vars(&self, machine: &Machine) -> impl Iterator<Item = Var> {
        self.vars.iter().copied().filter(|var| !machine.system.is_choice(*var))
    }

    /// The next value of each variable that has a function for it.
    pub fn updates(&self, machine: &Machine) -> impl Iterator<Item = (Var, Term)> {
        self.vars.iter().filter_map(|var| Some((*var, *machine.next_values.get(var)?)))
    }
}

/// Whether the variable has so few values that each is a place in the model's control flow.
pub fn is_control(var: Var) -> bool {
    matches!(var.sort(), Sort::Enum(_)) || var.values(MOST_CONTROL_VALUES).is_some()
}

/// None unless it is control.
pub fn control_values(var: Var) -> Vec<Value> {
    is_control(var).then(|| var.values(usize::MAX)).flatten().unwrap_or_default()
}

/// The values that a step is free to pick, and that this constraint has a say in.
fn restricted_by(machine: &Machine, constraint: Term) -> OrderedSet<Var> {
    let choices = constraint.current_vars().into_iter().filter(|var| machine.system.is_choice(*var));
    choices.chain(constraint.next_vars().into_iter().filter(|var| !machine.next_values.contains_key(var))).collect()
}
