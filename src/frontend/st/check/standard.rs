//! The standard functions. They are generic, so they are typed here and not declared in ST.

use std::rc::Rc;

use super::{Checker, Declared};
use crate::diagnostic::Span;
use crate::frontend::st::syntax::ast::{self, Argument, Binary, Name};
use crate::frontend::st::syntax::{features_of, unsupported};
use crate::frontend::st::tree::{Expr, GlobalKind, Operation};
use crate::frontend::st::types::{Integer, Scalar, Type};
use crate::ir::Term;

#[derive(Clone)]
enum Function {
    Operator(Binary),
    /// `MIN` and `MAX`.
    Extreme(Operation),
    Shift(Operation),
    OfReal(Operation),
    /// From a type, if the name says which, to a type.
    Convert(Option<Scalar>, Scalar),
    Round(Operation),
    Abs,
    Move,
    Limit,
    Sel,
    Mux,
    Clock,
}

#[rustfmt::skip]
const FUNCTIONS: [(&str, Function); 37] = {
    use Function::*;
    [
        ("ADD", Operator(Binary::Add)), ("SUB", Operator(Binary::Subtract)), ("MUL", Operator(Binary::Multiply)),
        ("DIV", Operator(Binary::Divide)), ("EXPT", Operator(Binary::Power)), ("EQ", Operator(Binary::Equal)),
        ("NE", Operator(Binary::Unequal)), ("LT", Operator(Binary::Less)), ("LE", Operator(Binary::AtMost)),
        ("GT", Operator(Binary::Greater)), ("GE", Operator(Binary::AtLeast)),
        ("MIN", Extreme(Operation::Min)), ("MAX", Extreme(Operation::Max)),
        ("SHL", Shift(Operation::ShiftLeft)), ("SHR", Shift(Operation::ShiftRight)),
        ("ROL", Shift(Operation::RotateLeft)), ("ROR", Shift(Operation::RotateRight)),
        ("SQRT", OfReal(Operation::Sqrt)), ("SQR", OfReal(Operation::Square)),
        ("SIN", OfReal(Operation::Inexact("SIN"))), ("COS", OfReal(Operation::Inexact("COS"))),
        ("TAN", OfReal(Operation::Inexact("TAN"))), ("ASIN", OfReal(Operation::Inexact("ASIN"))),
        ("ACOS", OfReal(Operation::Inexact("ACOS"))), ("ATAN", OfReal(Operation::Inexact("ATAN"))),
        ("EXP", OfReal(Operation::Inexact("EXP"))), ("LN", OfReal(Operation::Inexact("LN"))),
        ("LOG", OfReal(Operation::Inexact("LOG"))), ("TRUNC", Round(Operation::Truncate)),
        ("ROUND", Round(Operation::Convert)), ("ABS", Abs), ("MOVE", Move), ("LIMIT", Limit), ("SEL", Sel),
        ("MUX", Mux), ("TIME", Clock), ("TIME_TCK", Clock),
    ]
};

const UNSUPPORTED: [(&str, &str); 2] = [
    ("pointers and references", "ADR REF SIZEOF BITADR __NEW __DELETE __ISVALIDREF PEEK POKE"),
    ("strings", "LEN LEFT RIGHT MID CONCAT INSERT DELETE REPLACE FIND"),
];

fn function(key: &str) -> Option<Function> {
    if let Some((_, function)) = FUNCTIONS.iter().find(|(name, _)| *name == key) {
        return Some(function.clone());
    }
    match key.split_once("_TO_") {
        Some((from, to)) => Some(Function::Convert(Some(Scalar::named(from)?), Scalar::named(to)?)),
        None => Some(Function::Convert(None, Scalar::named(key.strip_prefix("TO_")?)?)),
    }
}

pub(super) fn is_standard(key: &str) -> bool {
    function(key).is_some()
}

impl Function {
    /// The names of the parameters, for a call with this many arguments.
    fn parameters(&self, count: usize) -> Vec<String> {
        let numbered = |numbers: std::ops::Range<usize>| numbers.map(|number| format!("IN{number}"));
        let named: &[&str] = match self {
            Function::Operator(Binary::Add | Binary::Multiply) | Function::Extreme(_) => {
                return numbered(1..count.max(2) + 1).collect();
            }
            Function::Mux => return ["K".into()].into_iter().chain(numbered(0..count.max(3) - 1)).collect(),
            Function::Operator(_) => &["IN1", "IN2"],
            Function::Shift(_) => &["IN", "N"],
            Function::Limit => &["MN", "IN", "MX"],
            Function::Sel => &["G", "IN0", "IN1"],
            Function::Clock => &[],
            _ => &["IN"],
        };
        named.iter().map(ToString::to_string).collect()
    }
}

