//! The sites of the code that the entry can call. Execution skips what is plainly dead, so they are listed beforehand.

use crate::diagnostic::Span;
use crate::frontend::recorder::{Form, Logical, Recorder};
use crate::frontend::st::syntax::ast::Binary;
use crate::frontend::st::tree::{Expr, ExprKind, Operation, Place, Project, Statement, StatementKind};
use crate::frontend::st::types::Scalar;
use crate::ir::{OrderedSet, SiteKind, Term, Visit};

pub const CHOSEN: SiteKind = SiteKind::Branch("is chosen");
pub const UNMATCHED: SiteKind = SiteKind::Branch("matches no label");

impl Logical for Expr {
    fn span(&self) -> Span {
        self.span
    }

    fn skips(&self) -> bool {
        matches!(self.kind, ExprKind::Apply(Operation::Binary(Binary::AndThen | Binary::OrElse | Binary::Implies), _))
    }

    fn form(&self) -> Form<'_, Expr> {
        let (operation, operands) = match &self.kind {
            ExprKind::Constant(value) => return value.as_bool().map_or(Form::Other, Form::Constant),
            ExprKind::Apply(operation, operands) if self.ty.scalar() == Some(Scalar::Bool) => (operation, operands),
            _ => return Form::Other,
        };
        match operation {
            Operation::Not => Form::Not(&operands[0]),
            Operation::Binary(operator) => Form::Binary(*operator, &operands[0], &operands[1]),
            _ => Form::Other,
        }
    }
}

/// An assertion is a comment, and no code.
pub fn is_code(statement: &StatementKind) -> bool {
    !matches!(statement, StatementKind::Assert(..))
}

/// A `FOR` has no test in its text, so the whole statement stands for it.
pub fn count(recorder: &mut Recorder, span: Span, reach: Term, goes_on: Term, body: &[Statement]) {
    if recorder.is_on {
        recorder.note(span, SiteKind::Branch("takes a round"), extent(body), reach & goes_on);
        recorder.note(span, SiteKind::Branch("counts to its end"), None, reach & !goes_on);
    }
}

/// The test of a `WHILE` or an `UNTIL`. A constant one only says that the loop is left in another way.
pub fn loop_test(recorder: &mut Recorder, condition: &Expr, reach: Term, holds: Term, body: &[Statement]) {
    if condition.as_constant().is_none() {
        recorder.test(condition.span, reach, holds, [extent(body), None]);
    }
}

struct Walk {
    recorder: Recorder,
    /// Those that code calls, which leaves out any that only assertions do.
    units: OrderedSet<usize>,
}

/// One visit that never happens for each site.
pub fn list(project: &Project, entry: usize) -> Vec<Visit> {
    let mut walk = Walk { recorder: Recorder::new(true), units: [entry].into_iter().collect() };
    let mut next = 0;
    while let Some(&unit) = walk.units.get_index(next) {
        statements(&mut walk, &project.units[unit].body);
        next += 1;
    }
    walk.recorder.visits
}

fn extent(body: &[Statement]) -> Option<Span> {
    Some(body.first()?.span.to(body.last()?.span))
}

fn statements(walk: &mut Walk, body: &[Statement]) {
    let never = Term::bool(false);
    for Statement { kind, span } in body.iter().filter(|statement| is_code(&statement.kind)) {
        walk.recorder.note(*span, SiteKind::Statement, None, never);
        match kind {
            StatementKind::Assign(target, value) => {
                indices(walk, &target.place);
                expression(walk, value);
            }
            StatementKind::Locate(place) => indices(walk, place),
            StatementKind::Evaluate(call) => expression(walk, call),
            StatementKind::If(arms, otherwise) => {
                for (at, (condition, body)) in arms.iter().enumerate() {
                    let rest = arms.get(at + 1).map(|(next, _)| next.span.to(*span)).or(extent(otherwise));
                    walk.recorder.test(condition.span, never, never, [extent(body), rest]);
                    expression(walk, condition);
                    statements(walk, body);
                }
                statements(walk, otherwise);
            }
            StatementKind::Case(selector, arms, otherwise) => {
                expression(walk, selector);
                for arm in arms {
                    walk.recorder.note(arm.span, CHOSEN, extent(&arm.body), never);
                    statements(walk, &arm.body);
                }
                walk.recorder.note(selector.span, UNMATCHED, extent(otherwise), never);
                statements(walk, otherwise);
            }
            StatementKind::For(range, body) => {
                indices(walk, &range.counter);
                [&range.from, &range.to, &range.by].into_iter().for_each(|end| expression(walk, end));
                count(&mut walk.recorder, *span, never, never, body);
                statements(walk, body);
            }
            StatementKind::While(condition, body) | StatementKind::Repeat(body, condition) => {
                let guarded = if matches!(kind, StatementKind::While(..)) { &body[..] } else { &[] };
                loop_test(&mut walk.recorder, condition, never, never, guarded);
                expression(walk, condition);
                statements(walk, body);
            }
            StatementKind::Jump(_) | StatementKind::Assert(..) => {}
        }
    }
}

fn indices(walk: &mut Walk, place: &Place) {
    place.indices.iter().for_each(|index| expression(walk, &index.value));
}

fn expression(walk: &mut Walk, expr: &Expr) {
    let entered = walk.recorder.enter(expr);
    match &expr.kind {
        ExprKind::Read(place) => indices(walk, place),
        ExprKind::Apply(_, operands) => operands.iter().for_each(|operand| expression(walk, operand)),
        ExprKind::Call(call) => {
            walk.units.insert(call.unit);
            let inputs = call.inputs.iter().map(|(_, value)| value);
            call.enable.iter().chain(inputs).for_each(|value| expression(walk, value));
            let targets = call.outputs.iter().map(|(target, _)| &target.place);
            call.instance.iter().chain(&call.references).chain(targets).for_each(|place| indices(walk, place));
        }
        _ => {}
    }
    walk.recorder.leave(entered, None, Term::bool(false));
}
