//! When the value of a term may depend on a value that is not known, as a formula. It errs only towards dependence.
//!
//! An `Ite` takes after the branch that is chosen, and an `And` or an `Or` is clean once a clean operand settles it.
//! Nothing settles a temporal formula: its operands are read in other states too.

use super::{Action, Map, Op, Role, System, Term, Var};

pub struct Taint<'a> {
    system: &'a System,
    /// When a variable is tainted. For `None`, that is when its definition is, if it has one.
    source: Box<dyn Fn(Var) -> Option<Term> + 'a>,
    known: Map<Term, Term>,
}

impl<'a> Taint<'a> {
    pub fn new(system: &'a System, source: impl Fn(Var) -> Option<Term> + 'a) -> Taint<'a> {
        Taint { system, source: Box::new(source), known: Map::default() }
    }

    pub fn of(&mut self, term: Term) -> Term {
        if let Some(known) = self.known.get(&term) {
            return *known;
        }
        let args = term.args();
        let inner: Vec<Term> = args.iter().map(|arg| self.of(*arg)).collect();
        let any = Term::any(inner.iter().copied());
        let taint = match term.op() {
            Op::Var(var) | Op::Next(var) => {
                let now = match ((self.source)(*var), self.system.role(*var)) {
                    (None, Some(Role::Defined(value))) => self.of(value),
                    (given, _) => Term::any(given),
                };
                if term.has_next() { now.primed() } else { now }
            }
            _ if any.is_false() || term.is_temporal() => any,
            Op::Ite => inner[0] | args[0].ite(inner[1], inner[2]),
            Op::Forall(bound) => !Term::forall(*bound, !any),
            op @ (Op::And | Op::Or) => {
                any & Term::all(args.iter().zip(&inner).map(|(arg, taint)| *taint | arg.negated_if(*op == Op::Or)))
            }
            _ => any,
        };
        self.known.insert(term, taint);
        taint
    }

    /// Of a guard, or of what a command does whose guard holds.
    pub fn of_action(&mut self, action: &Action) -> Term {
        Term::any(action.commands().into_iter().map(|(_, command)| {
            let values = command.updates.iter().filter_map(|update| update.value).chain([command.relation]);
            let effects = Term::any(values.map(|value| self.of(value)));
            self.of(command.guard) | (command.guard & effects)
        }))
    }
}
