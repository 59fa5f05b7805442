//! Terms compiled to straight-line code over machine integers. An overflow is reported, never wrapped.

use smallvec::SmallVec;

use super::dice::{decode, encode};
use crate::ir::{BitsOp, Map, Number, Op, Relation, Sort, Term, Value};

pub type Register = usize;

enum Operation {
    Copy,
    Not,
    And,
    Or,
    Ite,
    Equal,
    Less,
    AtMost,
    /// `a + b * c`.
    AddProduct,
    Div,
    Mod,
    /// With the sorts of its arguments.
    Bits(Box<(BitsOp, Vec<(Sort, Register)>)>),
}

pub struct Instruction {
    operation: Operation,
    result: Register,
    operands: [Register; 3],
}

/// `None` on an overflow.
pub fn run(code: &[Instruction], registers: &mut [i64]) -> Option<()> {
    for Instruction { operation, result, operands } in code {
        let (a, b) = (registers[operands[0]], registers[operands[1]]);
        registers[*result] = match operation {
            Operation::Copy => a,
            Operation::Not => a ^ 1,
            Operation::And => a & b & registers[operands[2]],
            Operation::Or => a | b | registers[operands[2]],
            Operation::Ite => std::hint::select_unpredictable(a != 0, b, registers[operands[2]]),
            Operation::Equal => i64::from(a == b),
            Operation::Less => i64::from(a < b),
            Operation::AtMost => i64::from(a <= b),
            Operation::AddProduct => a.checked_add(b.checked_mul(registers[operands[2]])?)?,
            Operation::Div if b == 0 => 0,
            Operation::Mod if b == 0 => a,
            Operation::Div => a.checked_div_euclid(b)?,
            Operation::Mod => a.checked_rem_euclid(b)?,
            Operation::Bits(applied) => on_words(applied.0, &applied.1, registers)?,
        };
    }
    Some(())
}

fn on_words(op: BitsOp, args: &[(Sort, Register)], registers: &[i64]) -> Option<i64> {
    let args: SmallVec<[Value; 2]> = args.iter().map(|(sort, register)| decode(*sort, registers[*register])).collect();
    encode(&op.evaluate(&args))
}

/// Computes each term once, so code that is taken later may rely on the code taken before it.
#[derive(Default)]
pub struct Compiler {
    /// Their values at the start, which matter for constants.
    pub registers: Vec<i64>,
    /// Where each term is. The leaves must be here before they are read.
    pub places: Map<Term, Register>,
    pub code: Vec<Instruction>,
}

impl Compiler {
    pub fn register(&mut self, value: i64) -> Register {
        self.registers.push(value);
        self.registers.len() - 1
    }

    pub fn copy(&mut self, source: Register, result: Register) {
        self.code.push(Instruction { operation: Operation::Copy, result, operands: [source; 3] });
    }

    fn emit(&mut self, operation: Operation, operands: [Register; 3]) -> Register {
        let result = self.register(0);
        self.code.push(Instruction { operation, result, operands });
        result
    }

    fn number(&mut self, number: &Number) -> Option<Register> {
        self.compile(Term::number(number.clone()))
    }

    /// `None` for a term that needs fractions, arrays, quantifiers or constants that are too large.
    pub fn compile(&mut self, term: Term) -> Option<Register> {
        if let Some(register) = self.places.get(&term) {
            return Some(*register);
        }
        let args = term.args().iter().map(|arg| self.compile(*arg)).collect::<Option<SmallVec<[Register; 4]>>>()?;
        let register = match (term.op(), &args[..]) {
            (Op::Const(value), _) => self.register(encode(value)?),
            (Op::Not, &[a]) => self.emit(Operation::Not, [a; 3]),
            (op @ (Op::And | Op::Or), &[first, ref rest @ ..]) => rest.chunks(2).fold(first, |joined, pair| {
                self.emit(
                    if *op == Op::And { Operation::And } else { Operation::Or },
                    [joined, pair[0], pair[pair.len() - 1]],
                )
            }),
            (Op::Ite, &[a, b, c]) => self.emit(Operation::Ite, [a, b, c]),
            (Op::Eq, &[a, b]) => self.emit(Operation::Equal, [a, b, b]),
            (Op::Compare(relation, bound), &[a]) => {
                let (operation, b) = (comparison(*relation), self.number(bound)?);
                self.emit(operation, [a, b, b])
            }
            (Op::Sum { coefficients, constant }, _) => {
                let start = self.number(constant)?;
                coefficients.iter().zip(&args).try_fold(start, |sum, (coefficient, arg)| {
                    let factor = self.number(coefficient)?;
                    Some(self.emit(Operation::AddProduct, [sum, factor, *arg]))
                })?
            }
            (Op::Product, &[a, b]) => {
                self.number(&Number::ZERO).map(|zero| self.emit(Operation::AddProduct, [zero, a, b]))?
            }
            (Op::Div, &[a, b]) => self.emit(Operation::Div, [a, b, b]),
            (Op::Mod, &[a, b]) => self.emit(Operation::Mod, [a, b, b]),
            (Op::Bits(op), &[a, ..]) => {
                let sorted = term.args().iter().map(|arg| arg.sort()).zip(args.iter().copied()).collect();
                self.emit(Operation::Bits(Box::new((*op, sorted))), [a; 3])
            }
            _ => return None,
        };
        self.places.insert(term, register);
        Some(register)
    }
}

fn comparison(relation: Relation) -> Operation {
    match relation {
        Relation::Less => Operation::Less,
        Relation::AtMost => Operation::AtMost,
        Relation::Equal => Operation::Equal,
    }
}
