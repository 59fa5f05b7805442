//! Prints a random model as SAL, with no parenthesis that the language's precedence makes needless.
//!
//! `NOT`, the binders and the module prefixes may start any operand and run to the right, so whether they need
//! parentheses depends on the operator that follows them, not on the one before.

use std::fmt::{self, Display, Formatter};

use super::syntax::{Base, Binder, Command, Definition, Expr, Function, Join, Kind, Model, Module, Op, Section, Step};
use super::value::{Name, Ty, Value};

/// Precedence levels, loosest first. The levels between are those of `spelling`.
const LOOSEST: u8 = 0;
const NOT: u8 = 6;
const WITH: u8 = 8;
const SUM: u8 = 9;
const MINUS: u8 = 11;
const CLOSED: u8 = 12;

fn spelling(op: Op) -> (&'static str, u8) {
    match op {
        Op::Iff => ("<=>", 1),
        Op::Implies => ("=>", 2),
        Op::Xor => ("XOR", 3),
        Op::Or => ("OR", 4),
        Op::And => ("AND", 5),
        Op::Equal => ("=", 7),
        Op::Differ => ("/=", 7),
        Op::Less => ("<", 7),
        Op::AtMost => ("<=", 7),
        Op::Greater => (">", 7),
        Op::AtLeast => (">=", 7),
        Op::Add => ("+", SUM),
        Op::Subtract => ("-", SUM),
        Op::Multiply => ("*", 10),
        Op::Divide => ("/", 10),
        Op::Div => ("DIV", 10),
        Op::Mod => ("MOD", 10),
        Op::Min => ("min", CLOSED),
        Op::Max => ("max", CLOSED),
    }
}

pub fn joined<T: Display>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

pub fn typed(names: &[(Name, Ty)]) -> String {
    joined(names.iter().map(|(name, ty)| format!("{name} : {}", ty.text)), ", ")
}

impl Display for Name {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.0, self.1)
    }
}

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(truth) => f.write_str(if *truth { "TRUE" } else { "FALSE" }),
            Self::Number(n) if n.is_integer() => write!(f, "{n}"),
            Self::Number(n) if *n.denom() == 2 => write!(f, "{}", *n.numer() as f64 / 2.0),
            Self::Number(n) => write!(f, "({n})"),
            Self::Term(name, _) => write!(f, "{name}"),
            Self::Map(_) => panic!("a compound value is printed through `Expr::constant`"),
        }
    }
}

impl Display for Step {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dot(key) => write!(f, ".{key}"),
            Self::Index(index) => write!(f, "[{index}]"),
            Self::Apply(argument) => write!(f, "({argument})"),
        }
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&bare(self, LOOSEST))
    }
}

/// `expr` where the level must be at least `least`, and an operator of level `follower` comes next.
fn operand(expr: &Expr, least: u8, follower: u8) -> String {
    let parenthesised = match expr {
        Expr::Not(_) => follower > NOT,
        Expr::Let(..) | Expr::Bind(Binder::Forall | Binder::Exists | Binder::Lambda, ..) => follower > LOOSEST,
        Expr::Binary(op, _) => spelling(*op).1 < least,
        Expr::Update(..) => WITH < least,
        Expr::Negate(_) => MINUS < least,
        _ => false,
    };
    if parenthesised { format!("({expr})") } else { bare(expr, follower) }
}

fn bare(expr: &Expr, follower: u8) -> String {
    match expr {
        Expr::Literal(value) => value.to_string(),
        Expr::Name(name) => name.to_string(),
        Expr::Next(name) => format!("{name}'"),
        Expr::Spelled(text, _) => text.clone(),
        Expr::Not(inner) => format!("NOT {}", operand(inner, NOT, follower)),
        Expr::Negate(inner) => format!("-{}", operand(inner, MINUS, follower)),
        Expr::Binary(op, sides) => binary(*op, sides, follower),
        Expr::If(parts) => format!("IF {} ENDIF", branches(parts)),
        Expr::Bind(binder, name, ty, body) => match binder {
            Binder::Forall => format!("FORALL ({name} : {}) : {body}", ty.text),
            Binder::Exists => format!("EXISTS ({name} : {}) : {body}", ty.text),
            Binder::Lambda => format!("LAMBDA ({name} : {}) : {body}", ty.text),
            Binder::Array => format!("[[{name} : {}] {body}]", ty.text),
            Binder::Set => format!("{{{name} : {} | {body}}}", ty.text),
        },
        Expr::Let(bindings, body) => {
            let bindings = bindings.iter().map(|(name, ty, value)| format!("{name} : {} = {value}", ty.text));
            format!("LET {} IN {body}", joined(bindings, ", "))
        }
        Expr::Tuple(parts) => format!("({})", joined(parts, ", ")),
        Expr::Record(fields) => {
            format!("(# {} #)", joined(fields.iter().map(|(name, value)| format!("{name} := {value}")), ", "))
        }
        Expr::List(members) => format!("{{{}}}", joined(members, ", ")),
        Expr::Member(sides) => format!("{}({})", operand(&sides[0], CLOSED, CLOSED), sides[1]),
        Expr::Select(whole, step) => format!("{}{step}", operand(whole, CLOSED, CLOSED)),
        Expr::Update(whole, path, value) => {
            format!("{} WITH {} := {}", operand(whole, WITH, WITH), joined(path, ""), operand(value, SUM, WITH))
        }
        Expr::Construct(name, args) if args.is_empty() => name.to_string(),
        Expr::Call(name, args) | Expr::Construct(name, args) => format!("{name}({})", joined(args, ", ")),
        Expr::Is(constructor, term) => format!("{constructor}?({term})"),
        Expr::Access(accessor, _, term) => format!("{accessor}({term})"),
        Expr::Temporal(operator, args) => format!("{operator}({})", joined(args, ", ")),
    }
}

