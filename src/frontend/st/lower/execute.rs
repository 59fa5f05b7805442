//! Symbolic execution of statements. Every branch is run, and paths are merged where they meet again.
//!
//! `reach` is the condition under which the current statement runs. Memory holds the values *given* `reach`, so a
//! loop's counter stays a constant although the loop may have been left.

use super::memory::Memory;
use super::sites;
use crate::diagnostic::{Diagnostic, Span};
use crate::frontend::limits::Allowance;
use crate::frontend::recorder::Recorder;
use crate::frontend::st::arithmetic::Arithmetic;
use crate::frontend::st::syntax::ast::{Binary, Jump};
use crate::frontend::st::tree::{Count, Expr, Operation, Project, Statement, StatementKind};
use crate::frontend::st::types::{Scalar, Type};
use crate::ir::{FaultKind, Guess, Map, OrderedMap, Set, SiteKind, Term};

/// A loop whose condition stays constant is given up after this many rounds.
const MOST_ROUNDS: usize = 100_000;
/// Unless `--unroll` is given, a loop of unknown length is also given up once it has made this many terms.
const MOST_LOOP_TERMS: usize = 100_000;
const STEPS_A_STATEMENT: usize = 8;

/// Where something is: at exactly one of these addresses, each under its condition.
pub type Addresses = Vec<(Term, usize)>;

/// The unit that is running.
#[derive(Clone, Default)]
pub struct Frame {
    pub own: Addresses,
    pub references: Vec<Addresses>,
    /// What `Root::Located` stands for.
    pub located: Addresses,
}

struct Path {
    reach: Term,
    memory: Memory,
}

/// The paths that have jumped, until they reach their target.
#[derive(Default)]
pub struct Jumps {
    exits: Vec<Path>,
    continues: Vec<Path>,
    returns: Vec<Path>,
}

impl Jumps {
    fn count(&self) -> usize {
        self.exits.len() + self.continues.len() + self.returns.len()
    }
}

#[derive(Clone, Copy)]
pub struct Unrolling {
    /// How often a loop of unknown length is run.
    pub rounds: usize,
    /// Whether the user chose that number.
    pub is_chosen: bool,
}

/// What a run notes besides values.
#[derive(Default)]
pub struct Findings {
    pub faults: OrderedMap<(FaultKind, Span), Vec<Term>>,
    /// When each assertion fails, by its index.
    pub failures: Map<usize, Vec<Term>>,
    pub guesses: Vec<Guess>,
    /// When each loop would go on past where it was given up. From there on, no value can be trusted.
    pub overruns: OrderedMap<Span, Vec<Term>>,
    /// Why the run was stopped.
    pub refusal: Option<Diagnostic>,
}

impl Findings {
    pub fn has_overrun(&self) -> Term {
        Term::any(self.overruns.values().flatten().copied())
    }
}

pub struct Executor<'p> {
    pub project: &'p Project,
    pub arithmetic: &'p mut Arithmetic,
    /// The address of each global that the entry can reach.
    pub globals: &'p Map<usize, usize>,
    pub unrolling: Unrolling,
    pub memory: Memory,
    pub frame: Frame,
    pub reach: Term,
    pub jumps: Jumps,
    pub findings: Findings,
    pub recorder: Recorder,
    pub call_depth: usize,
    /// The path on which an index was last certain to be out of range.
    pub doomed: Option<Term>,
    pub allowance: Allowance,
}

