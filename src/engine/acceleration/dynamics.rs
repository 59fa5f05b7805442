//! A machine's step, or the part of it that a goal depends on, with the slopes of its counters.

use std::rc::Rc;

use super::slopes::{Slopes, slopes};
use crate::engine::Goal;
use crate::engine::cone::Cone;
use crate::ir::{Number, Op, OrderedMap, OrderedSet, Role, Sort, Term, Var};
use crate::transform::Machine;

/// A wait of fewer steps is left to plain unrolling.
const LONG_WAIT: usize = 16;

#[derive(Clone)]
pub struct Dynamics {
    pub machine: Rc<Machine>,
    /// Includes the choices, and no defined variable.
    pub vars: Vec<Var>,
    /// Each behind those that it reads.
    pub functions: OrderedMap<Var, Term>,
    pub step: Vec<Term>,
    pub invariant: Vec<Term>,
    /// The variables that tie a step to the next: the state, and the inputs whose next value is read.
    pub carried: OrderedSet<Var>,
    pub slopes: Slopes,
}

impl Dynamics {
    pub fn whole(machine: &Rc<Machine>) -> Rc<Dynamics> {
        Dynamics::new(machine, machine.variables().collect(), machine.step.clone(), machine.invariant.clone())
    }

    /// It has every run of the whole machine, and perhaps more.
    pub fn cone(goal: &Goal) -> Rc<Dynamics> {
        let Cone { vars, step, invariant } = Cone::of(goal);
        Dynamics::new(&goal.machine, vars, step, invariant)
    }

    /// The same, but a cycle repeats only while the counters outside `vars` stand still.
    pub fn moving_only(&self, vars: &OrderedSet<Var>) -> Rc<Dynamics> {
        let slopes = self.slopes.iter().filter(|(var, _)| vars.contains(*var)).map(|(var, own)| (*var, own.clone()));
        Rc::new(Dynamics { slopes: slopes.collect(), ..self.clone() })
    }

    fn new(machine: &Rc<Machine>, vars: OrderedSet<Var>, step: Vec<Term>, invariant: Vec<Term>) -> Rc<Dynamics> {
        let functions = machine.next_values.iter().filter(|(var, _)| vars.contains(*var));
        let functions: OrderedMap<Var, Term> = functions.map(|(var, function)| (*var, *function)).collect();
        let mut carried: OrderedSet<Var> =
            machine.system.with_role(Role::State).filter(|var| vars.contains(var)).collect();
        carried.extend(Term::next_vars_of(functions.values().chain(&step).copied()));
        let slopes = slopes(machine, &functions, &step);
        let (machine, vars) = (machine.clone(), vars.into_iter().collect());
        Rc::new(Dynamics { machine, vars, functions, step, invariant, carried, slopes })
    }

    /// `Real` if any counter is.
    pub fn counter_sort(&self) -> Sort {
        self.slopes.keys().fold(Sort::Int, |sort, var| sort.join(var.sort()))
    }

    /// Whether some counter may have far to go: a constant is many steps of it, or is symbolic.
    pub fn has_long_waits(&self, property: Term) -> bool {
        let Some(slowest) = self.slopes.values().flatten().map(Number::abs).min() else { return false };
        let far = slowest * Number::from(LONG_WAIT);
        let initial = self.slopes.keys().filter_map(|var| self.machine.initial_values.get(var));
        let terms = self.functions.values().chain(&self.step).chain(&self.invariant).chain(initial);
        let mut found = false;
        Term::walk(terms.chain(&self.machine.init).copied().chain([property]), |term| {
            found |= match term.op() {
                Op::Compare(_, constant) | Op::Sum { constant, .. } => constant.abs() >= far,
                Op::Var(var) => var.is_rigid() && var.sort().is_numeric(),
                _ => term.as_number().is_some_and(|constant| constant.abs() >= far),
            };
            !found
        });
        found
    }
}
