//! An action as functions and constraints, with the system's definitions inlined.

use crate::ir::{Action, OrderedMap, Rewriter, Role, Sort, Stage, System, Term, Update, Var, dependency_order};

/// Replaces defined variables, current and next, by `adjust` of their definitions.
pub(super) fn inliner(system: &System, adjust: fn(Var, Term) -> Term) -> Rewriter {
    let (mut inliner, mut priming) = (Rewriter::substitution(), Rewriter::priming());
    for (var, definition) in system.definitions() {
        let value = adjust(var, inliner.rewrite(definition));
        inliner.bind(Term::var(var), value);
        inliner.bind(Term::next(var), priming.rewrite(value));
    }
    inliner
}

/// `value` in the variable's sort. Where the two differ, `Var::admits` excludes the state.
pub fn in_sort(var: Var, value: Term) -> Term {
    if var.sort() == Sort::Int { value.floor() } else { value }
}

/// What it takes for `value` to fit the variable, if the ranges do not already say so.
pub(super) fn fits(var: Var, value: Term) -> Term {
    if var.always_admits(value) { Term::bool(true) } else { var.admits(value) }
}

/// The initialisation or the step, with no regard to types.
pub(super) struct Equations<'a> {
    /// The variables whose new value is a function, each behind those that it reads.
    pub functions: OrderedMap<Var, Term>,
    /// The guards, the relations, and the updates of the other variables.
    pub constraints: Vec<Term>,
    pub writers: OrderedMap<Var, Vec<(Term, &'a Update)>>,
}

impl<'a> Equations<'a> {
    pub fn new(system: &'a System, stage: Stage, inliner: &mut Rewriter, adjust: fn(Var, Term) -> Term) -> Self {
        let initial = stage == Stage::Initial;
        let (action, target): (&Action, fn(Var) -> Term) =
            if initial { (&system.init, Term::var) } else { (&system.step, Term::next) };
        let writers = action.writers();
        let mut candidates = OrderedMap::default();
        let mut relational = Vec::new();
        for var in system.with_role(Role::State) {
            let updates = writers.get(&var).map_or(&[][..], Vec::as_slice);
            match function(updates, (!initial).then(|| Term::var(var)), |value| adjust(var, inliner.rewrite(value))) {
                Some(value) => _ = candidates.insert(var, value),
                None => relational.push(var),
            }
        }
        let mut functions = OrderedMap::default();
        for (var, on_cycle) in dependency_order(&candidates, target) {
            if on_cycle { relational.push(var) } else { _ = functions.insert(var, candidates[&var]) }
        }
        let mut constraints = action.conditions();
        for var in relational {
            constraints.extend(Action::effects(var, writers.get(&var).map_or(&[], Vec::as_slice), initial));
        }
        let constraints = constraints.into_iter().map(|constraint| inliner.rewrite(constraint)).collect();
        Equations { functions, constraints, writers }
    }
}

/// The new value, unless some update is a choice or, with no value to keep, perhaps none takes effect.
fn function(updates: &[(Term, &Update)], kept: Option<Term>, mut prepare: impl FnMut(Term) -> Term) -> Option<Term> {
    let mut conditions = OrderedMap::<Term, Vec<Term>>::default();
    for (fires, update) in updates {
        conditions.entry(prepare(update.value?)).or_default().push(*fires);
    }
    let fallback = match updates {
        [(fires, _)] if fires.is_true() => *conditions.first()?.0,
        _ => kept?,
    };
    Some(conditions.into_iter().rfold(fallback, |rest, (value, fires)| Term::any(fires).ite(value, rest)))
}
