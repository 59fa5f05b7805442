//! Writes IR formulas as ST that means the same at the end of a scan.
//!
//! The IR's numbers do not wrap and ST's do, so a sum is written in `LINT`. What ST has no words for, such as the bits
//! of a real, is a quoted phrase with a space in it: people can read it, and `is_writable` can tell.

use super::lower::{Module, constant_text};
use super::syntax::quoted_if_needed;
use super::types::{Family, Integer, Scalar};
use crate::frontend::printing::{Level, Text, enclose, sides, signed_sum};
use crate::ir::{BitsOp, Linear, Number, Op, Relation, Sign, Sort, Term, Value, Var, Word};

/// A word that takes more operators than this to write out, as the arithmetic of reals does, is only described.
const MOST_OPERATORS: usize = 300;

pub fn show(module: &Module, formula: Term) -> String {
    Printer(module).text(with_plain_tests(formula)).0
}

/// A test for one of a variable's few values is lowered as a test against each earlier one too. This joins them again.
fn with_plain_tests(formula: Term) -> Term {
    formula.rewrite(|term| {
        let is_disjunction = matches!(term.op(), Op::And | Op::Or).then(|| *term.op() == Op::Or)?;
        let mut parts: Vec<Term> = term.args().iter().map(|part| part.negated_if(is_disjunction)).collect();
        let only_value = |subject: Term| {
            let (Some(_), Sort::Enum(sort)) = (subject.as_var(), subject.sort()) else { return None };
            let tests = Vec::from_iter(parts.iter().filter(|part| part.subject() == subject));
            let values = (0..sort.elements().len()).map(|at| subject.equals(Term::element(sort, at)));
            let passes = |value: &Term| tests.iter().all(|test| (test.atom() == *value) == (test.atom() == **test));
            <[Term; 1]>::try_from(Vec::from_iter(values.filter(passes))).ok().filter(|_| tests.len() > 1)
        };
        let [value] = parts.iter().find_map(|part| only_value(part.subject()))?;
        parts.retain(|part| part.subject() != value.subject());
        let joined = parts.into_iter().chain([value]).map(|part| part.negated_if(is_disjunction));
        Some(with_plain_tests(if is_disjunction { Term::any(joined) } else { Term::all(joined) }))
    })
}

/// A name in the source may have a space too.
pub fn is_writable(module: &Module, formula: &str) -> bool {
    let is_name = |quoted: &str| {
        let names_type = |var: &Var| matches!(var.sort(), Sort::Enum(sort) if sort.name() == quoted);
        module.types.keys().any(|var| names_type(var) || quotations(var.name()).any(|part| part == quoted))
    };
    quotations(formula).all(|quoted| !quoted.contains(' ') || is_name(quoted))
}

fn quotations(text: &str) -> impl Iterator<Item = &str> {
    text.split('"').skip(1).step_by(2)
}

struct Printer<'m>(&'m Module);

