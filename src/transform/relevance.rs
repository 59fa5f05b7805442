//! The inputs of a run that could have any values, all at once, with no effect on what is asked about.
//!
//! Walking back from the end, each term that must keep its value is traced to leaves that force that value. Every
//! guard, constraint and range of every step is such a term, so changing the other inputs gives a run with the same
//! commands.

use super::Machine;
use crate::ir::{Evaluator, Map, Op, Role, Set, Term, Trace, Var};

/// For each listed state, the inputs that affect neither `formulas` nor the run's being one. The formulas are read in
/// every state if `throughout`, and else in the last.
pub fn irrelevant_inputs(machine: &Machine, trace: &Trace, formulas: &[Term], throughout: bool) -> Vec<Set<Var>> {
    let inputs: Vec<Var> = machine.system.with_role(Role::Input).collect();
    let formulas: Vec<Term> = formulas.iter().map(|formula| machine.inline(*formula)).collect();
    let last = trace.states.len() - 1;
    let mut irrelevant = vec![Set::default(); last + 1];
    let mut costs = Costs { machine, known: Map::default() };
    let mut needed = Set::default();
    for position in (0..=last).rev().filter(|_| !inputs.is_empty()) {
        let state = &trace.states[position];
        // The steps of a stretch and the ends of a loop stay as they are.
        let in_stretch = trace.stretches.iter().any(|stretch| (stretch.start..=stretch.end()).contains(&position));
        if in_stretch || trace.loop_start.is_some_and(|start| position == start || position == last) {
            needed.extend(machine.variables());
        }
        let mut here = Reasons::new(Evaluator::new(state, None), &mut costs, needed);
        let asked = formulas.iter().filter(|_| throughout || position == last);
        asked.chain(&machine.invariant).for_each(|term| here.trace_back(*term));
        if position == 0 {
            machine.init.iter().for_each(|term| here.trace_back(*term));
            for (var, value) in machine.initial_values.iter().rev() {
                if here.current.contains(var) {
                    here.trace_back(*value);
                }
            }
        }
        let mut of_state = here.current;
        needed = Set::default();
        if position > 0 && trace.stretch_ending_at(position).is_none() {
            let mut step = Reasons::new(Evaluator::new(&trace.states[position - 1], Some(state)), &mut costs, needed);
            step.next = of_state;
            machine.step.iter().for_each(|term| step.trace_back(*term));
            for (var, value) in machine.next_values.iter().rev() {
                if step.next.contains(var) {
                    step.trace_back(*value);
                }
            }
            (needed, of_state) = (step.current, step.next);
        }
        irrelevant[position] = inputs.iter().copied().filter(|var| !of_state.contains(var)).collect();
    }
    irrelevant
}

/// How much relying on a term is likely to tie down: nothing, state variables, or inputs.
struct Costs<'a> {
    machine: &'a Machine,
    known: Map<Term, u8>,
}

impl Costs<'_> {
    fn of(&mut self, term: Term) -> u8 {
        if let Some(cost) = self.known.get(&term) {
            return *cost;
        }
        let cost = match term.op() {
            Op::Var(var) | Op::Next(var) => match self.machine.system.role(*var) {
                Some(Role::Input) => 2,
                Some(Role::State) => 1,
                _ => 0,
            },
            _ => term.args().iter().map(|arg| self.of(*arg)).max().unwrap_or(0),
        };
        self.known.insert(term, cost);
        cost
    }
}

/// The variables of one state, or of one step, whose values are relied on.
struct Reasons<'a, 'm> {
    evaluator: Evaluator<'a>,
    costs: &'a mut Costs<'m>,
    traced: Set<Term>,
    current: Set<Var>,
    next: Set<Var>,
}

impl<'a, 'm> Reasons<'a, 'm> {
    fn new(evaluator: Evaluator<'a>, costs: &'a mut Costs<'m>, current: Set<Var>) -> Self {
        Reasons { evaluator, costs, traced: Set::default(), current, next: Set::default() }
    }

    fn trace_back(&mut self, term: Term) {
        if !self.traced.insert(term) {
            return;
        }
        if let Op::Var(var) | Op::Next(var) = term.op() {
            (if term.has_next() { &mut self.next } else { &mut self.current }).insert(*var);
        }
        let reasons = self.evaluator.reasons(term, |arg| (!self.traced.contains(&arg), self.costs.of(arg)));
        reasons.into_iter().for_each(|reason| self.trace_back(reason));
    }
}