impl Checker<'_> {
    pub(super) fn call_standard(
        &mut self,
        name: &Name,
        arguments: &[Argument],
        expected: Option<&Type>,
        span: Span,
    ) -> Option<Expr> {
        let Some(function) = function(&name.key()) else { return Some(self.unknown_function(name)) };
        let arguments = self.in_order(name, &function.parameters(arguments.len()), arguments, span)?;
        Some(match function {
            Function::Operator(operator) => {
                let expected = expected.filter(|_| !operator.is_comparison());
                let operands = self.each(&arguments, expected).into_iter();
                operands.reduce(|left, right| self.binary(operator, left, right, expected, span))?
            }
            Function::Extreme(operation) => {
                let (operands, ty) = self.alike(&arguments, expected)?;
                operands
                    .into_iter()
                    .reduce(|left, right| self.apply(operation.clone(), vec![left, right], ty.clone(), span))?
            }
            Function::Limit => {
                let (mut operands, ty) = self.alike(&arguments, expected)?;
                let high = operands.pop()?;
                operands.reverse();
                let raised = self.apply(Operation::Max, operands, ty.clone(), span);
                self.apply(Operation::Min, vec![raised, high], ty, span)
            }
            Function::Sel | Function::Mux => {
                let selector = if matches!(function, Function::Sel) {
                    self.condition(arguments[0])
                } else {
                    self.integer(arguments[0], None)?
                };
                let (options, ty) = self.alike(&arguments[1..], expected)?;
                self.apply(Operation::Select, [vec![selector], options].concat(), ty, span)
            }
            Function::Shift(operation) => {
                let (value, count) = (self.integer(arguments[0], expected), self.integer(arguments[1], None));
                let ty = value.as_ref()?.ty.integer()?.into();
                self.apply(operation, vec![value?, count?], ty, span)
            }
            Function::Clock => {
                let clock = Declared { ty: Integer::TIME.into(), initial: Rc::new([Term::number(0)]) };
                let name = Name { text: "TIME()".into(), ..name.clone() };
                Checker::read(self.in_global(name.key(), &name, clock, GlobalKind::Clock), span)
            }
            unary => Expr { span, ..self.call_unary(unary, arguments[0], expected, span)? },
        })
    }

    fn call_unary(
        &mut self,
        function: Function,
        argument: &ast::Expr,
        expected: Option<&Type>,
        span: Span,
    ) -> Option<Expr> {
        Some(match function {
            Function::Convert(Some(from), to) => {
                let value = self.typed(argument, &Type::Scalar(from));
                let carries = |word, real| match real {
                    Scalar::Real(float) => word == Scalar::Integer(Integer::bit_string(float.width())),
                    _ => false,
                };
                if self.scl_files.contains(&span.file) && (carries(from, to) || carries(to, from)) {
                    self.apply(Operation::Reinterpret, vec![value], Type::Scalar(to), span)
                } else {
                    self.convert(value, Type::Scalar(to))
                }
            }
            Function::Convert(None, to) => {
                let (mut value, _) = self.alike(&[argument], None)?;
                self.convert(value.pop()?, Type::Scalar(to))
            }
            Function::OfReal(operation) => {
                let value = self.expression(argument, expected);
                let value = self.real(value, expected);
                let ty = value.ty.clone();
                self.apply(operation, vec![value], ty, span)
            }
            Function::Round(operation) => {
                let value = self.expression(argument, None);
                let value = self.real(value, None);
                let ty = expected.and_then(Type::integer).filter(|ty| ty.width == 64).unwrap_or(Integer::DINT);
                self.apply(operation, vec![value], ty.into(), span)
            }
            Function::Abs => match self.alike(&[argument], expected)? {
                (_, ty) if ty.is_bool() => self.misapplied("`ABS`", &ty, span),
                (operands, ty) => self.apply(Operation::Abs, operands, Type::Scalar(ty.scalar()?), span),
            },
            _ => self.expression(argument, expected),
        })
    }

    fn unknown_function(&mut self, name: &Name) -> Expr {
        let key = name.key();
        if let Some(features) = features_of(&key, &UNSUPPORTED) {
            return self.report(unsupported(name.span, features), name.span);
        }
        let units: Vec<&str> = self.units.iter().map(|(unit, _)| &*unit.name.text).collect();
        let locals = self.scope.unit.iter().flat_map(|unit| self.locals[*unit].values());
        let locals: Vec<&str> = locals.map(|local| &*local.declaration.name.text).collect();
        self.unknown("function", name, units.into_iter().chain(locals).chain(FUNCTIONS.map(|(name, _)| name)))
    }

    fn in_order<'e>(
        &mut self,
        name: &Name,
        parameters: &[String],
        arguments: &'e [Argument],
        span: Span,
    ) -> Option<Vec<&'e ast::Expr>> {
        let mut ordered = vec![None; parameters.len()];
        for (position, argument) in arguments.iter().enumerate() {
            let named = |name: &Name| parameters.iter().position(|parameter| *parameter == name.key());
            let position = argument.name.as_ref().map_or(Some(position), named).filter(|_| !argument.is_output);
            if let Some(slot) = position.and_then(|position| ordered.get_mut(position)) {
                *slot = Some(&argument.value);
            }
        }
        let complete = ordered.into_iter().collect::<Option<Vec<_>>>().filter(|_| arguments.len() == parameters.len());
        complete
            .or_else(|| self.fail(span, format!("`{0}` is called as `{0}({1})`", name.key(), parameters.join(", "))))
    }

    fn each(&mut self, arguments: &[&ast::Expr], expected: Option<&Type>) -> Vec<Expr> {
        arguments.iter().map(|argument| self.expression(argument, expected)).collect()
    }

    fn alike(&mut self, arguments: &[&ast::Expr], expected: Option<&Type>) -> Option<(Vec<Expr>, Type)> {
        let operands = self.each(arguments, expected);
        self.unify(operands, expected)
    }

    pub(super) fn integer(&mut self, argument: &ast::Expr, expected: Option<&Type>) -> Option<Expr> {
        let expected = expected.filter(|ty| ty.integer().is_some());
        let value = self.expression(argument, expected);
        match self.settle(value, expected) {
            value if value.ty.integer().is_some() => Some(value),
            value if value.ty.is_invalid() => None,
            value => self.fail(value.span, format!("expected an integer, found `{}`", value.ty)),
        }
    }
}