impl Printer<'_> {
    fn above(&self, term: Term, level: Level) -> String {
        enclose(self.text(term), level)
    }

    fn joined(&self, args: &[Term], operator: &str, level: Level) -> Text {
        // Brackets around `AND` inside `OR` spare the reader the precedence.
        let floor = if level < Level::And { Level::And } else { level };
        (args.iter().map(|arg| self.above(*arg, floor)).collect::<Vec<_>>().join(operator), level)
    }

    fn call(&self, function: &str, args: &[Term]) -> Text {
        (
            format!("{function}({})", args.iter().map(|arg| self.text(*arg).0).collect::<Vec<_>>().join(", ")),
            Level::Atom,
        )
    }

    fn text(&self, term: Term) -> Text {
        let args = term.args();
        match term.op() {
            Op::Const(Value::Enum(sort, at)) => {
                let element = &sort.elements()[*at];
                let is_name = !sort.name().is_empty()
                    && !element.starts_with(|first: char| first.is_ascii_digit() || first == '-');
                (
                    if is_name { format!("{}#{element}", quoted_if_needed(sort.name())) } else { element.clone() },
                    Level::Atom,
                )
            }
            Op::Const(Value::Bits(word)) => (literal(word.width(), word.unsigned()), Level::Atom),
            Op::Const(value) => (
                value.to_string(),
                if term.as_number().is_some_and(Number::is_negative) { Level::Negation } else { Level::Atom },
            ),
            Op::Var(var) => self.variable(*var),
            Op::Not => self.predicate(args[0], false),
            Op::And => self.joined(args, " AND ", Level::And),
            Op::Or => self.joined(args, " OR ", Level::Or),
            Op::Ite => self.call("SEL", &[args[0], args[2], args[1]]),
            Op::Eq | Op::Compare(..) | Op::Bits(BitsOp::Less(_)) => self.predicate(term, true),
            Op::Sum { .. } => {
                let linear = Linear::from(term);
                self.sum(linear.monomials(), linear.constant())
            }
            Op::Mod if args[1].as_number().is_some_and(Number::is_positive) => {
                let (dividend, divisor) = (self.call("TO_LINT", &args[..1]).0, self.text(args[1]).0);
                (format!("({dividend} MOD {divisor} + {divisor}) MOD {divisor}"), Level::Product)
            }
            Op::Div => {
                let multiple = args[0] - args[0].rem_euclid(args[1]);
                (
                    format!("{} / {}", self.above(multiple, Level::Sum), self.above(args[1], Level::Product)),
                    Level::Product,
                )
            }
            Op::Bits(operator) => self.word(*operator, term),
            _ => phrase(term),
        }
    }

    /// A word is written as a bit string, whatever the type of its variable.
    fn variable(&self, var: Var) -> Text {
        let name = var.name();
        let text = match (self.0.types.get(&var), var.sort()) {
            (None, _) if name.starts_with('"') && name.contains(' ') => name.into(),
            (None, _) => format!("\"{} as read\"", name.replace('"', "")),
            (Some(Scalar::Real(_)), Sort::Bits(_)) => format!("\"bits of {}\"", name.replace('"', "")),
            (Some(Scalar::Integer(ty)), Sort::Bits(width)) if ty.is_signed() => {
                format!("TO_{}({name})", word_type(width))
            }
            _ => name.into(),
        };
        (text, Level::Atom)
    }

    fn predicate(&self, atom: Term, holds: bool) -> Text {
        let pick = |positive, negative| if holds { positive } else { negative };
        let compared = |left: Text, operator: &str, right: Text| {
            (
                format!("{} {operator} {}", enclose(left, Level::Comparison), enclose(right, Level::Comparison)),
                Level::Comparison,
            )
        };
        match (atom.op(), atom.args()) {
            (Op::Eq, &[left, right]) => compared(self.text(left), pick("=", "<>"), self.text(right)),
            (Op::Bits(BitsOp::Less(sign)), &[left, right]) => {
                compared(self.read_as(left, *sign), pick("<", ">="), self.read_as(right, *sign))
            }
            (Op::Compare(relation, bound), &[argument]) => {
                let (operator, bound) = match (relation, holds) {
                    (Relation::Equal, _) => (pick("=", "<>"), bound.clone()),
                    (_, true) => ("<=", bound.clone()),
                    (_, false) => (">=", bound + &Number::ONE),
                };
                let (left, right) = sides(argument);
                let ty = argument.as_var().and_then(|var| self.0.types.get(&var));
                let other = match (ty, operator) {
                    (Some(ty @ Scalar::Integer(integer)), _)
                        if integer.family != Family::Number && integer.range().contains(&bound) =>
                    {
                        (constant_text(Term::number(bound), *ty), Level::Atom)
                    }
                    (_, "<=" | ">=") if !right.is_empty() && bound == Number::from(if holds { -1 } else { 1 }) => {
                        return compared(
                            self.sum(&left, &Number::ZERO),
                            pick("<", ">"),
                            self.sum(&right, &Number::ZERO),
                        );
                    }
                    _ => self.sum(&right, &bound),
                };
                compared(self.sum(&left, &Number::ZERO), operator, other)
            }
            _ => (format!("NOT {}", self.above(atom, Level::Negation)), Level::Negation),
        }
    }

    fn sum(&self, monomials: &[(Term, Number)], constant: &Number) -> Text {
        match monomials {
            [] => return self.text(Term::number(constant.clone())),
            [(term, factor)] if factor.is_one() && constant.is_zero() => return self.text(*term),
            _ => {}
        }
        let multiple = |(position, (term, factor)): (usize, &(Term, Number))| {
            let is_scaled = !factor.abs().is_one();
            let operand = if position == 0 || is_scaled {
                self.call("TO_LINT", &[*term]).0
            } else {
                self.above(*term, Level::Sum)
            };
            (factor.is_negative(), if is_scaled { format!("{} * {operand}", factor.abs()) } else { operand })
        };
        let last = (!constant.is_zero()).then(|| (constant.is_negative(), constant.abs().to_string()));
        (signed_sum(monomials.iter().enumerate().map(multiple).chain(last)), Level::Sum)
    }

    /// A word as a number.
    fn read_as(&self, word: Term, sign: Sign) -> Text {
        let own_type = word.as_var().and_then(|var| Some((var, self.0.types.get(&var)?)));
        match (word.as_word(), own_type) {
            (Some(constant), _) => self.text(Term::number(constant.to_number(sign))),
            (_, Some((var, Scalar::Integer(ty)))) if ty.sign == sign => (var.name().into(), Level::Atom),
            _ if sign == Sign::Unsigned => self.text(word),
            _ if is_whole(word.width()) => {
                self.call(&format!("TO_{}", Scalar::Integer(Integer::signed(word.width())).name()), &[word])
            }
            _ => phrase(word),
        }
    }

    fn word(&self, operator: BitsOp, term: Term) -> Text {
        let args = term.args();
        let infix = |operator, level| self.joined(args, operator, level);
        let cut = |text: Text| {
            if is_whole(term.width()) { text } else { masked(text, term.width(), term.width()) }
        };
        match operator {
            BitsOp::Bit(position) => {
                match args[0].as_var().filter(|var| matches!(self.0.types.get(var), Some(Scalar::Integer(_)))) {
                    Some(var) => (format!("{}.{position}", var.name()), Level::Atom),
                    None => (format!("TO_BOOL(SHR({}, {position}) AND 1)", self.text(args[0]).0), Level::Atom),
                }
            }
            BitsOp::ToInteger(sign) => self.read_as(args[0], sign),
            _ if self.0.words.contains_key(&term) => (self.0.words[&term].clone(), Level::Atom),
            _ if term.width() > 64 || !self.is_small(term) => phrase(term),
            BitsOp::Not => cut((format!("NOT {}", self.above(args[0], Level::Negation)), Level::Negation)),
            BitsOp::And => infix(" AND ", Level::And),
            BitsOp::Or => infix(" OR ", Level::Or),
            BitsOp::Xor => infix(" XOR ", Level::Xor),
            BitsOp::Add => cut(infix(" + ", Level::Sum)),
            BitsOp::Sub => cut(infix(" - ", Level::Sum)),
            BitsOp::Mul => cut(infix(" * ", Level::Product)),
            BitsOp::ShiftLeft => cut(self.call("SHL", args)),
            BitsOp::ShiftRight(Sign::Unsigned) => self.call("SHR", args),
            BitsOp::FromInteger(width) => cut(self.call(&format!("TO_{}", word_type(width)), args)),
            BitsOp::Extract { low, width } if args[0].width() <= 64 => {
                let shifted = if low == 0 { self.text(args[0]) } else { shift("SHR", self.text(args[0]), low) };
                let is_top = low + width == args[0].width();
                converted(
                    if is_top { shifted } else { masked(shifted, args[0].width(), width) },
                    args[0].width(),
                    width,
                )
            }
            BitsOp::Concat => self.concatenation(term),
            _ => phrase(term),
        }
    }

    fn concatenation(&self, term: Term) -> Text {
        let (mut parts, mut low) = (Vec::new(), term.width());
        for part in term.args() {
            low -= part.width();
            let text = converted(self.text(*part), part.width(), term.width());
            if !part.as_word().is_some_and(Word::is_zero) {
                parts.push(if low == 0 { text } else { shift("SHL", text, low) });
            }
        }
        match &parts[..] {
            [only] => only.clone(),
            _ => (Vec::from_iter(parts.into_iter().map(|part| enclose(part, Level::And))).join(" OR "), Level::Or),
        }
    }

    fn is_small(&self, word: Term) -> bool {
        let (mut pending, mut operators) = (vec![word], 0);
        while let Some(term) = pending.pop().filter(|_| operators <= MOST_OPERATORS) {
            operators += 1;
            pending.extend(term.args().iter().filter(|_| !self.0.words.contains_key(&term)));
        }
        operators <= MOST_OPERATORS
    }
}

