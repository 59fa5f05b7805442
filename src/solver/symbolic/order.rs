//! The initial order of the BDD variables, from the text of the system.
//!
//! Variables that one command or comparison relates stand close together. Clocks and hubs come
//! first, and an index comes before its array. The bits of wide numbers that meet are interleaved, behind the rest.

use fixedbitset::FixedBitSet;
use petgraph::Incoming;
use petgraph::prelude::DiGraphMap;
use petgraph::unionfind::UnionFind;
use petgraph::visit::{DfsEvent, depth_first_search};

use super::arrangement::{Edges, arrange};
use super::support::Supports;
use crate::ir::{Map, Op, OrderedMap, Relation, Role, Set, Sort, System, Term, Var};
use crate::solver::bits::Domain;

/// Numbers of fewer bits gain more from staying next to their neighbours than from interleaving.
const WIDE: usize = 6;
/// In variables.
const SMALL_PROCESS: usize = 2;

/// Which variables stand together. Neither way is best for every model.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// Those that meet in a command or a comparison.
    Neighbours,
    /// Each result, and before it what it is computed from.
    DataFlow,
}

/// Each bit of each variable that the system or `formulas` use, from the top. Bit 0 is the least significant.
pub(super) fn order(
    system: &System,
    domains: &OrderedMap<Var, Domain>,
    formulas: &[Term],
    layout: Layout,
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
    match layout {
        Layout::Neighbours => gather(&mut arranged, &small_processes(system)),
        Layout::DataFlow => arranged = by_data_flow(system, &arranged, &clocks, supports),
    }
    gather(&mut arranged, &components(vars.len(), &edges));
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

/// Walks back from the variables that no other reads, and lists each variable behind its sources.
fn by_data_flow(system: &System, members: &[usize], clocks: &[usize], supports: &mut Supports<'_>) -> Vec<usize> {
    let mut sources = DiGraphMap::<usize, ()>::new();
    for (_, command) in system.step.commands() {
        for update in command.changes() {
            let Some(at) = system.variables.get_index_of(&update.var) else { continue };
            let mut read = supports.of_all([command.guard, update.value.unwrap_or(command.relation)]);
            if update.value.is_none() {
                // Values that are chosen together do not flow into each other.
                read.difference_with(&supports.of_all(command.changes().map(|other| Term::var(other.var))));
            }
            read.ones().filter(|source| *source != at).for_each(|source| _ = sources.add_edge(at, source, ()));
        }
    }
    let mut roots = members.to_vec();
    roots.sort_by_key(|at| (!clocks.contains(at), sources.neighbors_directed(*at, Incoming).next().is_some(), *at));
    let (is_member, mut order) = (members.iter().collect::<Set<_>>(), Vec::new());
    depth_first_search(&sources, roots, |event| {
        if let DfsEvent::Finish(at, _) = event {
            order.extend(is_member.contains(&at).then_some(at));
        }
    });
    order
}

/// Moves each variable up to the first that has the same label.
fn gather(order: &mut [usize], labels: &[usize]) {
    let mut first = Map::default();
    order.iter().enumerate().for_each(|(place, at)| _ = first.entry(labels[*at]).or_insert(place));
    order.sort_by_key(|at| first[&labels[*at]]);
}

/// Labels the parts that have nothing to do with each other. One that stood inside another would be repeated for each
/// value that the other carries past it.
fn components(count: usize, edges: &Edges) -> Vec<usize> {
    let mut connected = UnionFind::new(count);
    edges.iter().flat_map(|edge| edge.windows(2)).for_each(|pair| _ = connected.union(pair[0], pair[1]));
    connected.into_labeling()
}

/// Gives one label to the few variables that only one of the interleaved processes writes. They say the same thing in
/// several ways, as a ticket and a program counter do, whatever else they are compared with.
fn small_processes(system: &System) -> Vec<usize> {
    let mut owners = OrderedMap::default();
    for (_, command) in system.step.commands() {
        let owner = command.origin.as_ref().map(|origin| (&origin.owner, &origin.indices));
        for at in command.changes().filter_map(|update| system.variables.get_index_of(&update.var)) {
            owners
                .entry(at)
                .and_modify(|known: &mut Option<_>| *known = known.filter(|_| *known == owner))
                .or_insert(owner);
        }
    }
    let mut owned = OrderedMap::<_, Vec<usize>>::default();
    owners
        .into_iter()
        .filter_map(|(at, owner)| Some((at, owner?)))
        .for_each(|(at, owner)| owned.entry(owner).or_default().push(at));
    let mut labels = Vec::from_iter(0..system.variables.len());
    for own in owned.values().filter(|own| own.len() <= SMALL_PROCESS) {
        own.iter().for_each(|at| labels[*at] = own[0]);
    }
    labels
}

/// The variables that each command ties together, and those between which values flow or are compared.
fn relations(system: &System, formulas: &[Term], supports: &mut Supports<'_>) -> (Vec<FixedBitSet>, Vec<FixedBitSet>) {
    let (mut commands, mut flows) = (Vec::new(), Vec::new());
    for (action, is_step) in [(&system.step, true), (&system.init, false)] {
        for (fires, command) in action.commands() {
            let guard = supports.of_all([command.guard]);
            let changes = command.changes();
            for update in changes.clone() {
                let flow = supports.of_all(update.value.into_iter().chain([Term::var(update.var)]));
                commands.push(&flow | &guard);
                flows.push(flow);
            }
            if is_step && (command.origin.is_some() || !fires.is_true()) {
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
    let is_program = commands.iter().all(|(_, command)| command.origin.is_none());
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
        let changes = command.changes();
        for at in changes.filter_map(|update| system.variables.get_index_of(&update.var)) {
            writers[at].0.insert((&origin.owner, &origin.indices));
            writers[at].1.insert(supports.of(command.guard));
        }
    }
    writers.iter().map(|(processes, guards)| processes.len().min(guards.len()) >= 3).collect()
}
