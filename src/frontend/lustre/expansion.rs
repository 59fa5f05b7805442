//! From templates to one system. A state of the system is one step of the program: the inputs of that step, and the
//! values that streams had at the one before. Every stream is then a definition, until `retiming`.
//!
//! A call on a clock is computed at every step, and what it gives while it sleeps is of no meaning. So each of its
//! streams that is remembered or has a range keeps its old value then, and nothing that it claims or assumes counts.

use std::collections::VecDeque;
use std::rc::Rc;

use petgraph::prelude::DiGraphMap;
use petgraph::visit::{DfsEvent, depth_first_search};

use super::retiming::retime;
use super::template::{Model, Stream};
use crate::diagnostic::{Diagnostic, Span};
use crate::frontend::limits::{Allowance, inline_definitions};
use crate::ir::{
    Action, Command, Hazard, Interval, Map, OrderedMap, OrderedSet, Rewriter, Role, Signal, SignalKind, Sort, Stage,
    System, Term, Var, Visit, dependency_order,
};

/// Beyond the making of its variable and its terms.
const STEPS_A_LEAF: usize = 8;

pub struct Expansion {
    pub system: Rc<System>,
    pub properties: OrderedMap<String, (Term, Span)>,
    /// By the name of the property.
    pub premises: Map<String, (Term, Span)>,
    /// Streams of which each reads the next within a step, and the last the first, with their places.
    pub cycle: Vec<(Var, Span)>,
    /// What the streams that the source does not name stand for.
    pub unnamed: Map<Var, Term>,
}

/// Of equal streams, the least is the best to show: those of the top node, then those of calls, then unnamed ones.
pub fn preference(stream: Var) -> impl Ord {
    (is_unnamed(stream), stream.name().contains('~'), stream)
}

fn is_unnamed(stream: Var) -> bool {
    stream.name().starts_with('~') || stream.name().contains(".~")
}

struct Instance {
    node: usize,
    /// Counts the calls of the node. The top node has none.
    ordinal: Option<usize>,
    active: Term,
    is_recorded: bool,
    arguments: Vec<(Term, Span)>,
}

/// An instance's copy of each leaf of its template.
type Copies = Rc<Map<Var, Var>>;
type Renaming = Rewriter<fn(Term) -> Option<Term>>;

struct Expander<'m> {
    model: &'m Model,
    system: System,
    properties: OrderedMap<String, (Term, Span)>,
    premises: Map<String, (Term, Span)>,
    /// By node and ordinal.
    copies: Map<(usize, Option<usize>), Copies>,
    call_counts: Vec<usize>,
    waiting: VecDeque<Instance>,
    /// For a leaf, its value at the step before.
    memories: OrderedMap<Var, Var>,
    /// For a clock, a leaf that holds until it ticks, and the flag that remembers that leaf and starts true.
    flags: OrderedMap<Term, (Var, Var)>,
    allowance: Allowance,
}

pub fn expand(model: &Model, top: usize) -> Result<Expansion, Diagnostic> {
    let (name, template) = model.nodes.get_index(top).expect("the node exists");
    let whole = template.span.expect("a node that was checked has a place");
    let mut expander = Expander {
        model,
        system: System { name: name.to_string(), ..System::default() },
        properties: OrderedMap::default(),
        premises: Map::default(),
        copies: Map::default(),
        call_counts: vec![0; model.nodes.len()],
        waiting: [Instance {
            node: top,
            ordinal: None,
            active: Term::bool(true),
            is_recorded: true,
            arguments: Vec::new(),
        }]
        .into(),
        memories: OrderedMap::default(),
        flags: OrderedMap::default(),
        allowance: Allowance::default(),
    };
    expander.declare_constants();
    while let Some(instance) = expander.waiting.pop_front() {
        let place = model.nodes[instance.node].span.unwrap_or(whole);
        let note = || Allowance::refusal(place).label(whole, "with every call in this node written out");
        expander.instantiate(&instance).ok_or_else(note)?;
    }
    expander.check_probes()?;
    expander.finish(whole)
}

