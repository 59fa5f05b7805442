//! One scan cycle under a choice of encodings, and then the requirements on the state that it leaves.
//!
//! A scan reads its inputs in the *next* state, so that each state of a trace shows a cycle's inputs with its outputs.

use super::Settings;
use super::encoding::{Encoding, Holder, Sorts};
use super::execute::{Executor, Findings, Frame, Unrolling};
use super::layout::{Cell, Layout, Source};
use super::memory::Memory;
use super::temporal::Timeline;
use crate::diagnostic::Span;
use crate::frontend::recorder::Recorder;
use crate::frontend::st::arithmetic::Arithmetic;
use crate::frontend::st::syntax::ast::{Binary, Jump};
use crate::frontend::st::tree::{Expr, Project, Requirement, Statement, StatementKind};
use crate::frontend::st::types::Integer;
use crate::ir::{Interval, Number, Sort, Term, Var, Visit};

/// A loop of unknown length is run this often, or once more than the longest array has elements.
const USUAL_ROUNDS: usize = 64;

pub struct Task<'p> {
    pub project: &'p Project,
    pub entry: usize,
    pub requirements: &'p [Requirement],
    pub layout: &'p Layout,
    pub settings: &'p Settings,
}

pub struct Scan {
    /// For each cell, what holds it between scans. For an input that no statement changes, that is the input.
    pub states: Vec<Holder>,
    /// For each cell that is an input and is changed: the input, as it was read.
    pub overwritten: Vec<(usize, Holder)>,
    /// For each cell, its value at the start and at the end of the scan.
    pub starts: Vec<Term>,
    pub ends: Vec<Term>,
    /// Absent if it is fixed.
    pub cycle_time: Option<Var>,
    pub timeline: Timeline,
    pub during: Findings,
    pub visits: Vec<Visit>,
    /// The requirements, then the assertions that close the entry's body, each with its formula on the state.
    pub required: Vec<Term>,
    pub closing: Vec<(usize, Term)>,
    pub after: Findings,
    /// For those of them that are implications: the name, the premise and its place.
    pub premises: Vec<(String, Term, Span)>,
}

impl Scan {
    /// All the terms that depend on the encodings.
    pub fn terms(&self) -> Vec<Term> {
        let found = [&self.during, &self.after].into_iter().flat_map(|findings| {
            findings.faults.values().chain(findings.failures.values()).chain(findings.overruns.values()).flatten()
        });
        found
            .chain(&self.ends)
            .chain(&self.required)
            .chain(self.closing.iter().map(|(_, formula)| formula))
            .copied()
            .chain(self.visits.iter().flat_map(Visit::terms))
            .collect()
    }
}

