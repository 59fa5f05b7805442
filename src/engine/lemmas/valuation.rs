//! An evaluator for simulation, which reads the same terms again and again while a few values change.
//!
//! Leaves are fixed or free. Changing a free leaf forgets only the results that read some free leaf.

use crate::ir::{Evaluator, Map, Number, Op, Set, State, Term, Value};

/// The stamps of leaves. Any other stamp is a reading of the clock.
const FIXED: u64 = u64::MAX;
const FREE: u64 = u64::MAX - 1;

pub(super) struct Valuation {
    /// By the id of a term.
    slots: Vec<(u64, Value)>,
    /// The leaves that stand for other terms.
    functions: Map<Term, Term>,
    /// When a fixed leaf last changed.
    fixed_at: u64,
    /// When any leaf last changed. Later than `fixed_at`.
    freed_at: u64,
    read_free: bool,
}

impl Valuation {
    pub fn new(functions: Map<Term, Term>) -> Valuation {
        Valuation { slots: Vec::new(), functions, fixed_at: 1, freed_at: 2, read_free: false }
    }

    pub fn function(&self, leaf: Term) -> Option<Term> {
        self.functions.get(&leaf).copied()
    }

    pub fn fix(&mut self, leaf: Term, value: Value) {
        self.fixed_at = self.freed_at + 1;
        self.freed_at += 2;
        self.store(leaf, FIXED, value);
    }

    pub fn choose(&mut self, leaf: Term, value: Value) {
        self.freed_at += 1;
        self.store(leaf, FREE, value);
    }

    fn store(&mut self, term: Term, stamp: u64, value: Value) {
        if term.id() >= self.slots.len() {
            self.slots.resize(term.id() + 1, (0, Value::Bool(false)));
        }
        self.slots[term.id()] = (stamp, value);
    }

    /// Whether the value depends on a free leaf.
    pub fn is_open(&mut self, term: Term) -> bool {
        self.read_free = false;
        self.value(term);
        self.read_free
    }

    pub fn holds(&mut self, formula: Term) -> bool {
        matches!(self.value(formula), Value::Bool(true))
    }

    pub fn number(&mut self, term: Term) -> Number {
        self.value(term).as_number().cloned().unwrap_or(Number::ZERO)
    }

    pub fn value(&mut self, term: Term) -> &Value {
        match self.slots.get(term.id()).map_or(0, |slot| slot.0) {
            stamp if stamp == self.fixed_at || stamp == FIXED => {}
            stamp if stamp == self.freed_at || stamp == FREE => self.read_free = true,
            _ => {
                let read_before = std::mem::replace(&mut self.read_free, false);
                let value = self.compute(term);
                self.store(term, if self.read_free { self.freed_at } else { self.fixed_at }, value);
                self.read_free |= read_before;
            }
        }
        &self.slots[term.id()].1
    }

    fn compute(&mut self, term: Term) -> Value {
        let args = term.args();
        match term.op() {
            Op::Var(var) | Op::Next(var) => match self.function(term) {
                Some(function) => self.value(function).clone(),
                None => var.any_value(),
            },
            Op::Not => (!self.holds(args[0])).into(),
            Op::And => args.iter().all(|arg| self.holds(*arg)).into(),
            Op::Or => args.iter().any(|arg| self.holds(*arg)).into(),
            Op::Ite => {
                let branch = if self.holds(args[0]) { args[1] } else { args[2] };
                self.value(branch).clone()
            }
            Op::Eq => (self.value(args[0]).clone() == *self.value(args[1])).into(),
            Op::Compare(relation, bound) => relation.holds(&self.number(args[0]), bound).into(),
            Op::Sum { coefficients, constant } => {
                let parts = args.iter().zip(coefficients);
                parts.fold(constant.clone(), |sum, (arg, factor)| sum + self.number(*arg) * factor).into()
            }
            Op::Const(value) => value.clone(),
            Op::Forall(_) => {
                let current = term.current_vars().into_iter().map(Term::var);
                self.by_reference(term, current.chain(term.next_vars().into_iter().map(Term::next)))
            }
            _ => self.by_reference(term, args.iter().copied()),
        }
    }

    /// Leaves a rare operator to the exact evaluator. Where that has no answer any value will do for a guess.
    fn by_reference(&mut self, term: Term, operands: impl Iterator<Item = Term>) -> Value {
        let empty = State::default();
        let mut evaluator = Evaluator::new(&empty, Some(&empty));
        operands.for_each(|operand| evaluator.bind(operand, self.value(operand).clone()));
        evaluator.value(term).unwrap_or_else(|_| Value::any(term.sort()))
    }

    /// The leaves that suffice to give `roots` their present values.
    pub fn reasons(&mut self, roots: impl IntoIterator<Item = Term>) -> Set<Term> {
        let mut seen = Set::default();
        let mut pending: Vec<Term> = roots.into_iter().collect();
        while let Some(term) = pending.pop() {
            if !seen.insert(term) {
                continue;
            }
            let args = term.args();
            match term.op() {
                Op::And | Op::Or if self.holds(term) == (*term.op() == Op::Or) => {
                    let truth = self.holds(term);
                    let deciding: Vec<Term> = args.iter().copied().filter(|arg| self.holds(*arg) == truth).collect();
                    let cost = |arg: &Term| (!seen.contains(arg), !self.tests_free_leaf(*arg));
                    pending.extend(deciding.into_iter().min_by_key(cost));
                }
                Op::Ite => pending.extend([args[0], if self.holds(args[0]) { args[1] } else { args[2] }]),
                _ => pending.extend(self.function(term).iter().chain(args)),
            }
        }
        seen.retain(|term| term.args().is_empty());
        seen
    }

    /// Whether the formula, such as the condition under which a command fires, reads free leaves alone.
    fn tests_free_leaf(&self, formula: Term) -> bool {
        match formula.op() {
            Op::Not | Op::Compare(..) | Op::And => formula.args().iter().all(|arg| self.tests_free_leaf(*arg)),
            _ => self.slots.get(formula.id()).is_some_and(|slot| slot.0 == FREE),
        }
    }
}
