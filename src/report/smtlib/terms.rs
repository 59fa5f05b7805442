//! Terms in SMT-LIB 2. Enumerations and opaque sorts are integers, and shared subterms are bound by `let`.

use std::fmt::Write;

use crate::ir::{BitsOp, Map, Number, Op, OrderedMap, Relation, Sign, Sort, Term, Value, Var};

/// A deeper term is named in parts, since each level copies the text of those below it.
const DEEPEST: usize = 100;

/// The user's text within one line of a comment or within `|bars|`.
pub(super) fn inert(text: &str) -> String {
    text.chars().map(|c| if c == '|' || c == '\\' || !(' '..='~').contains(&c) { '_' } else { c }).collect()
}

pub(super) fn sort(sort: Sort) -> String {
    match sort {
        Sort::Bool => "Bool".into(),
        Sort::Real => "Real".into(),
        Sort::Int | Sort::Enum(_) | Sort::Opaque(_) => "Int".into(),
        Sort::Bits(width) => format!("(_ BitVec {width})"),
        Sort::Array { index, element } => format!("(Array {} {})", self::sort(*index), self::sort(*element)),
    }
}

/// `(operator a b ...)`, where the operator has no form with fewer than two operands.
pub(super) fn junction(operator: &str, neutral: &str, operands: Vec<String>) -> String {
    match &operands[..] {
        [] => neutral.into(),
        [only] => only.clone(),
        _ => format!("({operator} {})", operands.join(" ")),
    }
}

#[derive(Default)]
pub(super) struct Printer {
    /// Made unique, since source names need not be.
    names: Map<Var, String>,
    uses: Map<String, usize>,
    /// The subterms that enclosing `let`s have named.
    bound: Map<Term, String>,
}

impl Printer {
    /// The variable in the state called `state`, such as `0` or `next`.
    pub fn symbol(&mut self, var: Var, state: &str) -> String {
        let name = self.names.entry(var).or_insert_with(|| {
            let plain = inert(var.name()).replace(['@', '~'], "_").trim_start_matches('.').to_owned();
            let uses = self.uses.entry(plain.clone()).or_default();
            *uses += 1;
            if *uses == 1 && !plain.is_empty() { plain } else { format!("{plain}~{uses}") }
        });
        format!("|{name}@{}|", if var.is_rigid() { "all" } else { state })
    }

    /// Says that the variable lies in its range or its enumeration.
    pub fn range(&mut self, var: Var, state: &str) -> Vec<String> {
        let (low, high) = match var.sort() {
            Sort::Enum(enumeration) => {
                (Some(Number::ZERO), Some(Number::from(enumeration.elements().len()) - Number::ONE))
            }
            _ => (var.range().low.clone(), var.range().high.clone()),
        };
        let symbol = self.symbol(var, state);
        let limit = |relation: &str, end: Option<Number>| {
            end.map(|end| format!("({relation} {symbol} {})", number(&end, false)))
        };
        limit(">=", low).into_iter().chain(limit("<=", high)).collect()
    }

    /// With `Op::Var` in the state `now` and `Op::Next` in the state `next`.
    pub fn formula(&mut self, formula: Term) -> String {
        let mut references = OrderedMap::<Term, usize>::default();
        Term::walk([formula], |term| {
            let inside = !matches!(term.op(), Op::Forall(_)) && !self.bound.contains_key(&term);
            term.args().iter().filter(|_| inside).for_each(|arg| *references.entry(*arg).or_default() += 1);
            inside
        });
        references.sort_unstable_keys();
        let mut depths = Map::<Term, usize>::default();
        references.retain(|term, count| {
            let depth = 1 + term.args().iter().filter_map(|arg| depths.get(arg)).max().unwrap_or(&0);
            let is_named = *count > 1 || depth > DEEPEST;
            depths.extend((!is_named).then_some((*term, depth)));
            is_named && !term.args().is_empty() && !self.bound.contains_key(term)
        });
        let mut text = String::new();
        for shared in references.keys() {
            let (name, value) = (format!("t{}", shared.id()), self.term(*shared));
            _ = writeln!(text, "(let (({name} {value}))");
            self.bound.insert(*shared, name);
        }
        text += &self.term(formula);
        references.keys().for_each(|shared| _ = self.bound.remove(shared));
        text + &")".repeat(references.len())
    }

    fn as_sort(&mut self, term: Term, wanted: Sort) -> String {
        match (term.sort(), wanted, term.as_number()) {
            (Sort::Int, Sort::Real, Some(value)) => number(value, true),
            (Sort::Int, Sort::Real, None) => format!("(to_real {})", self.term(term)),
            _ => self.term(term),
        }
    }

    fn call(&mut self, operator: &str, args: &[Term], sort: Sort) -> String {
        let args: Vec<String> = args.iter().map(|arg| self.as_sort(*arg, sort)).collect();
        format!("({operator} {})", args.join(" "))
    }