impl Expander<'_> {
    fn declare_constants(&mut self) {
        for (name, stream) in &self.model.parameters {
            stream.leaves.iter().for_each(|leaf| self.system.declare(*leaf, Role::Constant, Some(stream.span)));
            self.add_signal(name.to_string(), SignalKind::Constant, stream, |leaf| leaf);
        }
        self.model.functions.iter().for_each(|table| self.system.declare(*table, Role::Constant, None));
    }

    fn add_signal(&mut self, name: String, kind: SignalKind, stream: &Stream, copy: impl Fn(Var) -> Var) {
        let shape = stream.ty.shape(&mut stream.leaves.iter().map(|leaf| Term::var(copy(*leaf))));
        self.system.signals.push(Signal { name, kind, shape });
    }

    fn prefix(&self, node: usize, ordinal: Option<usize>) -> String {
        let name = self.model.nodes.get_index(node).map(|(name, _)| name);
        name.zip(ordinal).map_or(String::new(), |(name, ordinal)| format!("{name}~{ordinal}."))
    }

    /// `None` if the program has grown too large.
    fn copies(&mut self, node: usize, ordinal: Option<usize>) -> Option<Copies> {
        if let Some(known) = self.copies.get(&(node, ordinal)) {
            return Some(known.clone());
        }
        let (prefix, mut copies) = (self.prefix(node, ordinal), Map::default());
        for stream in self.model.nodes[node].streams.values() {
            for leaf in &stream.leaves {
                let copy = Var::create(format!("{prefix}{}", leaf.name()), leaf.sort(), leaf.range().clone(), false);
                self.system.declare(copy, Role::Input, Some(stream.span));
                copies.insert(*leaf, copy);
            }
        }
        self.allowance
            .spend(STEPS_A_LEAF * (4 + copies.len()))
            .then(|| self.copies.entry((node, ordinal)).or_insert(Rc::new(copies)).clone())
    }

    fn memory(&mut self, leaf: Var) -> Term {
        let create = || Var::create(format!("pre {}", leaf.name()), leaf.sort(), leaf.range().clone(), false);
        Term::var(*self.memories.entry(leaf).or_insert_with(create))
    }

    /// True up to and at the first tick of a clock. All the calls on one clock share it.
    fn flag(&mut self, active: Term, waiting: Var) -> Term {
        let (_, flag) = self.flags.entry(active).or_insert_with(|| {
            let name = if active.is_true() { "(true -> false)".to_owned() } else { format!("pre {}", waiting.name()) };
            (waiting, Var::new(name, Sort::Bool))
        });
        Term::var(*flag)
    }

    fn instantiate(&mut self, instance: &Instance) -> Option<()> {
        let (template, active) = (&self.model.nodes[instance.node], instance.active);
        let copies = self.copies(instance.node, instance.ordinal)?;
        let mut renaming = Rewriter::substitution();
        for leaf in template.streams.values().flat_map(|stream| &stream.leaves) {
            renaming.bind(Term::var(*leaf), Term::var(copies[leaf]));
        }
        for (leaf, before) in template.previous.iter().filter(|(leaf, _)| copies.contains_key(*leaf)) {
            renaming.bind(Term::var(*before), self.memory(copies[leaf]));
        }
        if let Some((waiting, first)) = template.first {
            let flag = self.flag(active, copies[&waiting]);
            self.system.declare(copies[&waiting], Role::Defined(flag & !active), None);
            renaming.bind(Term::var(first), flag);
        }
        self.start_calls(instance, &mut renaming)?;

        let inputs = template.leaves_of(SignalKind::Input).zip(instance.arguments.iter().copied());
        let equations =
            template.definitions.iter().map(|(leaf, (value, span))| (*leaf, (renaming.rewrite(*value), *span)));
        for (leaf, (value, span)) in inputs.chain(equations) {
            let held = !active.is_true() && (template.previous.contains_key(&leaf) || *leaf.range() != Interval::ALL);
            let value = if held { active.ite(value, self.memory(copies[&leaf])) } else { value };
            self.system.declare(copies[&leaf], Role::Defined(value), Some(span));
        }
        self.add_statements(instance, &copies, &mut renaming);
        self.allowance.spend(0).then_some(())
    }

    fn start_calls(&mut self, instance: &Instance, renaming: &mut Renaming) -> Option<()> {
        let (template, active) = (&self.model.nodes[instance.node], instance.active);
        for probe in &template.probes {
            let copies = self.copies(probe.node, Some(probe.ordinal))?;
            for (stand_in, leaf) in probe.leaves.iter().zip(&self.model.nodes[probe.node].streams[&probe.stream].leaves)
            {
                renaming.bind(Term::var(*stand_in), Term::var(copies[leaf]));
                // The call's own memory, and no copy of it: a lemma must speak of the state that the call reads.
                if let Some(before) = template.previous.get(stand_in) {
                    renaming.bind(Term::var(*before), self.memory(copies[leaf]));
                }
            }
        }
        // A call stands behind those that its arguments make.
        for call in &template.calls {
            let ordinal = Some(self.call_counts[call.node]);
            self.call_counts[call.node] += 1;
            let copies = self.copies(call.node, ordinal)?;
            for (stand_in, output) in call.results.iter().zip(self.model.nodes[call.node].leaves_of(SignalKind::Output))
            {
                renaming.bind(Term::var(*stand_in), Term::var(copies[&output]));
            }
            let arguments = call.arguments.iter().map(|(value, span)| (renaming.rewrite(*value), *span)).collect();
            let active = active & renaming.rewrite(call.clock);
            self.waiting.push_back(Instance {
                node: call.node,
                ordinal,
                active,
                is_recorded: instance.is_recorded && call.is_recorded,
                arguments,
            });
        }
        Some(())
    }

    fn add_statements(&mut self, instance: &Instance, copies: &Map<Var, Var>, renaming: &mut Renaming) {
        let (template, active) = (&self.model.nodes[instance.node], instance.active);
        let prefix = self.prefix(instance.node, instance.ordinal);
        for assumption in &template.assumptions {
            self.system.constraints.extend(active.implies(renaming.rewrite(*assumption)).conjuncts());
        }
        for hazard in &template.hazards {
            self.system
                .hazards
                .push(Hazard { condition: active & renaming.rewrite(hazard.condition), ..hazard.clone() });
        }
        for Visit { site, reach, values } in template.visits.iter().filter(|_| instance.is_recorded) {
            let (reach, values) =
                (active & renaming.rewrite(*reach), values.iter().map(|value| renaming.rewrite(*value)));
            self.system.visits.push((Stage::State, Visit { site: site.clone(), reach, values: values.collect() }));
        }
        for (name, (formula, span)) in &template.properties {
            if let Some((premise, span)) = template.premise((*formula, *span)) {
                self.premises.insert(format!("{prefix}{name}"), (active & renaming.rewrite(premise), span));
            }
            self.properties.insert(format!("{prefix}{name}"), (active.implies(renaming.rewrite(*formula)), *span));
        }
        let is_top = instance.ordinal.is_none();
        for (name, stream) in template.streams.iter().filter(|_| is_top || !template.properties.is_empty()) {
            if let Some(kind) = stream.kind.map(|kind| if is_top { kind } else { SignalKind::Local }) {
                self.add_signal(format!("{prefix}{name}"), kind, stream, |leaf| copies[&leaf]);
            }
        }
    }

    fn check_probes(&self) -> Result<(), Diagnostic> {
        let used = self
            .model
            .nodes
            .values()
            .enumerate()
            .filter(|(node, _)| self.call_counts[*node] > 0 || self.copies.contains_key(&(*node, None)));
        let mut probes = used.flat_map(|(_, template)| &template.probes);
        probes.find(|probe| probe.ordinal >= self.call_counts[probe.node]).map_or(Ok(()), |probe| {
            let count = self.call_counts[probe.node];
            let error = Diagnostic::error(probe.span, format!("this node has no call number {}", probe.ordinal));
            Err(error.help(format!("calls are numbered from 0, and there are {count}")))
        })
    }

    fn finish(mut self, whole: Span) -> Result<Expansion, Diagnostic> {
        // A property that reads a flag by its name has asked for a memory.
        for (waiting, flag) in self.flags.values() {
            if let Some(memory) = self.memories.shift_remove(waiting) {
                self.system.declare(memory, Role::Defined(Term::var(*flag)), None);
            }
        }
        let memories: Vec<(Var, Var)> = self.memories.into_iter().chain(self.flags.values().copied()).collect();
        let flags: Vec<Var> = self.flags.values().map(|(_, flag)| *flag).collect();
        let remembered = memories.iter().map(|(leaf, memory)| (*memory, Some(Term::var(*leaf))));
        let step = Command::assigning(remembered, Term::bool(true));
        step.updates.iter().for_each(|update| self.system.declare(update.var, Role::State, None));
        let raised = flags.iter().map(|flag| (*flag, Some(Term::bool(true))));
        self.system.init = Action::Command(Command::assigning(raised, Term::bool(true)));
        self.system.step = Action::Command(step);

        let definitions: OrderedMap<Var, Term> = self.system.definitions().collect();
        let cuts = cuts(&definitions);
        for var in &cuts {
            self.system.variables[var].role = Role::Input;
            self.system.constraints.push(Term::var(*var).equals(definitions[var]));
        }
        let mut system = self.system.finish();
        let cycle = cuts.first().map_or(Vec::new(), |var| cycle_through(*var, &definitions));
        let cycle = cycle.into_iter().filter_map(|var| Some((var, system.variables[&var].span?))).collect();
        let values = inline_definitions(&system, whole)?;
        retime(&mut system, &memories, &flags, &values);
        // Under a clock, what the state was computed from says little about it.
        let has_clocks = self.flags.keys().any(|active| !active.is_true());
        let is_spelled_out = |var: Var| is_unnamed(var) && !(has_clocks && system.variables[&var].role == Role::State);
        let unnamed = definitions.into_iter().filter(|(var, _)| is_spelled_out(*var)).collect();
        Ok(Expansion { system: Rc::new(system), properties: self.properties, premises: self.premises, cycle, unnamed })
    }
}

