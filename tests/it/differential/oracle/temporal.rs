//! LTL by a tableau over the state graph, and CTL by fixpoints.
//!
//! A finite run refutes an LTL formula when the negation holds on it with nothing left owing to a next state.

use indexmap::IndexSet;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::graph::Graph;
use super::steps::System;
use crate::differential::syntax::{Expr, Op};

/// Negation normal form. A temporal operator is an index into `Tableau::operators`.
#[derive(Clone, PartialEq)]
enum Normal {
    Atom(Vec<bool>),
    And(Box<[Normal; 2]>),
    Or(Box<[Normal; 2]>),
    Temporal(usize),
}

#[derive(PartialEq)]
enum Operator {
    Next(Normal),
    Until(Normal, Normal),
    Release(Normal, Normal),
}

/// A state, and a bit for each operator that the next state owes something to.
type Node = (usize, usize);

/// The negation of a formula, to be satisfied.
pub struct Tableau<'a> {
    system: &'a System<'a>,
    graph: &'a Graph,
    operators: Vec<Operator>,
    negation: Normal,
}

/// How a formula fails. Lengths count transitions, the one that closes a lasso included.
pub struct Refutation {
    pub shortest_prefix: Option<usize>,
    pub has_lasso: bool,
    /// Only among the lassos within the bound that was asked for.
    pub shortest_lasso: Option<usize>,
}

impl<'a> Tableau<'a> {
    pub fn new(system: &'a System<'a>, graph: &'a Graph, formula: &Expr) -> Self {
        let mut tableau = Self { system, graph, operators: Vec::new(), negation: Normal::Atom(Vec::new()) };
        tableau.negation = tableau.normal(formula, false);
        tableau
    }

    pub fn operator_count(&self) -> usize {
        self.operators.len()
    }

    /// Whether every counterexample has a finite prefix that is one already.
    pub fn is_safety(&self) -> bool {
        !self.operators.iter().any(|operator| matches!(operator, Operator::Release(..)))
    }

    /// `formula` if `positive`, else its negation.
    fn normal(&mut self, formula: &Expr, positive: bool) -> Normal {
        let both =
            |conjoined, a, b| if conjoined { Normal::And(Box::new([a, b])) } else { Normal::Or(Box::new([a, b])) };
        match formula {
            Expr::Spelled(_, meaning) => self.normal(meaning, positive),
            Expr::Not(inner) => self.normal(inner, !positive),
            Expr::Binary(op @ (Op::And | Op::Or | Op::Implies), sides) => {
                let left = self.normal(&sides[0], positive != (*op == Op::Implies));
                both((*op == Op::And) == positive, left, self.normal(&sides[1], positive))
            }
            Expr::Binary(op @ (Op::Iff | Op::Xor), sides) => {
                let alike = (*op == Op::Iff) == positive;
                let mut case = |left| both(true, self.normal(&sides[0], left), self.normal(&sides[1], left == alike));
                both(false, case(true), case(false))
            }
            Expr::Temporal(name, args) => {
                let p = self.normal(&args[0], positive);
                let q = args.get(1).map(|q| self.normal(q, positive));
                let strong = matches!(*name, "F" | "U" | "M") == positive;
                let until = |a, b| if strong { Operator::Until(a, b) } else { Operator::Release(a, b) };
                let operator = match (*name, q) {
                    ("X", _) => Operator::Next(p),
                    (_, None) => until(Normal::Atom(vec![strong; self.graph.states.len()]), p),
                    ("U" | "R", Some(q)) => until(p, q),
                    // W(p, q) is R(q, p OR q), and M(p, q) is U(q, p AND q).
                    (_, Some(q)) => until(q.clone(), both(strong, p, q)),
                };
                Normal::Temporal(self.operators.iter().position(|known| *known == operator).unwrap_or_else(|| {
                    self.operators.push(operator);
                    self.operators.len() - 1
                }))
            }
            _ => Normal::Atom(self.graph.truth(self.system, formula).iter().map(|truth| *truth == positive).collect()),
        }
    }

    fn holds(&self, formula: &Normal, node: Node) -> bool {
        match formula {
            Normal::Atom(truth) => truth[node.0],
            Normal::And(sides) => sides.iter().all(|side| self.holds(side, node)),
            Normal::Or(sides) => sides.iter().any(|side| self.holds(side, node)),
            Normal::Temporal(index) => {
                let owed = node.1 >> index & 1 == 1;
                match &self.operators[*index] {
                    Operator::Next(_) => owed,
                    Operator::Until(p, q) => self.holds(q, node) || owed && self.holds(p, node),
                    Operator::Release(p, q) => self.holds(q, node) && (owed || self.holds(p, node)),
                }
            }
        }
    }

    fn bits(&self, is_set: impl Fn(usize, &Operator) -> bool) -> usize {
        self.operators.iter().enumerate().map(|(index, operator)| usize::from(is_set(index, operator)) << index).sum()
    }

    /// The debts that `node` can pay.
    fn pays(&self, node: Node) -> usize {
        self.bits(|index, operator| match operator {
            Operator::Next(p) => self.holds(p, node),
            _ => self.holds(&Normal::Temporal(index), node),
        })
    }

    /// The untils that `node` puts off. A loop must not put one off everywhere.
    fn postpones(&self, node: Node) -> usize {
        node.1 & self.bits(|_, operator| matches!(operator, Operator::Until(_, q) if !self.holds(q, node)))
    }

