//! Warns of definitions and next values that depend on each other. Such equations are legal, but seldom meant.
//!
//! A warning needs a cycle that is certain, element by element and within one step. A read whose index is computed
//! from a bound name, such as `a'[i - 1]`, is taken to be a link of a chain, and is not followed.

use std::rc::Rc;

use petgraph::prelude::{DiGraph, NodeIndex};

use super::tree::*;
use crate::diagnostic::{Diagnostic, Span};
use crate::ir::{Map, Set};

/// Modules visited, and steps of the search for one cycle. Past this, nothing more is reported.
const BUDGET: usize = 50_000;

#[derive(Clone, PartialEq)]
enum Key {
    Part(usize),
    /// One index, by its fingerprint.
    Fixed(Rc<str>),
    /// Every index alike.
    Each,
    Computed,
}

#[derive(Clone)]
struct Place {
    /// In the outermost interface.
    slot: usize,
    path: Vec<Key>,
}

impl Place {
    fn then(&self, key: Key) -> Place {
        Place { slot: self.slot, path: self.path.iter().cloned().chain([key]).collect() }
    }

    /// Whether reading this place reads all or part of `written`, for certain.
    fn reads(&self, written: &Place) -> bool {
        self.slot == written.slot
            && self.path.iter().zip(&written.path).all(|(a, b)| a == b)
            && written.path.iter().skip(self.path.len()).all(|key| *key == Key::Each)
    }
}

struct Equation {
    target: Place,
    reads: Vec<Place>,
    /// The choices under which it holds: which choice, and which of its options.
    choices: Vec<(usize, usize)>,
    primed: bool,
    span: Span,
}

/// The choice between the initial state and a step.
const PHASE: usize = 0;

struct Collector<'a> {
    tables: &'a Tables,
    equations: Vec<Equation>,
    visited: Set<ModuleId>,
    /// Counts the modules visited, and so names each choice.
    visits: usize,
    keys: Map<LocalId, Key>,
    shared: Map<LocalId, Place>,
    /// The options that a step takes to move the current module.
    moving: Vec<(usize, usize)>,
}

pub fn warnings(tables: &Tables) -> Vec<Diagnostic> {
    let mut collector = Collector {
        tables,
        equations: Vec::new(),
        visited: Set::default(),
        visits: PHASE,
        keys: Map::default(),
        shared: Map::default(),
        moving: Vec::new(),
    };
    let mut warnings = Vec::new();
    // A cycle in a part is a cycle in the whole, so only the outermost modules are searched.
    let written_out =
        tables.assertions.iter().filter(|assertion| !matches!(assertion.module.kind, ModuleKind::Instance(..)));
    written_out.for_each(|assertion| warnings.extend(collector.search(&assertion.module)));
    for (at, declaration) in tables.modules.iter().enumerate().rev() {
        if !collector.visited.contains(&ModuleId(at)) {
            collector.fix(&declaration.parameters);
            warnings.extend(collector.search(&declaration.body));
        }
    }
    let mut seen = Set::default();
    warnings.retain(|warning| seen.insert(warning.span));
    warnings
}

