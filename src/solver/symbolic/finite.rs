//! Which systems are finite, and the values of their variables.
//!
//! An unspecified value, such as the result of a division by zero, is an input of an infinite type. It gets a
//! window of values, so the model has fewer runs than the system wherever `Model::inexact` holds.

use crate::diagnostic::Span;
use crate::ir::{Interval, Map, Number, Op, OrderedMap, OrderedSet, Relation, Role, Sort, System, Taint, Term, Var};
use crate::solver::bits::Domain;

/// A variable with infinitely many values.
#[derive(Clone, Debug)]
pub struct NotFinite {
    pub var: Var,
    pub span: Option<Span>,
    /// It is not the variable that is infinite, but a bound or a clock that reads it.
    pub in_timing: bool,
}

const WINDOW: std::ops::RangeInclusive<i64> = -16..=15;

/// Whether BDDs can check `formula` on `system`. A constant of an infinite type is no obstacle if nothing uses it.
pub fn require_finite(system: &System, formula: Term) -> Result<(), NotFinite> {
    let infinite = infinite(system);
    let culprit = |var: Var| NotFinite {
        var,
        span: system.variables.get(&var).and_then(|variable| variable.span),
        in_timing: false,
    };
    if let Some(var) = infinite.iter().find(|var| !var.is_rigid()) {
        return Err(culprit(*var));
    }
    if let Some(var) = unbounded_timing(formula) {
        return Err(NotFinite { in_timing: !infinite.contains(&var), ..culprit(var) });
    }
    let commands = [&system.init, &system.step].into_iter().flat_map(|action| action.commands());
    let in_commands = commands.flat_map(|(_, command)| command.terms());
    let in_states = conditions(system).filter(|condition| !is_only_about(*condition, &infinite));
    let mut found = None;
    Term::walk(
        in_commands.chain(in_states).chain(system.definitions().map(|(_, value)| value)).chain([formula]),
        |term| {
            match term.op() {
                Op::Var(var) if infinite.contains(var) => found = Some(*var),
                Op::Forall(var) => found = Some(*var),
                _ => {}
            }
            found.is_none() && (term.has_quantifier() || !infinite.is_empty())
        },
    );
    found.map_or(Ok(()), |var| Err(culprit(var)))
}

/// A variable of a bound or clock that no range of integers covers. A monitor has to store those.
fn unbounded_timing(formula: Term) -> Option<Var> {
    let is_unbounded = |number: &&Term| number.sort() != Sort::Int || number.bounds().ends().is_none();
    let mut found = None;
    Term::walk([formula], |term| {
        let numbers = term.args().iter().filter(|arg| term.as_timed().is_some() && arg.sort().is_numeric());
        found = found.or(numbers.filter(is_unbounded).find_map(|number| number.current_vars().first().copied()));
        term.is_timed()
    });
    found
}

/// The variables that have neither a domain nor a definition.
pub(super) fn infinite(system: &System) -> OrderedSet<Var> {
    let domains = domains(system);
    let undefined = system.variables.iter().filter(|(_, variable)| !matches!(variable.role, Role::Defined(_)));
    undefined.map(|(var, _)| *var).filter(|var| !domains.contains_key(var)).collect()
}

/// The conjuncts of the types and the constraints.
pub(super) fn conditions(system: &System) -> impl Iterator<Item = Term> {
    system.types.iter().chain(&system.constraints).flat_map(|formula| formula.conjuncts())
}

pub(super) fn is_only_about(condition: Term, vars: &OrderedSet<Var>) -> bool {
    !vars.is_empty() && !condition.has_current() && condition.current_vars().iter().all(|var| vars.contains(var))
}

/// The unspecified values that get a window.
pub(super) fn windowed(system: &System) -> impl Iterator<Item = Var> {
    let hidden = system.variables.iter().filter(|(_, variable)| variable.is_hidden()).map(|(var, _)| *var);
    hidden.filter(|var| var.sort().is_numeric() && var.value_count().is_none())
}

/// The domain of each finite variable that is not defined.
pub(super) fn domains(system: &System) -> OrderedMap<Var, Domain> {
    let ranges = stated_ranges(system);
    let undefined = system.variables.iter().filter(|(_, variable)| !matches!(variable.role, Role::Defined(_)));
    let finite = undefined.filter_map(|(var, _)| {
        let stated = ranges.get(var).and_then(Interval::ends);
        let stated = stated.map(|(low, high)| Domain::between(Sort::Int, low.clone(), high.clone()));
        Some((*var, stated.or_else(|| Domain::of(*var))?))
    });
    let window = windowed(system).map(|var| {
        let range = var.range();
        let low = range.clamp(Number::from(*WINDOW.start()));
        let high = range.clamp(&low + Number::from(WINDOW.end() - WINDOW.start()));
        (var, Domain::between(Sort::Int, low, high))
    });
    finite.chain(window).collect()
}

/// The ranges of the unbounded integers that a subtype compares with constants. A real may be an integer by its type.
fn stated_ranges(system: &System) -> Map<Var, Interval> {
    let stated: OrderedSet<Term> = conditions(system).collect();
    let is_unbounded_integer = |var: &Var| match var.sort() {
        Sort::Real => stated.contains(&Term::var(*var).is_integer()),
        _ => var.value_count().is_none(),
    };
    let mut ranges = Map::<Var, Interval>::default();
    for conjunct in &stated {
        let holds = *conjunct.op() != Op::Not;
        let atom = conjunct.negated_if(!holds);
        if let Op::Compare(relation @ (Relation::AtMost | Relation::Less), bound) = atom.op()
            && let Some(var) = atom.args()[0].as_var().filter(is_unbounded_integer)
        {
            let last = if *relation == Relation::Less { bound.ceil() - Number::ONE } else { bound.floor() };
            let range = ranges.entry(var).or_insert_with(|| var.range().clone());
            if holds {
                range.high = range.high.take().into_iter().chain([last]).min();
            } else {
                range.low = range.low.take().into_iter().chain([last + Number::ONE]).max();
            }
        }
    }
    ranges
}

/// Finds the condition under which a term's value may depend on a windowed variable.
pub(super) fn taint(system: &System) -> Taint<'_> {
    let sources: OrderedSet<Var> = windowed(system).collect();
    Taint::new(system, move |var| sources.contains(&var).then(|| Term::bool(true)))
}
