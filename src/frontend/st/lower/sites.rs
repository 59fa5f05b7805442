//! The sites of the code that the entry can call. Execution skips what is plainly dead, so they are listed beforehand.

use super::layout::reachable;
use crate::diagnostic::Span;
use crate::frontend::recorder::{Connective, Form, Logical, Recorder};
use crate::frontend::st::syntax::ast::Binary;
use crate::frontend::st::tree::{Expr, ExprKind, Operation, Place, Project, Statement, StatementKind};
use crate::frontend::st::types::Scalar;
use crate::ir::{SiteKind, Term, Visit};

pub const CHOSEN: SiteKind = SiteKind::Branch("is chosen");
pub const UNMATCHED: SiteKind = SiteKind::Branch("matches no label");

impl Logical for Expr {
    fn span(&self) -> Span {
        self.span
    }

    fn form(&self) -> Form<'_, Expr> {
        let (operation, operands) = match &self.kind {
            ExprKind::Constant(value) => return value.as_bool().map_or(Form::Other, Form::Constant),
            ExprKind::Apply(operation, operands) if self.ty.scalar() == Some(Scalar::Bool) => (operation, operands),
            _ => return Form::Other,
        };
        let joined = |connective| Form::Joined(connective, &operands[0], &operands[1]);
        match operation {
            Operation::Not => Form::Not(&operands[0]),
            Operation::Binary(Binary::And | Binary::AndThen) => joined(Connective::And),
            Operation::Binary(Binary::Or | Binary::OrElse) => joined(Connective::Or),
            Operation::Binary(Binary::Xor) => joined(Connective::Xor),
            Operation::Binary(Binary::Implies) => joined(Connective::Implies),
            Operation::Binary(_) => Form::Comparison,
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

/// One visit that never happens for each site.
pub fn list(project: &Project, entry: usize) -> Vec<Visit> {
    let mut recorder = Recorder::new(true);
    reachable(project, entry, &[]).0.iter().for_each(|unit| statements(&mut recorder, &project.units[*unit].body));
    recorder.visits
}

fn extent(body: &[Statement]) -> Option<Span> {
    Some(body.first()?.span.to(body.last()?.span))
}

fn statements(recorder: &mut Recorder, body: &[Statement]) {
    let never = Term::bool(false);
    for Statement { kind, span } in body.iter().filter(|statement| is_code(&statement.kind)) {
        recorder.note(*span, SiteKind::Statement, None, never);
        match kind {
            StatementKind::Assign(target, value) => {
                indices(recorder, &target.place);
                expression(recorder, value);
            }
            StatementKind::Locate(place) => indices(recorder, place),
            StatementKind::Evaluate(call) => expression(recorder, call),
            StatementKind::If(arms, otherwise) => {
                for (at, (condition, body)) in arms.iter().enumerate() {
                    let rest = arms.get(at + 1).map(|(next, _)| next.span.to(*span)).or(extent(otherwise));
                    recorder.test(condition.span, never, never, [extent(body), rest]);
                    expression(recorder, condition);
                    statements(recorder, body);
                }
                statements(recorder, otherwise);
            }
            StatementKind::Case(selector, arms, otherwise) => {
                expression(recorder, selector);
                for arm in arms {
                    recorder.note(arm.span, CHOSEN, extent(&arm.body), never);
                    statements(recorder, &arm.body);
                }
                recorder.note(selector.span, UNMATCHED, extent(otherwise), never);
                statements(recorder, otherwise);
            }
            StatementKind::For(range, body) => {
                [&range.from, &range.to, &range.by].into_iter().for_each(|end| expression(recorder, end));
                count(recorder, *span, never, never, body);
                statements(recorder, body);
            }
            StatementKind::While(condition, body) | StatementKind::Repeat(body, condition) => {
                let guarded = if matches!(kind, StatementKind::While(..)) { &body[..] } else { &[] };
                loop_test(recorder, condition, never, never, guarded);
                expression(recorder, condition);
                statements(recorder, body);
            }
            StatementKind::Jump(_) | StatementKind::Assert(..) => {}
        }
    }
}

fn indices(recorder: &mut Recorder, place: &Place) {
    place.indices.iter().for_each(|index| expression(recorder, &index.value));
}

fn expression(recorder: &mut Recorder, expr: &Expr) {
    let entered = recorder.enter(expr);
    match &expr.kind {
        ExprKind::Read(place) => indices(recorder, place),
        ExprKind::Apply(_, operands) => operands.iter().for_each(|operand| expression(recorder, operand)),
        ExprKind::Call(call) => {
            let inputs = call.inputs.iter().map(|(_, value)| value);
            call.enable.iter().chain(inputs).for_each(|value| expression(recorder, value));
        }
        _ => {}
    }
    recorder.leave(entered, None, Term::bool(false));
}
