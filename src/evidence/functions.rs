//! The assignments that the checker's solver applies where a value is read, instead of asserting them.
//!
//! That slices the model and folds its constants. Each must follow from `Action::effects`, whose place it takes.

use crate::ir::{Action, Map, Op, OrderedMap, Role, System, Term, Update, Var};

#[derive(Default)]
pub(super) struct Functions {
    pub values: OrderedMap<Var, Term>,
    /// A solver trusts an applied value to lie in its variable's range. These say that it does.
    pub in_range: Vec<Term>,
}

impl Functions {
    /// The initial values that are constants.
    pub fn starting(system: &System) -> Functions {
        let constant = |(var, updates): (Var, Vec<(Term, &Update)>)| match updates[..] {
            [(fires, Update { value: Some(value), .. })] if fires.is_true() && value.as_value().is_some() => {
                var.always_admits(*value).then_some((var, *value))
            }
            _ => None,
        };
        Functions { values: writers(system, &system.init).filter_map(constant).collect(), in_range: Vec::new() }
    }

    /// The next values that depend on no others but those of inputs, and so lie on no cycle.
    pub fn stepping(system: &System) -> Functions {
        let (mut functions, mut known) = (Functions::default(), Map::default());
        for (var, updates) in writers(system, &system.step) {
            let is_usable = |value: &Term| var.sort().join(value.sort()) == var.sort();
            let cases = updates.iter().map(|(fires, update)| Some((*fires, update.value.filter(is_usable)?)));
            let Some(cases) = cases.collect::<Option<Vec<_>>>() else { continue };
            let value = cases.iter().rfold(Term::var(var), |rest, (fires, value)| fires.ite(*value, rest));
            if !looks_ahead(system, value, &mut known) {
                let doubtful = cases.iter().filter(|(_, value)| !var.always_admits(*value));
                functions.in_range.extend(doubtful.map(|(fires, value)| fires.implies(var.admits(*value))));
                functions.values.insert(var, value);
            }
        }
        functions
    }
}

fn writers<'a>(system: &System, action: &'a Action) -> impl Iterator<Item = (Var, Vec<(Term, &'a Update)>)> {
    action.writers().into_iter().filter(|(var, _)| system.role(*var) == Some(Role::State))
}

fn looks_ahead(system: &System, term: Term, known: &mut Map<Term, bool>) -> bool {
    match (term.op(), known.get(&term)) {
        _ if !term.has_next() => false,
        (Op::Next(var), _) => system.role(*var) != Some(Role::Input),
        (_, Some(answer)) => *answer,
        _ => {
            let answer = term.args().iter().any(|arg| looks_ahead(system, *arg, known));
            known.insert(term, answer);
            answer
        }
    }
}