impl Executor<'_> {
    /// Runs the statements of a unit, up to where its `RETURN`s lead.
    pub fn body(&mut self, statements: &[Statement]) {
        let (reach, outer) = (self.reach, std::mem::take(&mut self.jumps));
        self.statements(statements);
        let returns = std::mem::replace(&mut self.jumps, outer).returns;
        self.rejoin(reach, returns, true);
    }

    fn statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            if self.reach.is_false() || self.is_exhausted(statement.span) {
                break;
            }
            self.statement(statement);
        }
    }

    pub fn is_exhausted(&mut self, span: Span) -> bool {
        if !self.allowance.spend(STEPS_A_STATEMENT) {
            self.refuse_size(span);
        }
        self.findings.refusal.is_some()
    }

    pub fn refuse_size(&mut self, span: Span) {
        self.findings.refusal.get_or_insert_with(|| {
            Diagnostic::error(span, "one scan cycle is too large to verify: a limit is reached here")
                .help("check a smaller block with `--entry`, or shorten its loops with `--set`")
        });
    }

    fn statement(&mut self, Statement { kind, span }: &Statement) {
        if sites::is_code(kind) {
            self.recorder.note(*span, SiteKind::Statement, None, self.reach);
        }
        match kind {
            StatementKind::Assign(target, value) => {
                let values = self.values(value);
                self.frame.located = self.assign(target, &values);
            }
            StatementKind::Locate(place) => self.frame.located = self.locate(place),
            StatementKind::Evaluate(call) => _ = self.values(call),
            StatementKind::If(arms, otherwise) => {
                let body = |position: usize| arms.get(position).map_or(otherwise, |arm| &arm.1);
                let test = |this: &mut Self, at: usize| {
                    let holds = this.value(&arms[at].0);
                    this.recorder.test(arms[at].0.span, this.reach, holds, [None; 2]);
                    holds
                };
                self.branch(arms.len(), test, |this, at| this.statements(body(at)));
            }
            StatementKind::Case(selector, arms, otherwise) => {
                let (value, ty) = (self.value(selector), selector.ty.integer().expect("a selector is an integer"));
                let matches = |this: &mut Self, at: usize| {
                    Term::any(arms[at].labels.iter().map(|(low, high)| this.arithmetic.within(value, ty, *low, *high)))
                };
                self.branch(arms.len(), matches, |this, at| {
                    let unmatched = (selector.span, sites::UNMATCHED, otherwise);
                    let (span, kind, body) = arms.get(at).map_or(unmatched, |arm| (arm.span, sites::CHOSEN, &arm.body));
                    this.recorder.note(span, kind, None, this.reach);
                    this.statements(body);
                });
            }
            StatementKind::For(count, body) => self.count(count, body, *span),
            StatementKind::While(condition, body) => {
                self.unroll(body, *span, is_fixed(condition), |this, _| this.loop_test(condition));
            }
            StatementKind::Repeat(body, condition) => {
                let goes_on =
                    |this: &mut Self, is_first| if is_first { Term::bool(true) } else { !this.loop_test(condition) };
                self.unroll(body, *span, is_fixed(condition), goes_on);
            }
            StatementKind::Jump(jump) => {
                let path = self.split_off(Term::bool(true));
                let Jumps { exits, continues, returns } = &mut self.jumps;
                match jump {
                    Jump::Exit => exits.extend(path),
                    Jump::Continue => continues.extend(path),
                    Jump::Return => returns.extend(path),
                }
            }
            StatementKind::Assert(index, _) if self.project.assertions[*index].is_at_end => {
                let error = Diagnostic::error(*span, "this assertion is read at the end of a scan");
                self.findings.refusal = Some(error.help("put it last in the entry, or write `//#ASSERT`"));
            }
            StatementKind::Assert(_, Expr { ty: Type::Temporal, span, .. }) => {
                let error = Diagnostic::error(*span, "a temporal assertion is read at the end of a scan");
                self.findings.refusal =
                    Some(error.help("put it last in an entry that has no `RETURN`, or give it with `--assert`"));
            }
            StatementKind::Assert(index, condition) => {
                let fails = self.reach & !self.observe(condition);
                self.findings.failures.entry(*index).or_default().push(fails);
            }
        }
    }

    /// The value of a condition that must leave no mark, even if it calls a function that writes a global.
    pub fn observe(&mut self, condition: &Expr) -> Term {
        let before = (self.memory.clone(), std::mem::take(&mut self.recorder));
        let value = self.value(condition);
        (self.memory, self.recorder) = before;
        value
    }

    fn loop_test(&mut self, condition: &Expr) -> Term {
        let holds = self.value(condition);
        sites::loop_test(&mut self.recorder, condition, self.reach, holds, &[]);
        holds
    }

    /// Takes away the part of the current path on which `condition` holds.
    fn split_off(&mut self, condition: Term) -> Option<Path> {
        let reach = self.reach & condition;
        if reach.is_false() {
            return None;
        }
        self.reach = self.reach & !condition;
        self.allowance.spend(self.memory.pages() / 4);
        Some(Path { reach, memory: self.memory.clone() })
    }

    /// Runs the first of `count` arms whose condition holds, or else the arm numbered `count`.
    pub fn branch(
        &mut self,
        count: usize,
        mut condition: impl FnMut(&mut Self, usize) -> Term,
        mut arm: impl FnMut(&mut Self, usize),
    ) {
        let (start, jumped) = (self.reach, self.jumps.count());
        let mut ends = Vec::new();
        for position in 0..=count {
            if self.reach.is_false() || self.findings.refusal.is_some() {
                break;
            }
            let holds = if position < count { condition(self, position) } else { Term::bool(true) };
            let Some(Path { reach, memory }) = self.split_off(holds) else { continue };
            let rest = std::mem::replace(&mut self.reach, reach);
            arm(self, position);
            let end = Path {
                reach: std::mem::replace(&mut self.reach, rest),
                memory: std::mem::replace(&mut self.memory, memory),
            };
            ends.extend((!end.reach.is_false()).then_some((holds, end)));
        }
        self.merge(start, ends, self.jumps.count() == jumped);
    }

    /// Joins `paths` and the current one, which all began at `start`.
    fn rejoin(&mut self, start: Term, mut paths: Vec<Path>, is_complete: bool) {
        if self.findings.refusal.is_some() {
            return;
        }
        paths.extend(self.split_off(Term::bool(true)));
        let mut known: Set<Term> = start.conjuncts().into_iter().collect();
        let with_test = |path: Path| {
            let test = beyond(path.reach, &known);
            known.extend((!test).conjuncts());
            (test, path)
        };
        self.merge(start, paths.into_iter().map(with_test).collect(), is_complete);
    }

    /// Each path is the first whose test holds. They are `complete` if no other has left since `start`.
    fn merge(&mut self, start: Term, mut paths: Vec<(Term, Path)>, is_complete: bool) {
        self.reach = if is_complete {
            start
        } else {
            let known = start.conjuncts().into_iter().collect();
            start & Term::any(paths.iter().map(|(_, path)| beyond(path.reach, &known)))
        };
        let Some((_, last)) = paths.pop().filter(|_| self.findings.refusal.is_none()) else { return };
        self.memory = last.memory;
        paths.iter().rev().for_each(|(test, path)| self.memory.merge(*test, &path.memory, self.arithmetic));
    }

    /// The end and the step are read once, before the counter is set.
    fn count(&mut self, Count { counter, from, to, by }: &Count, body: &[Statement], span: Span) {
        let ty = Scalar::Integer(counter.ty.integer().expect("a counter is an integer"));
        let (from, to, by, addresses) = (self.value(from), self.value(to), self.value(by), self.locate(counter));
        let descends = self.arithmetic.compare(Binary::Less, by, Term::number(0), ty);
        self.unroll(body, span, false, |this, is_first| {
            let mut value = from;
            if !is_first {
                let operands = [(this.load(&addresses, 0), ty), (by, ty)];
                value = this.operate(&Operation::Binary(Binary::Add), &operands, ty, span);
            }
            this.store(&addresses, 0, value);
            let mut reaches = |operator| this.arithmetic.compare(operator, value, to, ty);
            let goes_on = descends.ite(reaches(Binary::AtLeast), reaches(Binary::AtMost));
            sites::count(&mut this.recorder, span, this.reach, goes_on, body);
            goes_on
        });
    }

    /// Runs `body` while `goes_on`. A loop that `is_endless` by its own condition counts as one of unknown length.
    fn unroll(
        &mut self,
        body: &[Statement],
        span: Span,
        is_endless: bool,
        mut goes_on: impl FnMut(&mut Self, bool) -> Term,
    ) {
        let (start, returned, terms) = (self.reach, self.jumps.returns.len(), Term::count());
        let outer = (std::mem::take(&mut self.jumps.exits), std::mem::take(&mut self.jumps.continues));
        let (mut open_rounds, mut was_in_range, mut is_doomed) = (0, false, false);
        for round in 0.. {
            let enters = goes_on(self, round == 0);
            let leaving = self.split_off(!enters);
            self.jumps.exits.extend(leaving);
            if self.reach.is_false() || self.is_exhausted(span) {
                break;
            }
            let is_open = is_endless || !enters.is_true();
            open_rounds += usize::from(is_open);
            let is_costly = !self.unrolling.is_chosen && (is_doomed || Term::count() - terms > MOST_LOOP_TERMS);
            if round >= MOST_ROUNDS.max(self.unrolling.rounds)
                || (is_open && (open_rounds > self.unrolling.rounds || is_costly))
            {
                self.findings.overruns.entry(span).or_default().push(self.reach);
                break;
            }
            let (reach, jumped) = (self.reach, self.jumps.count());
            self.statements(body);
            // Past the end of an array, further rounds matter only to a program that has a fault.
            let is_out_of_range = self.doomed.take() == Some(reach);
            is_doomed = was_in_range && is_out_of_range;
            was_in_range |= !is_out_of_range;
            let continues = std::mem::take(&mut self.jumps.continues);
            self.rejoin(reach, continues, self.jumps.count() == jumped);
            if self.reach.is_false() {
                break;
            }
        }
        let exits = std::mem::replace(&mut self.jumps.exits, outer.0);
        self.jumps.continues = outer.1;
        self.rejoin(start, exits, self.jumps.returns.len() == returned);
    }
}

fn is_fixed(condition: &Expr) -> bool {
    condition.as_constant().is_some()
}

/// The conjuncts of `condition` that are not `known`.
fn beyond(condition: Term, known: &Set<Term>) -> Term {
    Term::all(condition.conjuncts().into_iter().filter(|conjunct| !known.contains(conjunct)))
}
