//! Which variables belong together, going by what the model compares and assigns.
//!
//! Atoms relate only those, since all pairs of variables would be too many.

use petgraph::unionfind::UnionFind;

use crate::engine::forms::outcomes;
use crate::ir::{Linear, Number, Op, OrderedMap, OrderedSet, Relation, Sort, Term, Var};

const MOST_CONSTANTS: usize = 12;

/// Variables that the model compares with or assigns to one another.
#[derive(Default)]
pub(super) struct Family {
    pub members: Vec<Var>,
    pub constants: OrderedSet<Number>,
    /// What the model adds to members, symbolic constants included.
    offsets: OrderedSet<Term>,
    /// Whether the order of their values matters, and not just equality.
    pub ordered: bool,
}

impl Family {
    fn relate(&self, left: Term, right: Term) -> Vec<Term> {
        if self.ordered { comparisons(left, right).to_vec() } else { vec![left.equals(right)] }
    }

    pub fn constant_tests(&self) -> impl Iterator<Item = Term> {
        self.members.iter().flat_map(move |var| {
            let constants = self.constants.iter().filter(|constant| var.range().contains(constant));
            constants.take(MOST_CONSTANTS).flat_map(|c| self.relate(Term::var(*var), Term::number(c.clone())))
        })
    }

    pub fn pair_tests(&self) -> impl Iterator<Item = Term> {
        pairs(&self.members).flat_map(|(left, right)| self.relate(left, right))
    }

    pub fn offset_tests(&self) -> impl Iterator<Item = Term> {
        self.offsets.iter().take(MOST_CONSTANTS).flat_map(move |offset| {
            let both_ways = pairs(&self.members).flat_map(|(left, right)| [(left, right), (right, left)]);
            let moving = both_ways.filter(|(left, right)| left.has_current() && right.has_current());
            moving.flat_map(|(left, right)| comparisons(left, right + *offset))
        })
    }
}

/// What one atom says of the variables whose values flow into it.
#[derive(Default)]
struct Usage {
    /// Positions in the vocabulary's variables.
    members: Vec<usize>,
    constants: Vec<Number>,
    offset: Option<Term>,
    ordered: bool,
}

impl Usage {
    fn of(atom: Term, vars: &OrderedSet<Var>) -> Usage {
        let mut usage = Usage::default();
        let mut operands = atom.args().to_vec();
        if let Op::Compare(relation, bound) = atom.op() {
            let form = Linear::from(atom.args()[0]);
            operands = form.monomials().iter().map(|(term, _)| *term).collect();
            let symbolic = form.monomials().iter().filter(|(term, _)| !term.has_current() && !term.has_next());
            let offset = Linear::sum(symbolic.cloned(), -bound).to_term();
            match operands.len() {
                1 => usage.constants.push(bound.clone()),
                count => {
                    usage.ordered = *relation != Relation::Equal || count > 2 || !bound.is_zero();
                    usage.offset = Some(offset).filter(|offset| *offset != Term::number(0));
                }
            }
        }
        for outcome in operands.into_iter().flat_map(outcomes) {
            usage.constants.extend(outcome.as_number().cloned());
            usage.ordered |= matches!(outcome.op(), Op::Sum { .. });
            usage.members.extend(summands(outcome).iter().filter_map(|var| vars.get_index_of(var)));
        }
        usage
    }
}

pub(super) fn families(vars: &OrderedSet<Var>, atoms: &OrderedSet<Term>) -> Vec<Family> {
    let usages =
        atoms.iter().filter(|atom| matches!(atom.op(), Op::Eq | Op::Compare(..))).map(|atom| Usage::of(*atom, vars));
    let usages: Vec<Usage> = usages.filter(|usage| !usage.members.is_empty()).collect();
    let mut related = UnionFind::new(vars.len());
    for pair in usages.iter().flat_map(|usage| usage.members.windows(2)) {
        related.union(pair[0], pair[1]);
    }
    let mut families = OrderedMap::<usize, Family>::default();
    for (at, var) in vars.iter().enumerate() {
        families.entry(related.find(at)).or_default().members.push(*var);
    }
    for usage in usages {
        let family = &mut families[&related.find(usage.members[0])];
        family.constants.extend(usage.constants);
        family.offsets.extend(usage.offset);
        family.ordered |= usage.ordered;
    }
    families.into_values().collect()
}

/// Each variable with those whose values reach it in a few assignments, and with others that those values reach.
pub(super) fn relatives(sources: &OrderedMap<Var, OrderedSet<Var>>) -> OrderedSet<(Var, Var)> {
    const HOPS: usize = 2;
    let mut pairs = OrderedSet::default();
    let mut copies = OrderedMap::<(Var, usize), Vec<Var>>::default();
    for (var, direct) in sources {
        let mut reaching = direct.clone();
        for _ in 1..HOPS {
            reaching.extend(
                reaching.iter().filter_map(|source| sources.get(source)).flatten().copied().collect::<Vec<_>>(),
            );
        }
        pairs.extend(reaching.iter().map(|source| (*source, *var)));
        reaching.iter().for_each(|source| copies.entry((*source, HOPS)).or_default().push(*var));
        direct.iter().for_each(|source| copies.entry((*source, 1)).or_default().push(*var));
    }
    for siblings in copies.values().filter(|siblings| siblings.len() <= 8) {
        pairs.extend(siblings.iter().flat_map(|left| siblings.iter().map(move |right| (*left, *right))));
    }
    let compatible = |left: Sort, right: Sort| left == right || (left.is_numeric() && right.is_numeric());
    pairs.retain(|(left, right)| left != right && compatible(left.sort(), right.sort()));
    pairs
}

pub(super) fn comparisons(left: Term, right: Term) -> [Term; 3] {
    [left.at_most(right), left.less_than(right), left.equals(right)]
}

/// Pairs of near neighbours come first, so that a prefix is spread over all the variables.
pub(super) fn pairs(vars: &[Var]) -> impl Iterator<Item = (Term, Term)> {
    (1..vars.len()).flat_map(move |gap| vars.iter().zip(&vars[gap..]).map(|(a, b)| (Term::var(*a), Term::var(*b))))
}

/// The variables of a sum, or the one variable that a term is.
pub(super) fn summands(term: Term) -> Vec<Var> {
    let parts = if matches!(term.op(), Op::Sum { .. }) { term.args() } else { std::slice::from_ref(&term) };
    parts
        .iter()
        .filter_map(|part| if let Op::Var(var) | Op::Next(var) = part.op() { Some(*var) } else { None })
        .collect()
}
