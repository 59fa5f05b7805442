//! How a cell is held in variables. Engines are best on Booleans and enumerations, then on numbers, then on words.
//!
//! Every encoding is exact, so the choice affects only speed.

use super::layout::{Cell, Source};
use crate::frontend::st::arithmetic::{Arithmetic, Tables, as_integer, normal};
use crate::frontend::st::types::{Family, Scalar, Type};
use crate::ir::{BitsOp, Enumeration, Interval, Map, Shape, Sort, Term, Value, Var};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// A Boolean, a number in the range of its type, or the word of a real.
    Plain,
    /// One of these constants. It needs no variable if there is only one.
    Among(Vec<Term>),
    /// A word or, for the state of a bit string, one Boolean for each bit.
    Bits,
}

/// The sorts made so far, by name and elements, so that cells with the same values can be compared.
pub type Sorts = Map<(String, Vec<String>), Enumeration>;

/// The variables of one cell.
pub struct Holder {
    pub vars: Vec<Var>,
    /// The cell's value in the current state.
    pub value: Term,
    encoding: Encoding,
}

impl Holder {
    /// An input is always one variable.
    pub fn new(cell: &Cell, encoding: &Encoding, is_input: bool, sorts: &mut Sorts) -> Holder {
        let name = || cell.name.clone();
        let vars = match (encoding, cell.scalar) {
            (Encoding::Among(values), _) if values.len() == 1 && !is_input => Vec::new(),
            (Encoding::Among(values), _) => vec![Var::new(name(), Sort::Enum(sort_of(cell, values, sorts)))],
            (_, Scalar::Bool) => vec![Var::new(name(), Sort::Bool)],
            (_, Scalar::Real(float)) => vec![Var::new(name(), Sort::Bits(float.width()))],
            (Encoding::Bits, Scalar::Integer(ty)) if ty.family == Family::BitString && !is_input => {
                (0..ty.width).map(|bit| Var::new(format!("{}.{bit}", cell.name), Sort::Bool)).collect()
            }
            (Encoding::Bits, Scalar::Integer(ty)) => vec![Var::new(name(), Sort::Bits(ty.width))],
            (Encoding::Plain, Scalar::Integer(ty)) => {
                let range = match cell.ty {
                    Type::Subrange(_, low, high) if is_input => Interval::new(low, high),
                    _ if cell.source == Source::Stopwatch => Interval::new(0, ty.greatest()),
                    _ => ty.range(),
                };
                vec![Var::integer(name(), range)]
            }
        };
        let mut holder = Holder { vars, value: cell.initial, encoding: encoding.clone() };
        holder.value = holder.read(Term::var);
        holder
    }

    /// The cell's value, given how to read a variable.
    pub fn read(&self, read: fn(Var) -> Term) -> Term {
        match (&self.encoding, &self.vars[..]) {
            (Encoding::Among(values), []) => values[0],
            (Encoding::Among(values), [var]) => {
                let Sort::Enum(sort) = var.sort() else { unreachable!("{var:?} holds one of a list") };
                let choose =
                    |rest, (at, value): (usize, &Term)| read(*var).equals(Term::element(sort, at)).ite(*value, rest);
                values.iter().enumerate().rev().skip(1).fold(values[values.len() - 1], choose)
            }
            (_, [var]) => read(*var),
            (_, bits) => {
                Term::bits(BitsOp::Concat, &bits.iter().rev().map(|bit| read(*bit).to_word(1)).collect::<Vec<_>>())
            }
        }
    }

    /// What each variable holds when the cell holds `value`. For a list, that must be a table of its constants.
    pub fn encode(&self, value: Term, ty: Scalar, arithmetic: &mut Arithmetic) -> Vec<(Var, Term)> {
        let encoded = |(position, var): (usize, &Var)| match (&self.encoding, var.sort(), ty) {
            (Encoding::Among(_), ..) if value == self.value => Term::var(*var),
            (Encoding::Among(values), Sort::Enum(sort), _) => {
                let element = |constant| {
                    Term::element(sort, values.iter().position(|own| *own == normal(constant, ty)).unwrap_or(0))
                };
                Tables::map_except(value, (self.value, Term::var(*var)), element)
            }
            (_, Sort::Bool, Scalar::Integer(ty)) => arithmetic.word(value, ty.width).bit(position as u32),
            (_, Sort::Bits(width), _) => arithmetic.word(value, width),
            (_, Sort::Int, Scalar::Integer(ty)) => as_integer(value, ty.sign),
            _ => value,
        };
        self.vars.iter().copied().zip(self.vars.iter().enumerate().map(encoded)).collect()
    }

    pub fn shape(&self, cell: &Cell, sorts: &mut Sorts) -> Shape {
        match (&self.encoding, &self.vars[..], cell.scalar.notation()) {
            (Encoding::Among(_), [var], _) => Shape::Scalar(Term::var(*var)),
            (Encoding::Among(values), ..) if cell.scalar != Scalar::Bool => {
                Shape::Scalar(Term::element(sort_of(cell, values, sorts), 0))
            }
            (.., Some(notation)) => Shape::Noted(self.value, notation),
            (.., None) => Shape::Scalar(self.value),
        }
    }
}

/// Its elements are the values as ST writes them, and its name is that of their enumeration, if they have one.
fn sort_of(cell: &Cell, values: &[Term], sorts: &mut Sorts) -> Enumeration {
    let enumerated = if let Type::Enumeration(enumerated) = &cell.ty { Some(enumerated) } else { None };
    let text = |value: &Term| {
        let named = enumerated.and_then(|ty| ty.values.values().find(|(_, number)| Term::number(*number) == *value));
        named.map_or_else(|| constant_text(*value, cell.scalar), |(name, _)| name.to_string())
    };
    let name = enumerated.and_then(|ty| ty.name.as_deref()).unwrap_or_default();
    let key = (name.to_owned(), values.iter().map(text).collect::<Vec<_>>());
    *sorts.entry(key).or_insert_with_key(|(name, elements)| Enumeration::new(name, elements.clone()))
}

pub fn constant_text(constant: Term, ty: Scalar) -> String {
    let padded = match ty {
        Scalar::Integer(ty) if ty.family == Family::BitString && constant.sort() == Sort::Int => {
            constant.wrapped(ty.width)
        }
        _ => constant,
    };
    let value: &Value = padded.as_value().expect("it is a constant");
    ty.notation().map_or_else(|| value.to_string(), |notation| notation.show(value))
}
