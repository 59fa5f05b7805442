//! Notes the statements, branches and decisions that a lowering passes, in the same way for every language.
//!
//! An expression is evaluated only once, as it may have effects. So the recorder follows the evaluation: the outermost
//! Boolean operator opens a decision, each of its conditions reports its value, and leaving the operator closes it.

use super::operator::Binary;
use crate::diagnostic::Span;
use crate::ir::{Decision, Gate, OrderedMap, SiteKind, Term, Visit};

/// What an expression is at its top.
pub enum Form<'e, E> {
    Not(&'e E),
    Binary(Binary, &'e E, &'e E),
    Constant(bool),
    Other,
}

pub trait Logical: Sized {
    fn span(&self) -> Span;
    fn form(&self) -> Form<'_, Self>;
    /// Of a connective: whether its right side has no value where the left settles it.
    fn skips(&self) -> bool;
}

/// The default one is switched off.
#[derive(Default)]
pub struct Recorder {
    pub is_on: bool,
    pub visits: Vec<Visit>,
    open: Vec<Evaluation>,
}

struct Evaluation {
    span: Span,
    gate: Gate,
    /// By their addresses. One that is skipped may stay false.
    conditions: OrderedMap<usize, (Span, Term)>,
    is_in_condition: bool,
}

/// What `enter` has begun.
#[derive(Default)]
#[must_use]
pub struct Entered {
    condition: Option<usize>,
    is_decision: bool,
}

fn address<E>(expr: &E) -> usize {
    std::ptr::from_ref(expr).addr()
}

fn gate<E: Logical>(expr: &E, conditions: &mut OrderedMap<usize, (Span, Term)>) -> Gate {
    let both = |left, right| if expr.skips() { Gate::AndThen } else { Gate::And }(Box::new([left, right]));
    match expr.form() {
        Form::Not(inner) => !gate(inner, conditions),
        Form::Binary(operator, left, right) if operator.is_logical() => {
            match (operator, gate(left, conditions), gate(right, conditions)) {
                (Binary::And | Binary::AndThen, left, right) => both(left, right),
                (Binary::Or | Binary::OrElse, left, right) => !both(!left, !right),
                (Binary::Implies, left, right) => !both(left, !right),
                (Binary::Xor, left, right) => Gate::Xor(Box::new([left, right])),
                (_, left, right) => !Gate::Xor(Box::new([left, right])),
            }
        }
        Form::Constant(truth) => Gate::Constant(truth),
        _ => Gate::Condition(conditions.insert_full(address(expr), (expr.span(), Term::bool(false))).0),
    }
}

impl Recorder {
    pub fn new(is_on: bool) -> Recorder {
        Recorder { is_on, ..Recorder::default() }
    }

    pub fn note(&mut self, span: Span, kind: SiteKind, body: Option<Span>, reach: Term) {
        if self.is_on {
            self.visits.push(Visit::new(span, kind, body, reach));
        }
    }

    /// The two ways out of a test, each with the code that it leads to.
    pub fn test(&mut self, span: Span, reach: Term, holds: Term, [then, otherwise]: [Option<Span>; 2]) {
        if self.is_on {
            self.note(span, SiteKind::Branch("is true"), then, reach & holds);
            self.note(span, SiteKind::Branch("is false"), otherwise, reach & !holds);
        }
    }

    /// Comes before the evaluation of every expression, and `leave` after it.
    pub fn enter<E: Logical>(&mut self, expr: &E) -> Entered {
        if !self.is_on {
            return Entered::default();
        }
        let is_decision = self.open.last().is_none_or(|evaluation| evaluation.is_in_condition);
        if is_decision {
            let is_test = |operator: Binary| operator.is_logical() || operator.is_comparison();
            if !matches!(expr.form(), Form::Not(_)) && !matches!(expr.form(), Form::Binary(it, ..) if is_test(it)) {
                return Entered::default();
            }
            let mut conditions = OrderedMap::default();
            let gate = gate(expr, &mut conditions);
            self.open.push(Evaluation { span: expr.span(), gate, conditions, is_in_condition: false });
        }
        let evaluation = self.open.last_mut().expect("a decision is open");
        let condition = evaluation.conditions.get_index_of(&address(expr));
        evaluation.is_in_condition = condition.is_some();
        Entered { condition, is_decision }
    }

    /// `value` is absent if the expression has an error, or no scalar value.
    pub fn leave(&mut self, Entered { condition, is_decision }: Entered, value: Option<Term>, reach: Term) {
        if let (Some(condition), Some(evaluation)) = (condition, self.open.last_mut()) {
            evaluation.is_in_condition = false;
            if let Some(value) = value {
                evaluation.conditions[condition].1 = value;
            }
        }
        if let Some(Evaluation { span, gate, conditions, .. }) = self.open.pop_if(|_| is_decision)
            && !conditions.is_empty()
        {
            let (conditions, mut values): (_, Vec<Term>) = conditions.into_values().unzip();
            let decision = Decision { gate, conditions };
            decision.fill(&mut values);
            let kind = SiteKind::Decision(decision);
            self.visits.push(Visit { values, ..Visit::new(span, kind, None, reach) });
        }
    }
}