    fn term(&mut self, term: Term) -> String {
        if let Some(name) = self.bound.get(&term) {
            return name.clone();
        }
        let (args, own) = (term.args(), term.sort());
        match term.op() {
            Op::Const(value) => constant(value),
            Op::Var(var) => self.symbol(*var, "now"),
            Op::Next(var) => self.symbol(*var, "next"),
            Op::Not => self.call("not", args, own),
            Op::And => self.call("and", args, own),
            Op::Or => self.call("or", args, own),
            Op::Ite => self.call("ite", args, own),
            Op::Eq => self.call("=", args, own),
            Op::Compare(relation, bound) => {
                let operator = match relation {
                    Relation::Less => "<",
                    Relation::AtMost => "<=",
                    Relation::Equal => "=",
                };
                format!("({operator} {} {})", self.term(args[0]), number(bound, args[0].sort() == Sort::Real))
            }
            Op::Sum { coefficients, constant } => {
                let monomial = |(factor, arg): (&Number, &Term)| match self.as_sort(*arg, own) {
                    text if factor.is_one() => text,
                    text => format!("(* {} {text})", number(factor, own == Sort::Real)),
                };
                let offset = (!constant.is_zero()).then(|| number(constant, own == Sort::Real));
                junction("+", "0", coefficients.iter().zip(args).map(monomial).chain(offset).collect())
            }
            Op::Product => self.call("*", args, own),
            op @ (Op::Quotient | Op::Div | Op::Mod) => self.division(op, args, own),
            Op::Floor => self.call("to_int", args, Sort::Real),
            Op::Select | Op::Store => {
                let Sort::Array { index, element } = args[0].sort() else { unreachable!("{term:?} reads an array") };
                let operands: Vec<String> =
                    args.iter().zip([own, *index, *element]).map(|(arg, sort)| self.as_sort(*arg, sort)).collect();
                format!("({} {})", if args.len() == 2 { "select" } else { "store" }, operands.join(" "))
            }
            Op::Forall(bound) => {
                let (symbol, range) = (self.symbol(*bound, ""), junction("and", "true", self.range(*bound, "")));
                format!("(forall (({symbol} {})) (=> {range} {}))", sort(bound.sort()), self.formula(args[0]))
            }
            Op::Bits(op) => self.bits(*op, args),
            Op::Temporal(..) => unreachable!("a monitor stands for {term:?}"),
        }
    }

    /// SMT-LIB leaves a zero divisor open, and the IR does not.
    fn division(&mut self, op: &Op, args: &[Term], sort: Sort) -> String {
        let (dividend, divisor) = (self.as_sort(args[0], sort), self.as_sort(args[1], sort));
        let zero = number(&Number::ZERO, sort == Sort::Real);
        let (operator, by_zero) = match op {
            Op::Quotient => ("/", &zero),
            Op::Div => ("div", &zero),
            _ => ("mod", &dividend),
        };
        let plain = format!("({operator} {dividend} {divisor})");
        if args[1].as_number().is_some() { plain } else { format!("(ite (= {divisor} {zero}) {by_zero} {plain})") }
    }

    fn bits(&mut self, op: BitsOp, args: &[Term]) -> String {
        let signed = |sign, signed, unsigned| if sign == Sign::Signed { signed } else { unsigned };
        let operator = match op {
            BitsOp::Not => "bvnot",
            BitsOp::And => "bvand",
            BitsOp::Or => "bvor",
            BitsOp::Xor => "bvxor",
            BitsOp::Add => "bvadd",
            BitsOp::Sub => "bvsub",
            BitsOp::Mul => "bvmul",
            BitsOp::Div(sign) => signed(sign, "bvsdiv", "bvudiv"),
            BitsOp::Rem(sign) => signed(sign, "bvsrem", "bvurem"),
            BitsOp::ShiftLeft => "bvshl",
            BitsOp::ShiftRight(sign) => signed(sign, "bvashr", "bvlshr"),
            BitsOp::Less(sign) => signed(sign, "bvslt", "bvult"),
            BitsOp::Concat => "concat",
            BitsOp::Extract { low, width } => &format!("(_ extract {} {low})", low + width - 1),
            BitsOp::FromInteger(width) => &format!("(_ int2bv {width})"),
            BitsOp::ToInteger(Sign::Unsigned) => "bv2nat",
            BitsOp::Bit(at) => return format!("(= ((_ extract {at} {at}) {}) #b1)", self.term(args[0])),
            BitsOp::ToInteger(Sign::Signed) => {
                let half = 1u128 << (args[0].width() - 1);
                return format!("(- (bv2nat (bvxor {} (_ bv{half} {}))) {half})", self.term(args[0]), args[0].width());
            }
        };
        self.call(operator, args, Sort::Bool)
    }
}

fn constant(value: &Value) -> String {
    match value {
        Value::Bool(truth) => truth.to_string(),
        Value::Number(value) => number(value, !value.is_integer()),
        Value::Enum(_, position) => position.to_string(),
        Value::Bits(word) => format!("(_ bv{} {})", word.unsigned(), word.width()),
        Value::Array(_) => unreachable!("no term is a constant array"),
    }
}

fn number(value: &Number, real: bool) -> String {
    let (size, denominator) = (value.abs(), value.denominator());
    let text = match (real, value.is_integer()) {
        (false, _) => size.to_string(),
        (true, true) => format!("{size}.0"),
        (true, false) => format!("(/ {}.0 {denominator}.0)", size * &denominator),
    };
    if value.is_negative() { format!("(- {text})") } else { text }
}