impl Collector<'_> {
    fn search(&mut self, module: &Module) -> Vec<Diagnostic> {
        let places: Vec<_> = (0..module.interface.len()).map(|slot| Place { slot, path: Vec::new() }).collect();
        self.module(module, &places);
        let equations = std::mem::take(&mut self.equations);
        cycles(&equations).into_iter().map(|cycle| warning(&cycle, &module.interface)).collect()
    }

    fn fix(&mut self, locals: &[LocalId]) {
        self.keys.extend(locals.iter().map(|id| (*id, Key::Fixed(format!("{id:?}").into()))));
    }

    fn module(&mut self, module: &Module, places: &[Place]) {
        self.visits += 1;
        if self.visits > BUDGET {
            return;
        }
        let (tables, choice) = (self.tables, self.visits);
        let place = |name: &Symbol| places[module.interface.get_index_of(name).expect("the interface has it")].clone();
        match &module.kind {
            ModuleKind::Base(base) => self.base(base, places, choice),
            ModuleKind::Instance(id, arguments) => {
                self.visited.insert(*id);
                let keys: Vec<_> = arguments.iter().map(|argument| self.key(argument)).collect();
                self.keys.extend(tables[*id].parameters.iter().copied().zip(keys));
                self.module(&tables[*id].body, places);
            }
            ModuleKind::Compose(how, parts) => {
                let shares = module.share_out(parts, places, |pair, side| pair.then(Key::Part(side)));
                for (side, (own, places)) in parts.iter().zip(shares).enumerate() {
                    let outer = self.moving.len();
                    self.moving.extend((*how == Composition::Asynchronous).then_some((choice, side)));
                    self.module(own, &places);
                    self.moving.truncate(outer);
                }
            }
            ModuleKind::Indexed(_, index, body) => {
                self.keys.insert(*index, Key::Each);
                let place = |(variable, place): (&Variable, &Place)| match variable.access {
                    Access::Local => place.then(Key::Each),
                    _ => place.clone(),
                };
                self.module(body, &body.interface.values().zip(places).map(place).collect::<Vec<_>>());
            }
            ModuleKind::Hide(body) => self.module(body, places),
            ModuleKind::Rename(targets, body) => {
                let renamed = |name: &Symbol| match targets.iter().find(|(from, _)| from == name) {
                    None => Some(place(name)),
                    Some((_, Target::Variable(new))) => Some(place(new)),
                    Some((_, Target::Place(target))) => self.place(target, &[], false),
                };
                if let Some(places) = body.interface.keys().map(renamed).collect::<Option<Vec<_>>>() {
                    self.module(body, &places);
                }
            }
            ModuleKind::With(added, body) => {
                self.shared.extend(added.iter().map(|id| (*id, place(&tables[*id].name.name))));
                self.module(body, &body.interface.keys().map(place).collect::<Vec<_>>());
            }
            ModuleKind::Invalid => {}
        }
    }

    fn base(&mut self, base: &Base, places: &[Place], choice: usize) {
        self.definitions(&base.definitions, places, false, &[]);
        let stepping = [&self.moving[..], &[(PHASE, 1)]].concat();
        for (rules, primed, choices) in
            [(&base.initialization, false, vec![(PHASE, 0)]), (&base.transition, true, stepping)]
        {
            self.definitions(&rules.definitions, places, primed, &choices);
            for (option, command) in rules.commands.iter().enumerate() {
                self.fix(&command.indices);
                self.definitions(&command.assignments, places, primed, &[&choices[..], &[(choice, option)]].concat());
            }
        }
    }

    fn definitions(&mut self, definitions: &[Definition], places: &[Place], primed: bool, choices: &[(usize, usize)]) {
        for definition in definitions {
            match definition {
                Definition::Forall(indices, inner) => {
                    self.keys.extend(indices.iter().map(|id| (*id, Key::Each)));
                    self.definitions(inner, places, primed, choices);
                }
                Definition::Assign(Assignment { slot, path, chooses, value, span }) => {
                    let mut target = path.iter().fold(places[*slot].clone(), |place, step| place.then(self.step(step)));
                    let mut value = value;
                    while let (ExprKind::Array(function) | ExprKind::Lambda(function), false) = (&*value.kind, chooses)
                    {
                        self.keys.extend(function.parameters.iter().map(|id| (*id, Key::Each)));
                        (target, value) = (target.then(Key::Each), &function.body);
                    }
                    let mut reads = Vec::new();
                    self.reads(value, places, primed, &mut reads);
                    if !reads.is_empty() && !target.path.contains(&Key::Computed) {
                        self.equations.push(Equation { target, reads, choices: choices.to_vec(), primed, span: *span });
                    }
                }
            }
        }
    }

    fn reads(&self, expr: &Expr, places: &[Place], primed: bool, reads: &mut Vec<Place>) {
        match self.place(expr, places, primed) {
            Some(place) => {
                reads.extend((!place.path.contains(&Key::Computed)).then_some(place));
                let indices = expr.as_place().into_iter().flat_map(|(_, _, path)| path).filter_map(Step::argument);
                indices.for_each(|index| self.reads(index, places, primed, reads));
            }
            None => expr.for_each_child(|child| self.reads(child, places, primed, reads)),
        }
    }

    fn place(&self, expr: &Expr, places: &[Place], in_next: bool) -> Option<Place> {
        match &*expr.kind {
            ExprKind::State { slot, primed } if *primed == in_next => places.get(*slot).cloned(),
            ExprKind::Local(id) => self.shared.get(id).cloned(),
            ExprKind::Access(base, step) => Some(self.place(base, places, in_next)?.then(self.step(step))),
            _ => None,
        }
    }

    fn step(&self, step: &Step) -> Key {
        match step {
            Step::Part(at) => Key::Part(*at),
            Step::Apply(index) => self.key(index),
        }
    }

    fn key(&self, index: &Expr) -> Key {
        fn mentions_local(expr: &Expr) -> bool {
            matches!(*expr.kind, ExprKind::Local(_)) || expr.any_child(mentions_local)
        }
        match &*index.kind {
            ExprKind::Local(id) => self.keys.get(id).cloned().unwrap_or(Key::Computed),
            _ if mentions_local(index) => Key::Computed,
            _ => {
                let mut fingerprint = String::new();
                self.tables.fingerprint(index, &mut fingerprint);
                Key::Fixed(fingerprint.into())
            }
        }
    }
}

