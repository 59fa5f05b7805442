//! Guesses permutations of array elements under which the system looks the same.
//!
//! The guess sees only which commands read and write which elements, so it also finds the near symmetry of processes
//! that a loop scans in order, and of arrays whose index is computed. It can be wrong: the solver must confirm each
//! lemma that it suggests. The search is by colour refinement, with no backtracking.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::ir::{Map, Op, OrderedMap, Relation, Set, System, Term};

/// How many edges the search may visit.
const EFFORT: usize = 5_000_000;

/// What each element that moves is replaced by.
pub(super) type Permutation = Vec<(Term, Term)>;

type Colours = Vec<u64>;

#[derive(Clone, Copy, Hash)]
enum Edge {
    Reads,
    Writes,
    PartOf,
}

#[derive(Default)]
struct Graph {
    colours: Colours,
    edges: Vec<(usize, Edge, usize)>,
    /// The node of each variable, each application of a function to constants, and each test of an identity.
    elements: OrderedMap<Term, usize>,
    effort: usize,
}

fn hash(value: impl std::hash::Hash) -> u64 {
    let mixed = FxBuildHasher.hash_one(value);
    // Colours are added up, and the plain hash is too nearly linear for that.
    (mixed ^ mixed >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(31)
}

/// The element that the term reads, and its access path without the indices.
fn element(term: Term) -> Option<(Term, String)> {
    match (term.op(), term.args()) {
        (Op::Var(var) | Op::Next(var), _) => {
            let pieces = var.name().split('[').map(|piece| piece.rsplit(']').next().unwrap_or(piece));
            Some((Term::var(*var), pieces.collect()))
        }
        (Op::Select, &[array, index]) if index.as_value().is_some() => {
            element(array).map(|(array, family)| (array.select(index), family + "()"))
        }
        _ => None,
    }
}

/// A test such as `owner = 3`, where a variable outside all arrays may hold the index of a process.
fn identity(test: Term) -> Option<(Term, String)> {
    let var = test.subject().as_var().filter(|_| matches!(test.op(), Op::Compare(Relation::Equal, _)))?;
    (var.value_count().is_some() && !var.name().contains('[')).then(|| (test, format!("{} =", var.name())))
}

impl Graph {
    fn of(system: &System) -> Graph {
        let mut graph = Graph { effort: EFFORT, ..Graph::default() };
        let everywhere = graph.node(0);
        for condition in system.constraints.iter().flat_map(|constraint| constraint.conjuncts()) {
            graph.part(everywhere, None, condition);
        }
        for (var, definition) in system.definitions() {
            graph.part(everywhere, Some(Term::var(var)), definition);
        }
        for (_, command) in system.step.commands() {
            let node = graph.node(hash(command.origin.as_ref().map(|origin| origin.span)));
            graph.part(node, None, command.guard);
            command.relation.conjuncts().into_iter().for_each(|condition| graph.part(node, None, condition));
            for update in command.changes() {
                graph.part(node, Some(Term::var(update.var)), update.value.unwrap_or(Term::bool(true)));
            }
        }
        graph
    }

    fn node(&mut self, colour: u64) -> usize {
        self.colours.push(colour);
        self.colours.len() - 1
    }

    fn part(&mut self, whole: usize, target: Option<Term>, source: Term) {
        let part = self.node(1);
        self.edges.push((part, Edge::PartOf, whole));
        for (edge, root) in target.map(|target| (Edge::Writes, target)).into_iter().chain([(Edge::Reads, source)]) {
            Term::walk([root], |term| {
                self.effort = self.effort.saturating_sub(10);
                self.join(part, edge, identity(term));
                !self.join(part, edge, element(term)) && self.effort > 0
            });
        }
        let assigned = target.filter(|_| source.as_number().is_some()).map(|target| target.equals(source));
        self.join(part, Edge::Writes, assigned.and_then(identity));
    }

    /// False if there is no element.
    fn join(&mut self, part: usize, edge: Edge, element: Option<(Term, String)>) -> bool {
        let Some((element, family)) = element else { return false };
        let known = self.elements.get(&element).copied();
        let node = known.unwrap_or_else(|| self.node(hash((family, element.sort()))));
        self.elements.insert(element, node);
        self.edges.push((part, edge, node));
        true
    }

    /// Gives `node` a colour of its own, and lets each node take on the colours of its neighbours until none is new.
    fn refine(&mut self, mut colours: Colours, node: Option<usize>) -> Option<Colours> {
        if let Some(node) = node {
            colours[node] = hash((colours[node], "chosen"));
        }
        let mut classes = 0;
        loop {
            self.effort = self.effort.checked_sub(self.edges.len() + 4 * colours.len())?;
            let mut next: Colours = colours.iter().map(hash).collect();
            for (from, edge, to) in &self.edges {
                next[*from] = next[*from].wrapping_add(hash((colours[*to], edge, true)));
                next[*to] = next[*to].wrapping_add(hash((colours[*from], edge, false)));
            }
            colours = next;
            let count = colours.iter().collect::<Set<_>>().len();
            if std::mem::replace(&mut classes, count) >= count {
                return Some(colours);
            }
        }
    }

    /// The nodes of the elements of each colour.
    fn classes(&self, colours: &Colours) -> OrderedMap<u64, Vec<usize>> {
        let mut classes = OrderedMap::<u64, Vec<usize>>::default();
        self.elements.values().for_each(|node| classes.entry(colours[*node]).or_default().push(*node));
        classes
    }

    /// A permutation that keeps the colours, takes `from` to `to`, and moves little else.
    fn matching(&mut self, colours: &Colours, from: usize, to: usize) -> Option<Permutation> {
        let (mut left, mut right) =
            (self.refine(colours.clone(), Some(from))?, self.refine(colours.clone(), Some(to))?);
        loop {
            let (sources, targets) = (self.classes(&left), self.classes(&right));
            let pairs = sources
                .iter()
                .map(|(colour, own)| Some((own, targets.get(colour).filter(|other| other.len() == own.len())?)));
            let moved: Vec<_> =
                pairs.collect::<Option<Vec<_>>>()?.into_iter().filter(|(own, other)| own != other).collect();
            let Some((own, other)) = moved.iter().find(|(own, _)| own.len() > 1) else {
                let terms: Map<usize, Term> = self.elements.iter().map(|(term, node)| (*node, *term)).collect();
                return Some(moved.iter().map(|(own, other)| (terms[&own[0]], terms[&other[0]])).collect());
            };
            // Once those that must move are paired, the rest of the class can stay.
            let only_in = |class: &[usize], rival: &[usize]| class.iter().copied().find(|node| !rival.contains(node));
            let (from, to) = only_in(own, other).zip(only_in(other, own))?;
            (left, right) = (self.refine(left, Some(from))?, self.refine(right, Some(to))?);
        }
    }
}

/// Permutations that generate the guessed symmetries.
pub(super) fn guess_symmetries(system: &System) -> Vec<Permutation> {
    let mut graph = Graph::of(system);
    let mut found = Vec::new();
    let mut colouring = graph.refine(graph.colours.clone(), None);
    while let Some(colours) = colouring
        && let Some(class) = graph.classes(&colours).into_values().filter(|class| class.len() > 1).min_by_key(Vec::len)
    {
        // With the first element fixed, later rounds permute the others.
        let swap = class[1..].iter().find_map(|other| graph.matching(&colours, class[0], *other));
        found.extend(swap);
        colouring = graph.refine(colours, Some(class[0]));
    }
    found
}
