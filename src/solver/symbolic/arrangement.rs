//! A linear arrangement of a hypergraph that keeps its edges short, the small ones above all.
//!
//! Hubs would stand in the middle and pull everything else together, so they are taken out. Those that steer the rest
//! come first, and data that many processes write comes last.

use crate::ir::{OrderedSet, Set};

/// Sets of variables, each by its position in the system.
pub(super) type Edges = OrderedSet<Vec<usize>>;

/// A hub is in this many times as many edges as the median variable, and meets a third of all variables.
const HUB_DEGREE: f64 = 2.5;

/// `shared` says for every position whether many processes write it. `clocks` come first of all.
pub(super) fn arrange(members: Vec<usize>, edges: &Edges, clocks: &[usize], shared: &[bool]) -> Vec<usize> {
    let mut degrees = vec![0.0; shared.len()];
    for edge in edges {
        edge.iter().for_each(|member| degrees[*member] += 1.0 / (edge.len() - 1) as f64);
    }
    let mut sorted: Vec<f64> = members.iter().map(|member| degrees[*member]).filter(|degree| *degree > 0.0).collect();
    sorted.sort_by(f64::total_cmp);
    let typical = sorted.get(sorted.len() / 2).copied().unwrap_or(0.0);
    let neighbours =
        |member: usize| edges.iter().filter(|edge| edge.contains(&member)).flatten().collect::<Set<_>>().len();
    let is_hub = |at: &usize| degrees[*at] > HUB_DEGREE * typical && neighbours(*at) * 10 > members.len() * 3;
    let (hubs, others): (Vec<usize>, Vec<usize>) =
        members.iter().filter(|at| !clocks.contains(at)).partition(|at| is_hub(at));
    let (data, others): (Vec<usize>, Vec<usize>) = others.iter().partition(|at| shared[**at]);
    // What meets only one of those variables, as its old value does, stands right behind it.
    let partners = sole_partners(shared.len(), edges);
    let is_follower = |at: usize| partners[at].is_some_and(|leader| hubs.contains(&leader) || data.contains(&leader));
    let (followers, others): (Vec<usize>, Vec<usize>) = others.iter().partition(|at| is_follower(**at));
    let behind = |leader: &usize| Vec::from_iter(followers.iter().copied().filter(|at| partners[*at] == Some(*leader)));
    let [hubs, data] =
        [hubs, data].map(|leaders| Vec::from_iter(leaders.iter().flat_map(|at| [vec![*at], behind(at)].concat())));
    let is_local: Set<usize> = others.iter().copied().collect();

    let mut graph = Graph { touching: vec![Vec::new(); shared.len()], edges: Vec::new() };
    for edge in
        edges.iter().map(|edge| edge.iter().copied().filter(|at| is_local.contains(at)).collect()).collect::<Edges>()
    {
        if edge.len() > 1 {
            edge.iter().for_each(|member| graph.touching[*member].push(graph.edges.len()));
            let weight = (edge.len() as f64 - 1.0).powf(-1.5);
            graph.edges.push((edge, weight));
        }
    }
    let candidates = [graph.grown(&others), others].map(|start| graph.settled(start));
    let length = |order: &Vec<usize>| graph.length(&graph.places(order));
    let [grown, declared] = candidates;
    [clocks, &hubs, if length(&grown) < length(&declared) { &grown } else { &declared }, &data].concat()
}

/// For each variable that shares its edges with just one other, that one.
fn sole_partners(count: usize, edges: &Edges) -> Vec<Option<usize>> {
    let mut partners = vec![Set::<usize>::default(); count];
    for edge in edges {
        // Three members are enough to tell that there are several.
        edge.iter().for_each(|member| partners[*member].extend(edge.iter().take(3).filter(|other| *other != member)));
    }
    partners.iter().map(|all| all.iter().copied().next().filter(|_| all.len() == 1)).collect()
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

    fn places(&self, order: &[usize]) -> Vec<f64> {
        let mut places = vec![0.0; self.touching.len()];
        order.iter().enumerate().for_each(|(place, member)| places[*member] = place as f64);
        places
    }

    fn length(&self, places: &[f64]) -> f64 {
        let span = |edge: &[usize]| {
            let spots = edge.iter().map(|member| places[*member]);
            spots.clone().fold(0.0, f64::max) - spots.fold(f64::INFINITY, f64::min)
        };
        self.edges.iter().map(|(edge, weight)| weight * span(edge)).sum()
    }

    /// Moves each variable to the mean of the centres of its edges, for as long as that shortens them (FORCE).
    fn settled(&self, mut order: Vec<usize>) -> Vec<usize> {
        loop {
            let places = self.places(&order);
            let centre =
                |(edge, _): &(Vec<usize>, f64)| edge.iter().map(|at| places[*at]).sum::<f64>() / edge.len() as f64;
            let centres: Vec<f64> = self.edges.iter().map(centre).collect();
            let mut wanted = places.clone();
            for member in order.iter().filter(|member| !self.touching[**member].is_empty()) {
                let weights = || self.touching[*member].iter().map(|edge| self.edges[*edge].1);
                let pulls = self.touching[*member].iter().zip(weights()).map(|(edge, weight)| centres[*edge] * weight);
                wanted[*member] = pulls.sum::<f64>() / weights().sum::<f64>();
            }
            let mut moved = order.clone();
            moved.sort_by(|a, b| wanted[*a].total_cmp(&wanted[*b]));
            if self.length(&self.places(&moved)) >= 0.99 * self.length(&places) {
                return order;
            }
            order = moved;
        }
    }
}