/// The named streams of a shortest cycle of definitions, from `start` on.
fn cycle_through(start: Var, definitions: &OrderedMap<Var, Term>) -> Vec<Var> {
    let (mut readers, mut position) = (OrderedMap::from_iter([(start, start)]), 0);
    while let Some((&reader, _)) = readers.get_index(position) {
        let read = definitions.get(&reader).map(|value| value.current_vars()).unwrap_or_default();
        if read.contains(&start) {
            let back = std::iter::successors(Some(reader), |var| (*var != start).then(|| readers[var]));
            let mut cycle: Vec<Var> = back.filter(|var| *var == start || !is_unnamed(*var)).collect();
            cycle.reverse();
            return cycle;
        }
        read.into_iter().for_each(|var| _ = readers.entry(var).or_insert(reader));
        position += 1;
    }
    vec![start]
}

/// Streams that together lie on every cycle of definitions. They become unknowns, and the rest stay functions.
fn cuts(definitions: &OrderedMap<Var, Term>) -> Vec<Var> {
    let cyclic = dependency_order(definitions, Term::var).into_iter().filter(|(_, on_cycle)| *on_cycle);
    let mut cyclic: Vec<Var> = cyclic.map(|(var, _)| var).collect();
    cyclic.sort_by_key(|var| preference(*var));
    let reads = |var: &Var| definitions[var].current_vars().into_iter().zip(std::iter::repeat(*var));
    let graph: DiGraphMap<Var, ()> = cyclic.iter().flat_map(reads).collect();
    let mut cuts = OrderedSet::default();
    depth_first_search(&graph, cyclic, |event| {
        if let DfsEvent::BackEdge(_, var) = event {
            cuts.insert(var);
        }
    });
    cuts.into_iter().collect()
}