fn is_whole(width: u32) -> bool {
    matches!(width, 8 | 16 | 32 | 64)
}

/// A word of an odd width is written in the next wider type, with zeros above it.
fn container(width: u32) -> u32 {
    width.next_power_of_two().max(8)
}

fn word_type(width: u32) -> String {
    if width <= 64 {
        Scalar::Integer(Integer::bit_string(container(width))).name().into()
    } else {
        format!("\"{width} bits\"")
    }
}

fn literal(width: u32, bits: u128) -> String {
    format!("{}#{}", word_type(width), Value::Bits(Word::new(container(width), bits)))
}

/// The `kept` lowest bits of a word of this width.
fn masked(word: Text, width: u32, kept: u32) -> Text {
    (format!("{} AND {}", enclose(word, Level::And), literal(width, (1 << kept) - 1)), Level::And)
}

fn shift(function: &str, (word, _): Text, distance: u32) -> Text {
    (format!("{function}({word}, {distance})"), Level::Atom)
}

fn converted(word: Text, from: u32, to: u32) -> Text {
    if container(from) == container(to) { word } else { (format!("TO_{}({})", word_type(to), word.0), Level::Atom) }
}

/// Names the variables, since the term itself may be a whole circuit.
fn phrase(term: Term) -> Text {
    let names: Vec<String> = term.current_vars().iter().map(|var| var.name().replace('"', "")).collect();
    (format!("\"a function of {}\"", names.join(", ")), Level::Atom)
}
