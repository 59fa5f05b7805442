//! The variables that explain why a trace breaks an invariant: a dynamic slice, walked backwards from the end.

use crate::ir::{Evaluator, Op, Role, Set, System, Term, Trace, Var};

pub fn variables_that_matter(system: &System, trace: &Trace, invariant: Term) -> Set<Var> {
    let mut slice = Slice { system, vars: Set::default() };
    for (position, state) in trace.states.iter().enumerate().rev() {
        let mut evaluator = Evaluator::new(state, trace.states.get(position + 1));
        if position + 1 == trace.states.len() {
            slice.explain(invariant, &mut evaluator, &mut Set::default());
        } else {
            slice.explain_step(&mut evaluator);
        }
    }
    slice.vars
}

struct Slice<'a> {
    system: &'a System,
    vars: Set<Var>,
}

impl Slice<'_> {
    fn explain_step(&mut self, evaluator: &mut Evaluator) {
        let mut fired = self.system.step.commands();
        fired.retain(|(fires, _)| evaluator.holds(*fires) == Ok(true));
        let mut seen = Set::default();
        // A command may read the next value of what another writes, so one pass is not enough.
        loop {
            let size = self.vars.len();
            for (_, command) in &fired {
                let updates: Vec<_> = command.updates.iter().filter(|update| self.vars.contains(&update.var)).collect();
                if !updates.is_empty() {
                    let values = updates.iter().map(|update| update.value.unwrap_or(command.relation));
                    values.chain([command.guard]).for_each(|term| self.explain(term, evaluator, &mut seen));
                }
            }
            if self.vars.len() == size {
                return;
            }
        }
    }

    /// Adds the variables that settle the value of `term`.
    fn explain(&mut self, term: Term, evaluator: &mut Evaluator, seen: &mut Set<Term>) {
        if !seen.insert(term) {
            return;
        }
        if let Op::Var(var) | Op::Next(var) = term.op() {
            self.vars.insert(*var);
            if let Some(Role::Defined(value)) = self.system.role(*var) {
                self.explain(if term.has_next() { value.primed() } else { value }, evaluator, seen);
            }
        }
        evaluator.reasons(term, |_| 0).into_iter().for_each(|reason| self.explain(reason, evaluator, seen));
    }
}
