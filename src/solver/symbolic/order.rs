//! The initial order of the BDD variables, from the text of the system.
//!
//! Variables that one command or comparison relates stand close together. Those that nearly everything reads
//! come first, and the bits of wide numbers that meet are interleaved.

use fixedbitset::FixedBitSet;
use petgraph::unionfind::UnionFind;

use super::support::Supports;
use crate::ir::{OrderedMap, Role, System, Term, Var};
use crate::solver::bits::Domain;
use crate::solver::tune;

/// Sets of variables, by position in the system, with how much they want to be together.
type Edges = OrderedMap<Vec<usize>, f64>;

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
    let mut edges = Edges::default();
    for edge in commands.iter().chain(&flows) {
        let members: Vec<usize> = edge.ones().filter(|member| widths[*member] > 0).collect();
        if members.len() > 1 {
            let weight = (members.len() as f64 - 1.0).powf(-tune("POW", 1.0));
            edges.insert(members, weight);
        }
    }
    let read: FixedBitSet = commands.iter().chain(&flows).flat_map(FixedBitSet::ones).collect();
    let used = |at: &usize| widths[*at] > 0 && (system.variables[*at].role != Role::Choice || read.contains(*at));
    let arranged = arrange((0..vars.len()).filter(used).collect(), &edges, vars.len());

    let wide = |at: &usize| widths[*at] >= tune("WIDE", 6.0) as usize;
    let mut related = UnionFind::new(vars.len());
    for flow in &flows {
        flow.ones().filter(wide).reduce(|first, other| (related.union(first, other), first).1);
    }
    let mut groups = OrderedMap::<usize, Vec<usize>>::default();
    arranged.into_iter().for_each(|at| groups.entry(related.find(at)).or_default().push(at));
    let mut bits = Vec::new();
    for group in groups.values() {
        for place in (0..group.iter().map(|at| widths[*at]).max().unwrap_or(0)).rev() {
            bits.extend(group.iter().filter(|at| place < widths[**at]).map(|at| (vars[*at], place)));
        }
    }
    if tune("SHOW", 0.0) > 0.0 {
        eprintln!("{:?}", bits.iter().filter(|b| b.1 == 0).map(|b| b.0).collect::<Vec<_>>());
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
    for conjunct in system.types.iter().chain(&system.constraints).flat_map(|formula| formula.conjuncts()) {
        commands.push(supports.of_all([conjunct]));
    }
    supports.of_all(formulas.iter().copied());
    flows.extend(supports.atoms.iter().filter(|atom| atom.count_ones(..) > 1).map(|atom| FixedBitSet::clone(atom)));
    (commands, flows)
}

fn arrange(members: Vec<usize>, edges: &Edges, count: usize) -> Vec<usize> {
    let mut degrees = vec![0.0; count];
    for (edge, weight) in edges {
        edge.iter().for_each(|member| degrees[*member] += weight);
    }
    let mut sorted: Vec<f64> = members.iter().map(|member| degrees[*member]).filter(|degree| *degree > 0.0).collect();
    sorted.sort_by(f64::total_cmp);
    let typical = sorted.get(sorted.len() / 2).copied().unwrap_or(0.0);
    let is_hub = |member: &usize| degrees[*member] > tune("HUB", 2.5) * typical;
    let (mut hubs, others): (Vec<usize>, Vec<usize>) = members.into_iter().partition(is_hub);
    hubs.sort_by(|a, b| degrees[*b].total_cmp(&degrees[*a]));

    let local = edges.iter().map(|(edge, weight)| (edge.iter().copied().filter(|at| !is_hub(at)).collect(), *weight));
    let local: Vec<(Vec<usize>, f64)> = local.filter(|(edge, _): &(Vec<usize>, f64)| edge.len() > 1).collect();
    let mut graph = Graph { touching: vec![Vec::new(); count], edges: local };
    for (position, (edge, _)) in graph.edges.iter().enumerate() {
        edge.iter().for_each(|member| graph.touching[*member].push(position));
    }
    let candidates = [graph.grown(&others), others].map(|start| graph.settled(start));
    hubs.extend(candidates.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).into_iter().flat_map(|(_, order)| order));
    hubs
}

struct Graph {
    edges: Vec<(Vec<usize>, f64)>,
    /// For each variable, the edges that hold it.
    touching: Vec<Vec<usize>>,
}

impl Graph {
    /// Appends each time the variable that is most tied to those placed, the latest above all.
    fn grown(&self, members: &[usize]) -> Vec<usize> {
        let mut pull = vec![0.0f64; self.touching.len()];
        let mut waiting: Vec<usize> = members.iter().rev().copied().collect();
        let mut order = Vec::new();
        while let Some(best) = (0..waiting.len()).max_by(|a, b| pull[waiting[*a]].total_cmp(&pull[waiting[*b]])) {
            let placed = waiting.remove(best);
            waiting.iter().for_each(|member| pull[*member] *= 0.9);
            for (edge, weight) in self.touching[placed].iter().map(|edge| &self.edges[*edge]) {
                edge.iter().for_each(|member| pull[*member] += weight / edge.len() as f64);
            }
            order.push(placed);
        }
        order
    }

    /// Moves each variable towards the centres of its edges, and keeps the order with the shortest edges.
    fn settled(&self, mut order: Vec<usize>) -> (f64, Vec<usize>) {
        let mut best = (f64::INFINITY, Vec::new());
        let mut places = vec![0.0; self.touching.len()];
        for _ in 0..tune("ROUNDS", 20.0) as usize {
            order.iter().enumerate().for_each(|(place, member)| places[*member] = place as f64);
            let (mut length, mut centres) = (0.0, Vec::new());
            for (edge, weight) in &self.edges {
                let spots = edge.iter().map(|member| places[*member]);
                length += weight * (spots.clone().fold(0.0, f64::max) - spots.clone().fold(f64::INFINITY, f64::min));
                centres.push(spots.sum::<f64>() / edge.len() as f64);
            }
            if length == best.0 {
                break;
            } else if length < best.0 {
                best = (length, order.clone());
            }
            for member in order.iter().filter(|member| !self.touching[**member].is_empty()) {
                let pulls = self.touching[*member].iter().map(|edge| (centres[*edge], self.edges[*edge].1));
                let (sum, total) =
                    pulls.fold((0.0, 0.0), |(sum, total), (at, weight)| (sum + at * weight, total + weight));
                places[*member] = sum / total;
            }
            order.sort_by(|a, b| places[*a].total_cmp(&places[*b]));
        }
        best
    }
}
