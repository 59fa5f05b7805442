//! Finds the small integers that are data: a model moves them about and sorts them, and never computes with them.
//!
//! With a Boolean for each value, a solver must find out for every pair of values that a copy compares as its
//! original does. Arithmetic knows that at once. The choice affects only speed.

use petgraph::unionfind::UnionFind;

use super::{Map, Op, OrderedSet, Relation, Set, Sort, System, Term, Var};

/// Fewer values than this are quick to go through, and so are fewer comparisons.
const LEAST_VALUES: usize = 8;
const LEAST_COMPARISONS: usize = 16;

/// Wider numbers are left to arithmetic anyway.
const MOST_VALUES: usize = 64;

impl System {
    pub fn sorted_data(&self) -> Set<Var> {
        let commands = self.step.commands();
        let conditions = commands.iter().flat_map(|(_, command)| [command.guard, command.relation]);
        let updates = commands.iter().flat_map(|(_, command)| &command.updates);
        let equations = updates.filter_map(|update| Some((update.var, update.value?))).chain(self.definitions());
        sorted_data(self.variables.keys().copied(), conditions.chain(self.constraints.iter().copied()), equations)
    }
}

/// Those of `vars` that are data in a model with these formulas and equations.
fn sorted_data(
    vars: impl Iterator<Item = Var>,
    formulas: impl Iterator<Item = Term>,
    equations: impl Iterator<Item = (Var, Term)>,
) -> Set<Var> {
    let has_at_most = |var: &Var, count| var.range().integers(count).is_some();
    let vars: Vec<Var> =
        vars.filter(|var| has_at_most(var, MOST_VALUES) && !has_at_most(var, LEAST_VALUES - 1)).collect();
    if vars.is_empty() {
        return Set::default();
    }
    let mut flows: Vec<(Term, Term)> = equations.map(|(var, value)| (Term::var(var), value)).collect();
    let roots: Vec<Term> = formulas.chain(flows.iter().map(|(_, value)| *value)).collect();
    let (mut ordered, mut computed) = (Vec::new(), Vec::new());
    Term::walk(roots, |term| {
        let mut compared = None;
        match (term.op(), term.args()) {
            (Op::Next(var), _) => flows.push((term, Term::var(*var))),
            (Op::Ite, &[_, then, otherwise]) => flows.extend([(term, then), (term, otherwise)]),
            (Op::Compare(relation, _), &[argument]) => compared = difference(argument).map(|sides| (*relation, sides)),
            (_, args) if term.sort().is_numeric() && difference(term).is_none() => computed.extend(args),
            _ => {}
        }
        if let Some((relation, (left, right))) = compared {
            flows.push((left, right));
            ordered.extend((relation != Relation::Equal).then_some(left));
        }
        true
    });

    flows.retain(|(left, right)| [left, right].iter().all(|end| end.sort() == Sort::Int && end.as_value().is_none()));
    let terms: OrderedSet<Term> = flows.iter().flat_map(|(left, right)| [*left, *right]).collect();
    let mut classes = UnionFind::new(terms.len());
    for (left, right) in &flows {
        terms.get_index_of(left).zip(terms.get_index_of(right)).map(|(left, right)| classes.union(left, right));
    }
    let class = |term: &Term| terms.get_index_of(term).map(|at| classes.find(at));
    let mut comparisons = Map::<usize, usize>::default();
    ordered.iter().filter_map(class).for_each(|class| *comparisons.entry(class).or_default() += 1);
    // A difference that flows somewhere is a computation like any other.
    let differences = terms.iter().filter_map(|term| difference(*term)).flat_map(|(left, right)| [left, right]);
    computed.into_iter().chain(differences).filter_map(|term| class(&term)).for_each(|at| _ = comparisons.remove(&at));
    let count = |var: &Var| comparisons.get(&class(&Term::var(*var))?);
    vars.into_iter().filter(|var| count(var).is_some_and(|count| *count >= LEAST_COMPARISONS)).collect()
}

fn difference(term: Term) -> Option<(Term, Term)> {
    let (Op::Sum { coefficients, constant }, &[left, right]) = (term.op(), term.args()) else { return None };
    (constant.is_zero() && (&coefficients[0] + &coefficients[1]).is_zero()).then_some((left, right))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Interval;

    #[test]
    fn sorted_values_are_data_until_one_is_computed_with() {
        let vars: Vec<Var> = (0..9).map(|at| Var::integer(format!("x{at}"), Interval::new(0, 9))).collect();
        let (sorted, copy, counter) = (&vars[..7], vars[7], Term::var(vars[8]));
        let pairs =
            sorted.iter().enumerate().flat_map(|(at, left)| sorted[..at].iter().map(move |right| (*left, *right)));
        let tests: Vec<Term> = pairs.map(|(left, right)| Term::var(left).less_than(Term::var(right))).collect();
        let data = |tests: &[Term], copied: Term| {
            let equations = [(copy, copied), (vars[8], counter + Term::number(1))];
            sorted_data(vars.iter().copied(), tests.iter().copied(), equations.into_iter())
        };
        let first = Term::var(vars[0]);
        assert_eq!(data(&tests, tests[0].ite(first, Term::number(0))), Set::from_iter(vars[..8].iter().copied()));
        assert_eq!(data(&tests[..5], first), Set::default());
        assert_eq!(data(&tests, first + Term::number(1)), Set::default());
    }
}