    pub fn refutation(&self, lasso_bound: usize) -> Refutation {
        let width = 1 << self.operators.len();
        let nodes_of = |state| (0..width).map(move |owed| (state, owed));
        let pays: Vec<_> = (0..self.graph.states.len()).flat_map(nodes_of).map(|node| self.pays(node)).collect();
        let mut nodes: IndexSet<Node> =
            self.graph.initial().flat_map(nodes_of).filter(|node| self.holds(&self.negation, *node)).collect();
        let mut depths = vec![0; nodes.len()];
        let mut successors: Vec<Vec<usize>> = Vec::new();
        while let Some(&(state, owed)) = nodes.get_index(successors.len()) {
            let candidates = self.graph.successors[state].iter().flat_map(|next| nodes_of(*next));
            let paying = candidates.filter(|next| owed & !pays[next.0 * width + next.1] == 0);
            let depth = depths[successors.len()];
            successors.push(paying.map(|next| nodes.insert_full(next).0).collect());
            depths.resize(nodes.len(), depth + 1);
        }
        let product = Product { postponed: nodes.iter().map(|node| self.postpones(*node)).collect(), successors };
        let recurrent = product.recurrent();
        let mut shortest_lasso = None;
        for &node in &recurrent {
            let budget = shortest_lasso.map_or(lasso_bound, |length| length - 1).saturating_sub(depths[node]);
            shortest_lasso = product.shortest_loop(node, budget).map(|length| depths[node] + length).or(shortest_lasso);
        }
        let shortest_prefix = nodes.iter().position(|(_, owed)| *owed == 0).map(|node| depths[node]);
        Refutation { shortest_prefix, has_lasso: !recurrent.is_empty(), shortest_lasso }
    }
}

struct Product {
    successors: Vec<Vec<usize>>,
    postponed: Vec<usize>,
}

impl Product {
    /// The nodes that lie on a loop that keeps every promise.
    fn recurrent(&self) -> Vec<usize> {
        let edges = self.successors.iter().enumerate().flat_map(|(from, all)| all.iter().map(move |to| (from, *to)));
        let components = kosaraju_scc(&DiGraph::<(), (), usize>::from_edges(edges));
        let fair = |members: &Vec<NodeIndex<usize>>| {
            let first = members[0].index();
            (members.len() > 1 || self.successors[first].contains(&first))
                && members.iter().fold(usize::MAX, |always, node| always & self.postponed[node.index()]) == 0
        };
        let mut nodes: Vec<_> = components.into_iter().filter(fair).flatten().map(NodeIndex::index).collect();
        nodes.sort_unstable();
        nodes
    }

    fn shortest_loop(&self, start: usize, budget: usize) -> Option<usize> {
        let mut frontier = IndexSet::from([(start, self.postponed[start])]);
        (1..=budget).find(|_| {
            let onward = |&(node, always): &(usize, usize)| {
                self.successors[node].iter().map(move |next| (*next, always & self.postponed[*next]))
            };
            frontier = frontier.iter().flat_map(onward).collect();
            frontier.contains(&(start, 0))
        })
    }
}

fn complement(set: &[bool]) -> Vec<bool> {
    set.iter().map(|member| !member).collect()
}

fn some_successor(graph: &Graph, set: &[bool]) -> Vec<bool> {
    graph.successors.iter().map(|all| all.iter().any(|next| set[*next])).collect()
}

/// `EU(p, q)`, the least fixpoint, or if not `until` then `ER(p, q)`, the greatest.
fn exists_path(graph: &Graph, until: bool, p: &[bool], q: &[bool]) -> Vec<bool> {
    let mut set = vec![!until; q.len()];
    loop {
        let onward = some_successor(graph, &set);
        let rule = |s: usize| if until { q[s] || p[s] && onward[s] } else { q[s] && (p[s] || onward[s]) };
        let refined: Vec<_> = (0..q.len()).map(rule).collect();
        if refined == set {
            return set;
        }
        set = refined;
    }
}

pub fn has_infinite_run(graph: &Graph) -> bool {
    let size = graph.states.len();
    exists_path(graph, false, &vec![false; size], &vec![true; size]).contains(&true)
}

/// Whether a CTL formula holds, for each state.
pub fn ctl(system: &System, graph: &Graph, formula: &Expr) -> Vec<bool> {
    let of = |formula| ctl(system, graph, formula);
    match formula {
        Expr::Not(inner) => complement(&of(inner)),
        Expr::Binary(op @ (Op::And | Op::Or | Op::Implies | Op::Iff | Op::Xor), sides) => {
            let connect = |(p, q): (bool, bool)| match op {
                Op::And => p && q,
                Op::Or => p || q,
                Op::Implies => !p || q,
                _ => (p == q) == (*op == Op::Iff),
            };
            of(&sides[0]).into_iter().zip(of(&sides[1])).map(connect).collect()
        }
        Expr::Temporal(name, args) => {
            let universal = name.starts_with('A');
            let dual = |set: Vec<bool>| if universal { complement(&set) } else { set };
            let until = name.ends_with(['F', 'U']) != universal;
            let p = dual(of(&args[0]));
            dual(match args.get(1) {
                Some(q) => exists_path(graph, until, &p, &dual(of(q))),
                None if name.ends_with('X') => some_successor(graph, &p),
                None => exists_path(graph, until, &vec![until; p.len()], &p),
            })
        }
        _ => graph.truth(system, formula),
    }
}