fn binary(op: Op, [left, right]: &[Expr; 2], follower: u8) -> String {
    let (text, level) = spelling(op);
    if level == CLOSED {
        return format!("{text}({left}, {right})");
    }
    let (left_level, right_level) = if op == Op::Implies { (level + 1, level) } else { (level, level + 1) };
    format!("{} {text} {}", operand(left, left_level, level), operand(right, right_level, follower))
}

fn branches([condition, then, otherwise]: &[Expr; 3]) -> String {
    match otherwise {
        Expr::If(rest) => format!("{condition} THEN {then} ELSIF {}", branches(rest)),
        _ => format!("{condition} THEN {then} ELSE {otherwise}"),
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}({}) : {} = {}", self.name, typed(&self.parameters), self.result.text, self.body)
    }
}

fn definition(definition: &Definition, prime: &str) -> String {
    let Definition { forall, target, path, chooses, value } = definition;
    let text = format!("{target}{prime}{} {} {value}", joined(path, ""), if *chooses { "IN" } else { "=" });
    forall.as_ref().map_or(text.clone(), |(name, ty)| format!("(FORALL ({name} : {}) : {text})", ty.text))
}

fn command(command: &Command, prime: &str) -> String {
    let label = command.label.map(|label| format!("{label} : ")).unwrap_or_default();
    let guard = command.guard.as_ref().map_or("ELSE".into(), Expr::to_string);
    let assignments = command.assignments.iter().map(|item| format!("\n          {}", definition(item, prime)));
    let text = format!("{label}{guard} -->{}", joined(assignments, ";"));
    command.multi.as_ref().map_or(text.clone(), |(name, ty)| format!("([] ({name} : {}) : {text})", ty.text))
}

fn section(keyword: &str, definitions: &[Definition], commands: &[Command], prime: &str) -> String {
    let mut items: Vec<_> = definitions.iter().map(|item| definition(item, prime)).collect();
    if !commands.is_empty() {
        items.push(format!("[ {} ]", joined(commands.iter().map(|item| command(item, prime)), "\n      [] ")));
    }
    if items.is_empty() { String::new() } else { format!("    {keyword}\n      {}\n", items.join(";\n      ")) }
}

impl Display for Kind {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Input => "INPUT",
            Self::Output => "OUTPUT",
            Self::Global => "GLOBAL",
            Self::Local => "LOCAL",
        })
    }
}

impl Display for Base {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let parameter = self.parameter.as_ref().map(|(name, ty)| format!("[{name} : {}]", ty.text));
        writeln!(f, "{}{} : MODULE = BEGIN", self.name, parameter.unwrap_or_default())?;
        for (kind, name, ty) in &self.variables {
            writeln!(f, "    {kind} {name} : {}", ty.text)?;
        }
        let stepwise = |keyword, part: &Section, prime| section(keyword, &part.definitions, &part.commands, prime);
        f.write_str(&section("DEFINITION", &self.definitions, &[], ""))?;
        f.write_str(&stepwise("INITIALIZATION", &self.initialization, ""))?;
        write!(f, "{}  END", stepwise("TRANSITION", &self.transition, "'"))
    }
}

fn join_spelling(join: Join) -> (&'static str, u8) {
    match join {
        Join::Interleaved => ("[]", 1),
        Join::Together => ("||", 2),
    }
}

/// `item` where the level must be at least `least`; `followed` says that a composition operator comes next.
fn module(item: &Module, least: u8, followed: bool) -> String {
    let whole = |item| module(item, LOOSEST, false);
    match item {
        Module::Base(base, None) => base.name.to_string(),
        Module::Base(base, Some(argument)) => format!("{}[{argument}]", base.name),
        Module::Indexed(join, name, ty, body) => {
            format!("({} ({name} : {}) : {})", join_spelling(*join).0, ty.text, whole(body))
        }
        Module::Compose(join, sides) => match join_spelling(*join) {
            (_, level) if level < least => format!("({})", whole(item)),
            (text, level) => {
                format!("{} {text} {}", module(&sides[0], level, true), module(&sides[1], level + 1, followed))
            }
        },
        Module::Observe(sides) => format!("OBSERVE ({}) WITH {}", whole(&sides[0]), whole(&sides[1])),
        _ if followed => format!("({})", whole(item)),
        Module::Rename(renamings, body) => {
            let element = |index: &Option<Expr>| joined(index.iter().cloned().map(Step::Index), "");
            let renamings = renamings.iter().map(|(from, to, index)| format!("{from} TO {to}{}", element(index)));
            format!("RENAME {} IN {}", joined(renamings, ", "), whole(body))
        }
        Module::With(outputs, body) => format!("WITH OUTPUT {} {}", typed(outputs), whole(body)),
        Module::Restrict(kind, name, body) => format!("{kind} {name} IN {}", whole(body)),
    }
}

/// The whole context. The assertions are named `p0`, `p1` and so on.
pub fn context(model: &Model, assertions: &[Expr]) -> String {
    let mut declarations = model.declarations.clone();
    declarations.extend(model.uninterpreted.chunks(1).map(typed));
    declarations.extend(model.functions.iter().map(ToString::to_string));
    declarations.extend(model.bases.iter().map(ToString::to_string));
    declarations.push(format!("system : MODULE = {}", module(&model.system, LOOSEST, false)));
    declarations.extend(assertions.iter().enumerate().map(|(n, claim)| format!("p{n} : THEOREM system |- {claim}")));
    let parameter = if model.parameter.is_some() { "{N : NATURAL}" } else { "" };
    format!("m{parameter} : CONTEXT = BEGIN\n  {};\nEND\n", declarations.join(";\n  "))
}