impl Task<'_> {
    pub fn scan(&self, encodings: &[Encoding], sorts: &mut Sorts, arithmetic: &mut Arithmetic) -> Scan {
        let (cells, unit) = (&self.layout.cells, &self.project.units[self.entry]);
        let hold = |(cell, encoding): (&Cell, _)| Holder::new(cell, encoding, cell.source == Source::Input, sorts);
        let mut states: Vec<Holder> = cells.iter().zip(encodings).map(hold).collect();
        let (least, most) = self.settings.cycle_time;
        let cycle_time = (least < most).then(|| Var::integer("\"cycle time\"", Interval::new(least, most)));
        let elapsed = cycle_time.map_or(Term::number(least), Term::next);
        let starts: Vec<Term> =
            cells.iter().zip(&states).map(|(cell, state)| start(cell, state, elapsed, arithmetic)).collect();

        let returns = can_return(&unit.body);
        let is_closing = |statement: &&Statement| {
            assertion(statement).is_some_and(|(index, _)| !returns || self.project.assertions[index].is_at_end)
        };
        let closing = unit.body.iter().rev().take_while(is_closing).count();
        let (body, closing) = unit.body.split_at(unit.body.len() - closing);
        let mut executor = self.executor(&starts, Term::next, arithmetic);
        executor.recorder = Recorder::new(self.settings.records_visits);
        executor.detect_edges(&unit.variables);
        executor.body(body);
        let ends: Vec<Term> = (0..cells.len()).map(|address| executor.memory.get(address)).collect();
        let (during, visits) = (executor.findings, executor.recorder.visits);

        let mut overwritten = Vec::new();
        for (index, cell) in cells
            .iter()
            .enumerate()
            .filter(|(index, cell)| cell.source == Source::Input && ends[*index] != starts[*index])
        {
            let encoding = if encodings[index] == Encoding::Bits { Encoding::Bits } else { Encoding::Plain };
            overwritten
                .push((index, std::mem::replace(&mut states[index], Holder::new(cell, &encoding, false, sorts))));
        }
        let values: Vec<Term> = states.iter().map(|state| state.value).collect();
        let timeline = Timeline {
            started: Var::new("\"has scanned\"", Sort::Bool),
            now: Var::integer("\"time so far\"", Interval { low: Some(Number::ZERO), high: None }),
            fixed_cycle: (least == most).then_some(least),
        };
        let mut executor = self.executor(&values, Term::var, arithmetic);
        let required =
            self.requirements.iter().map(|requirement| timeline.formula(&mut executor, &requirement.formula)).collect();
        let asserted = closing
            .iter()
            .filter_map(assertion)
            .map(|(index, formula)| (&self.project.assertions[index].name, formula));
        let named: Vec<_> = self.requirements.iter().map(|one| (&one.name, &one.formula)).chain(asserted).collect();
        let closing = closing
            .iter()
            .filter_map(assertion)
            .map(|(index, formula)| (index, timeline.formula(&mut executor, formula)))
            .collect();
        let after = std::mem::take(&mut executor.findings);
        let premises = named.into_iter().filter_map(|(name, formula)| Some((name, formula.premise()?)));
        let premises = premises
            .map(|(name, premise)| (name.clone(), timeline.formula(&mut executor, premise), premise.span))
            .collect();
        Scan {
            states,
            overwritten,
            starts,
            ends,
            cycle_time,
            timeline,
            during,
            visits,
            required,
            closing,
            after,
            premises,
        }
    }

    fn executor<'e>(&'e self, values: &[Term], read: fn(Var) -> Term, arithmetic: &'e mut Arithmetic) -> Executor<'e> {
        let at = |address: &usize| vec![(Term::bool(true), *address)];
        let usual = USUAL_ROUNDS.max(self.layout.longest_array + 1);
        let mut memory = Memory::default();
        memory.push(values);
        arithmetic.read = read;
        Executor {
            project: self.project,
            arithmetic,
            globals: &self.layout.globals,
            unrolling: Unrolling {
                rounds: self.settings.unroll.unwrap_or(usual),
                is_chosen: self.settings.unroll.is_some(),
            },
            memory,
            frame: Frame {
                own: at(&self.layout.own),
                references: self.layout.references.iter().map(at).collect(),
                located: Vec::new(),
            },
            reach: Term::bool(true),
            jumps: Default::default(),
            findings: Findings::default(),
            recorder: Recorder::default(),
            call_depth: 0,
            doomed: None,
            allowance: Default::default(),
        }
    }
}

fn start(cell: &Cell, state: &Holder, elapsed: Term, arithmetic: &mut Arithmetic) -> Term {
    match cell.source {
        Source::Kept => state.value,
        Source::Input => state.read(Term::next),
        Source::Cleared => cell.initial,
        Source::Stopwatch | Source::Clock => {
            let (later, greatest) = (state.value + elapsed, Term::number(Integer::TIME.greatest()));
            let beyond =
                if cell.source == Source::Clock { later - Term::number(1i64 << Integer::TIME.width) } else { greatest };
            arithmetic.compare(Binary::AtMost, later, greatest, cell.scalar).ite(later, beyond)
        }
    }
}

fn assertion(statement: &Statement) -> Option<(usize, &Expr)> {
    if let StatementKind::Assert(index, formula) = &statement.kind { Some((*index, formula)) } else { None }
}

pub fn can_return(statements: &[Statement]) -> bool {
    statements.iter().any(|statement| match &statement.kind {
        StatementKind::Jump(jump) => *jump == Jump::Return,
        StatementKind::If(arms, otherwise) => can_return(otherwise) || arms.iter().any(|(_, body)| can_return(body)),
        StatementKind::Case(_, arms, otherwise) => {
            can_return(otherwise) || arms.iter().any(|arm| can_return(&arm.body))
        }
        StatementKind::For(_, body) | StatementKind::While(_, body) | StatementKind::Repeat(body, _) => {
            can_return(body)
        }
        StatementKind::Assign(..)
        | StatementKind::Locate(_)
        | StatementKind::Evaluate(_)
        | StatementKind::Assert(..) => false,
    })
}
