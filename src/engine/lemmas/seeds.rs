//! The simplest candidates, which are worth proving whether or not the property needs them: atoms that never change,
//! atoms that always agree, and implications from a location. Chains stand for all that they imply.

use super::bits::{Bits, Literal};
use super::table::Table;
use crate::ir::{Op, OrderedMap, Relation, Set};

/// A smaller limit does not repay the search for longer cubes.
const TRANSFERS_FROM: usize = 2000;
const MOST_EQUALITIES: usize = 800;
const LEAST_EVIDENCE: f32 = 4.0;

/// The cubes that deny what is constant or equivalent in all samples, and one literal for each class of the others.
pub(super) fn equivalences(table: &Table) -> (Vec<Vec<Literal>>, Vec<Literal>) {
    let Some(first_row) = table.rows_from(0).next() else { return Default::default() };
    let mut cubes = Vec::new();
    let mut classes = OrderedMap::<Bits, Literal>::default();
    for atom in 0..table.atoms.len() {
        let literal = (atom, !first_row.get(atom));
        if table.is_unseen(&[literal]) {
            cubes.push(vec![literal]);
            continue;
        }
        let leader = *classes.entry(table.rows_with(&[literal])).or_insert(literal);
        if leader != literal {
            cubes.extend([vec![leader, negated(literal)], vec![negated(leader), literal]]);
        }
    }
    cubes.sort_by_key(Vec::len);
    (cubes, classes.into_values().collect())
}

/// Cubes that no sample satisfies, at most `limit` of them. The first `locations` atoms are locations.
pub(super) fn seeds(table: &Table, locations: usize, limit: usize) -> Vec<Vec<Literal>> {
    let (mut cubes, leaders) = equivalences(table);
    let literals: Vec<Literal> = leaders.into_iter().flat_map(|literal| [literal, negated(literal)]).collect();
    let mut pairs = Set::default();
    for premise in literals.iter().filter(|(atom, _)| *atom < locations) {
        if cubes.len() >= limit {
            break;
        }
        for excluded in widest_excluded(table, &[*premise], &literals) {
            let (left, right) = (table.atoms[premise.0], table.atoms[excluded.0]);
            // Two tests of one variable exclude each other by logic alone.
            if left.subject() != right.subject() && pairs.insert((*premise.min(&excluded), *premise.max(&excluded))) {
                cubes.push(vec![*premise, excluded]);
            }
        }
    }
    if cubes.len() < limit && limit >= TRANSFERS_FROM {
        cubes.extend(transfers(table, locations, &literals));
    }
    cubes.truncate(limit);
    cubes
}

/// Equalities that hold at a location once one of their variables has left some value, or both their first values,
/// as data on its way through a system do. Those with the most evidence come first.
fn transfers(table: &Table, locations: usize, literals: &[Literal]) -> Vec<Vec<Literal>> {
    let Some(first_row) = table.rows_from(0).next() else { return Vec::new() };
    let supports: Vec<_> = table.atoms.iter().map(|atom| atom.current_vars()).collect();
    let is_equality = |atom: usize| matches!(table.atoms[atom].op(), Op::Eq | Op::Compare(Relation::Equal, _));
    let varies = |atom: &usize| !table.is_unseen(&[(*atom, true)]) && !table.is_unseen(&[(*atom, false)]);
    let equalities: Vec<usize> =
        (locations..table.atoms.len()).filter(|atom| is_equality(*atom)).filter(varies).collect();
    let places: Vec<Literal> = literals.iter().copied().filter(|(atom, _)| *atom < locations).collect();
    let mut found = OrderedMap::default();
    for &equality in equalities.iter().filter(|atom| supports[**atom].len() <= 2).take(MOST_EQUALITIES) {
        let is_own = |atom: &usize| supports[*atom].len() == 1 && supports[*atom].is_subset(&supports[equality]);
        let own = equalities.iter().copied().filter(is_own).filter(|atom| *atom != equality);
        let at_first: Vec<usize> = own.clone().filter(|atom| first_row.get(*atom)).collect();
        for left in own.map(|atom| vec![atom]).chain(Some(at_first).filter(|atoms| atoms.len() == 2)) {
            let broken: Vec<Literal> = [equality].into_iter().chain(left).map(|atom| (atom, false)).collect();
            let at = |place| [&broken[..], &[place]].concat();
            let cubes = if table.is_unseen(&broken) {
                vec![broken.clone()]
            } else {
                widest_excluded(table, &broken, &places).into_iter().map(at).collect()
            };
            for mut cube in cubes.into_iter().filter(|cube| cube.len() > 2) {
                cube.sort_unstable();
                found.insert(cube.clone(), table.evidence(&cube, 0.0));
            }
        }
    }
    found.retain(|_, evidence| *evidence >= LEAST_EVIDENCE);
    found.sort_by(|_, a, _, b| b.total_cmp(a));
    found.into_keys().collect()
}

fn negated((atom, truth): Literal) -> Literal {
    (atom, !truth)
}

/// The literals never seen with `premise`, but for those that imply another of them.
fn widest_excluded(table: &Table, premise: &[Literal], literals: &[Literal]) -> Vec<Literal> {
    let mut widest: Vec<Literal> = Vec::new();
    let implies = |narrow: Literal, wide: Literal| table.is_unseen(&[narrow, negated(wide)]);
    for literal in literals
        .iter()
        .filter(|literal| literal.0 != premise[0].0 && table.is_unseen(&[premise, &[**literal]].concat()))
    {
        if !widest.iter().any(|wide| implies(*literal, *wide)) {
            widest.retain(|narrow| !implies(*narrow, *literal));
            widest.push(*literal);
        }
    }
    widest
}