/// One cycle for each group of equations that depend on each other, if one state can follow it all the way round.
fn cycles(equations: &[Equation]) -> Vec<Vec<&Equation>> {
    let mut graph = DiGraph::<&Equation, ()>::new();
    let mut writers = Map::<usize, Vec<NodeIndex>>::default();
    for equation in equations {
        writers.entry(equation.target.slot).or_default().push(graph.add_node(equation));
    }
    for reader in graph.node_indices() {
        for read in &graph[reader].reads {
            for writer in writers.get(&read.slot).into_iter().flatten() {
                if read.reads(&graph[*writer].target) && together(graph[reader], graph[*writer]) {
                    graph.add_edge(reader, *writer, ());
                }
            }
        }
    }
    let mut budget = BUDGET;
    let find = |mut component: Vec<NodeIndex>| {
        component.sort();
        let mut paths = component.iter().map(|start| vec![*start]);
        let path = paths.find_map(|mut path| close(&graph, &component, &mut path, &mut budget).then_some(path))?;
        Some(path.into_iter().map(|node| graph[node]).collect())
    };
    petgraph::algo::tarjan_scc(&graph).into_iter().filter_map(find).collect()
}

fn together(a: &Equation, b: &Equation) -> bool {
    a.choices.iter().all(|(choice, option)| b.choices.iter().all(|other| other.0 != *choice || other.1 == *option))
}

/// Extends `path` within `component` until it comes back to its start.
fn close(
    graph: &DiGraph<&Equation, ()>,
    component: &[NodeIndex],
    path: &mut Vec<NodeIndex>,
    budget: &mut usize,
) -> bool {
    for next in graph.neighbors(path[path.len() - 1]).filter(|next| component.binary_search(next).is_ok()) {
        if next == path[0] {
            return true;
        }
        if *budget > 0 && path.iter().all(|node| *node != next && together(graph[*node], graph[next])) {
            *budget -= 1;
            path.push(next);
            if close(graph, component, path, budget) {
                return true;
            }
            path.pop();
        }
    }
    false
}

fn warning(cycle: &[&Equation], interface: &Interface) -> Diagnostic {
    let prime = if cycle.iter().any(|equation| equation.primed) { "'" } else { "" };
    let name = |equation: &Equation| format!("`{}{prime}`", interface.keys()[equation.target.slot]);
    let ring: Vec<_> = cycle.iter().chain(&cycle[..1]).map(|equation| name(equation)).collect();
    let what = if prime.is_empty() { "definitions" } else { "next values" };
    let warning = Diagnostic::warning(cycle[0].span, format!("a cycle of {what}: {}", ring.join(" reads ")))
        .help("they are simultaneous equations, which may have many solutions or none");
    cycle
        .iter()
        .zip(&ring[1..])
        .fold(warning, |warning, (equation, read)| warning.label(equation.span, format!("this reads {read}")))
}
