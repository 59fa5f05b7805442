//! Where an unspecified value makes a difference.
//!
//! Such a value is a hidden input. That is right for "on all runs", but "on some run" would pick it in its own favour.

use crate::ir::{Map, Op, Role, System, Term};

/// A state formula that holds at least wherever an unspecified value can affect the state, a step or `formula`.
/// With `reads_next` it is a sharper formula on steps.
pub fn rests_on_unspecified(system: &System, formula: Term, reads_next: bool) -> Term {
    let mut taint = Taint { system, reads_next, known: Map::default() };
    let definitions = system.definitions().map(|(_, value)| value);
    let mut reasons: Vec<Term> =
        definitions.chain(system.constraints.iter().copied()).chain([formula]).map(|term| taint.of(term)).collect();
    for (_, command) in system.init.commands().into_iter().chain(system.step.commands()) {
        let values = command.updates.iter().filter_map(|update| update.value).chain([command.relation]);
        let effects = Term::any(values.map(|value| taint.of(value)));
        reasons.extend([taint.of(command.guard), effects & !surely(!command.guard, reads_next)]);
    }
    Term::any(reasons)
}

/// The formula if what may be read decides it, else `FALSE`.
fn surely(formula: Term, reads_next: bool) -> Term {
    if formula.has_next() && !reads_next || formula.is_temporal() { Term::bool(false) } else { formula }
}

struct Taint<'a> {
    system: &'a System,
    reads_next: bool,
    known: Map<Term, Term>,
}

impl Taint<'_> {
    fn of(&mut self, term: Term) -> Term {
        if let Some(known) = self.known.get(&term) {
            return *known;
        }
        let (args, reads_next) = (term.args(), self.reads_next);
        let surely = |formula| surely(formula, reads_next);
        let inner: Vec<Term> = args.iter().map(|arg| self.of(*arg)).collect();
        let any = Term::any(inner.iter().copied());
        let taint = match term.op() {
            Op::Var(var) | Op::Next(var) => Term::bool(
                self.system.variables.get(var).is_some_and(|own| own.role == Role::Input && own.span.is_none()),
            ),
            _ if any.is_false() => any,
            Op::Ite => inner[0] | (inner[1] & !surely(!args[0])) | (inner[2] & !surely(args[0])),
            op @ (Op::And | Op::Or) => {
                let decides = |(arg, taint): (&Term, &Term)| surely(arg.negated_if(*op == Op::And)) & !*taint;
                any & !Term::any(args.iter().zip(&inner).map(decides))
            }
            _ => any,
        };
        self.known.insert(term, taint);
        taint
    }
}
