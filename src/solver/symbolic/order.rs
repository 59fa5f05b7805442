//! The initial order of the BDD variables, from the text of the system.
//!
//! Variables that one command or comparison relates stand close together. Clocks and hubs come
//! first, and an index comes before its array. The bits of wide numbers that meet are interleaved, behind the rest.

use fixedbitset::FixedBitSet;
use petgraph::unionfind::UnionFind;

use super::arrangement::{Edges, arrange};
use super::support::Supports;
use crate::ir::{Op, OrderedMap, Relation, Role, Set, Sort, System, Term, Var};
use crate::solver::bits::Domain;

/// Numbers of fewer bits gain more from staying next to their neighbours than from interleaving.
const WIDE: usize = 6;

/// Each bit of each variable that the system or `formulas` use, from the top. Bit 0 is the least significant.
pub(super) fn order(
    system: &System,
    domains: &OrderedMap<Var, Domain>,
    formulas: &[Term],
    supports: &mut Supports<'_>,
) -> Vec<(Var, usize)> {
    let vars: Vec<Var> = system.variables.keys().copied().collect();
    let widths: Vec<usize> = vars.iter().map(|var| domains.get(var).map_or(0, Domain::width)).collect();
    let (commands, flows) = relations(system, formulas, supports);
    let is_hidden = |at: &usize| system.variables[*at].is_hidden();
    let members = |edge: &FixedBitSet| edge.ones().filter(|at| widths[*at] > 0 && !is_hidden(at)).collect();
    let edges: Edges = commands.iter().chain(&flows).map(members).filter(|edge: &Vec<usize>| edge.len() > 1).collect();
    let read: FixedBitSet = commands.iter().chain(&flows).flat_map(FixedBitSet::ones).collect();
    let used = |at: &usize| widths[*at] > 0 && (system.variables[*at].role != Role::Choice || read.contains(*at));
    let (hidden, visible): (Vec<usize>, Vec<usize>) = (0..vars.len()).filter(used).partition(is_hidden);
    let clocks = clocks(system, &visible, supports);
    let mut arranged = arrange(visible, &edges, &clocks, &widely_written(system, supports));
    for (index, elements) in supports.indexed.iter().filter(|(_, elements)| elements.count_ones(..) > 2) {
        if let Some(first) = arranged.iter().position(|at| elements.contains(*at))
            && let Some(distance) = arranged[first..].iter().position(|at| at == index)
        {
            arranged[first..=first + distance].rotate_right(1);
        }
    }
    arranged.extend(hidden);

    // An input that is only compared with constants steers, however wide it is.
    let steers = |at: usize| system.variables[at].role == Role::Input && !supports.computed_with.contains(at);
    let wide = |at: &usize| widths[*at] >= WIDE && !steers(*at);
    let mut related = UnionFind::new(vars.len());
    for flow in &flows {
        flow.ones().filter(wide).reduce(|first, other| (related.union(first, other), first).1);
    }
    let mut groups = OrderedMap::<usize, Vec<usize>>::default();
    arranged.into_iter().for_each(|at| groups.entry(related.find(at)).or_default().push(at));
    groups.sort_by_cached_key(|_, group| group.len() > 1 && !clocks.contains(&group[0]));
    let mut bits = Vec::new();
    for group in groups.values() {
        for place in (0..group.iter().map(|at| widths[*at]).max().unwrap_or(0)).rev() {
            bits.extend(group.iter().filter(|at| place < widths[**at]).map(|at| (vars[*at], place)));
        }
    }
    bits
}

/// The variables that each command ties together, and those between which values flow or are compared.
fn relations(system: &System, formulas: &[Term], supports: &mut Supports<'_>) -> (Vec<FixedBitSet>, Vec<FixedBitSet>) {
    let (mut commands, mut flows) = (Vec::new(), Vec::new());
    for (action, is_step) in [(&system.step, true), (&system.init, false)] {
        for (_, command) in action.commands() {
            let guard = supports.of_all([command.guard]);
            let changes = command.updates.iter().filter(|update| update.value != Some(Term::var(update.var)));
            for update in changes.clone() {
                let flow = supports.of_all(update.value.into_iter().chain([Term::var(update.var)]));
                commands.push(&flow | &guard);
                flows.push(flow);
            }
            if is_step && command.origin.is_some() {
                commands.push(supports.of_all(changes.map(|update| Term::var(update.var))));
            }
            commands.push(guard);
            commands.extend(command.relation.conjuncts().into_iter().map(|conjunct| supports.of_all([conjunct])));
        }
    }
    commands.extend(updated_together(system).into_iter().map(|vars| supports.of_all(vars)));
    for conjunct in system.types.iter().chain(&system.constraints).flat_map(|formula| formula.conjuncts()) {
        commands.push(supports.of_all([conjunct]));
    }
    supports.of_all(formulas.iter().copied());
    flows.extend(supports.atoms.iter().filter(|atom| atom.count_ones(..) > 1).map(|atom| FixedBitSet::clone(atom)));
    (commands, flows)
}

/// A program has no commands, but what it updates under one test, such as `turn = 3`, belongs together as well.
fn updated_together(system: &System) -> Vec<Vec<Term>> {
    let (commands, mut by_test) = (system.step.commands(), OrderedMap::<Term, Vec<Term>>::default());
    let is_program = commands.iter().all(|(fires, _)| fires.is_true());
    for update in commands.iter().filter(|_| is_program).flat_map(|(_, command)| &command.updates) {
        let Some(value) = update.value.filter(|value| *value.op() == Op::Ite) else { continue };
        if matches!(value.args()[0].op(), Op::Compare(Relation::Equal, _) | Op::Eq) {
            by_test.entry(value.args()[0]).or_default().push(Term::var(update.var));
        }
    }
    by_test.into_values().collect()
}

/// The integers that change in every step, and depend only on each other.
/// On top, they keep a search's layers apart.
fn clocks(system: &System, members: &[usize], supports: &mut Supports<'_>) -> Vec<usize> {
    let mut reads = OrderedMap::default();
    for (_, command) in system.step.commands().into_iter().filter(|(fires, _)| fires.is_true()) {
        for update in command.updates.iter().filter(|update| update.var.sort() == Sort::Int) {
            let at = system.variables.get_index_of(&update.var).filter(|at| members.contains(at));
            reads.extend(at.zip(update.value.map(|value| supports.of(value))));
        }
    }
    while let Some(dependent) = reads.values().position(|read| read.ones().any(|at| !reads.contains_key(&at))) {
        reads.shift_remove_index(dependent);
    }
    reads.into_keys().collect()
}

/// The variables that three or more processes write, each for its own reasons.
fn widely_written(system: &System, supports: &mut Supports<'_>) -> Vec<bool> {
    let mut writers = vec![(Set::default(), Set::default()); system.variables.len()];
    for (_, command) in system.step.commands() {
        let Some(origin) = &command.origin else { continue };
        let changes = command.updates.iter().filter(|update| update.value != Some(Term::var(update.var)));
        for at in changes.filter_map(|update| system.variables.get_index_of(&update.var)) {
            writers[at].0.insert((&origin.owner, &origin.indices));
            writers[at].1.insert(supports.of(command.guard));
        }
    }
    writers.iter().map(|(processes, guards)| processes.len().min(guards.len()) >= 3).collect()
}
