//! When a value does not depend on what a tester cannot set: a hidden input, or hidden state with no initial value.
//!
//! Each state variable that such a value can flow into gets a Boolean that says whether it has stayed clear of them. An
//! `Ite` takes after the branch that is chosen, and an `And` or an `Or` is certain once a certain operand settles it.

use crate::ir::{Action, Command, Map, Op, OrderedMap, Role, Set, Sort, State, System, Term, Update, Var};

pub struct Certainty<'a> {
    system: &'a System,
    /// Never certain.
    sources: Set<Var>,
    /// For a state variable, whether it is certain.
    shadows: OrderedMap<Var, Var>,
    known: Map<Term, Term>,
}

impl<'a> Certainty<'a> {
    /// With the observer that keeps the shadows, and allows only steps that are certain to be possible.
    /// `None` if all is certain.
    pub fn new(system: &'a System) -> Option<(Certainty<'a>, System)> {
        let (sources, unset) = system.hidden_unknowns();
        if sources.is_empty() && unset.is_empty() {
            return None;
        }
        let shadows = system.with_role(Role::State).map(|var| (var, Var::new("\"is certain\"", Sort::Bool))).collect();
        let mut certainty =
            Certainty { system, sources: sources.into_iter().collect(), shadows, known: Map::default() };
        let (mut observer, starts, steps) = (System::default(), system.init.writers(), system.step.writers());
        let [mut init, mut step] = [Vec::new(), Vec::new()];
        for (var, shadow) in certainty.shadows.clone() {
            observer.declare(shadow, Role::State, None);
            init.push((shadow, Some(certainty.written(starts.get(&var), Term::bool(!unset.contains(&var))))));
            step.push((shadow, Some(certainty.written(steps.get(&var), Term::var(shadow)))));
        }
        let is_possible = certainty.of(Term::all(system.step.conditions()));
        observer.init = Action::Command(Command::assigning(init, Term::bool(true)));
        observer.step = Action::Command(Command::assigning(step, is_possible));
        Some((certainty, observer))
    }

    /// Gives the shadows their values.
    pub fn annotate(&self, state: &mut State, is_certain: impl Fn(Var) -> bool) {
        state.extend(self.shadows.iter().map(|(var, shadow)| (*shadow, is_certain(*var).into())));
    }

    fn written(&mut self, updates: Option<&Vec<(Term, &Update)>>, otherwise: Term) -> Term {
        updates.into_iter().flatten().fold(otherwise, |rest, (fires, update)| {
            fires.ite(update.value.map_or(Term::bool(true), |value| self.of(value)), rest)
        })
    }

    pub fn of(&mut self, term: Term) -> Term {
        if let Some(known) = self.known.get(&term) {
            return *known;
        }
        let args: Vec<Term> = term.args().iter().map(|arg| self.of(*arg)).collect();
        let certain = match term.op() {
            Op::Var(var) | Op::Next(var) => {
                let now = match self.system.variables.get(var).map(|variable| variable.role) {
                    Some(Role::Defined(value)) => self.of(value),
                    _ => self
                        .shadows
                        .get(var)
                        .map_or(Term::bool(!self.sources.contains(var)), |shadow| Term::var(*shadow)),
                };
                if term.has_next() { now.primed() } else { now }
            }
            Op::Ite => args[0] & term.args()[0].ite(args[1], args[2]),
            Op::Forall(bound) => Term::forall(*bound, args[0]),
            Op::And | Op::Or => {
                let settles = |(arg, certain): (&Term, &Term)| *certain & arg.negated_if(*term.op() == Op::And);
                Term::any(term.args().iter().zip(&args).map(settles)) | Term::all(args.iter().copied())
            }
            _ => Term::all(args),
        };
        self.known.insert(term, certain);
        certain
    }
}
