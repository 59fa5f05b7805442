//! A syntax tree of the tests' own for a part of Lustre, and its text. Brackets are written only where they are needed.

use std::fmt::{self, Display, Write};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Bool,
    Int,
    /// `struct { count : int; flag : bool }`.
    Pair,
    /// `int[3]`.
    Row,
}

#[derive(Clone, Debug)]
pub enum Expr {
    Bool(bool),
    Int(i64),
    Stream(usize),
    Not(Box<Expr>),
    Minus(Box<Expr>),
    Pre(Type, Box<Expr>),
    Binary(&'static str, Box<[Expr; 2]>),
    If(Box<[Expr; 3]>),
    Make(Type, Vec<Expr>),
    /// The selector of a pair is a constant.
    Select(Type, Box<[Expr; 2]>),
    Update(Type, Box<[Expr; 3]>),
    Call(usize, Vec<Expr>),
    /// The node, its arguments, and the clock and the default.
    Condact(usize, Vec<Expr>, Box<[Expr; 2]>),
}

/// The streams are the inputs and then one for each equation, of which the last is the output.
/// An equation reads only earlier streams, except under `pre`.
#[derive(Clone, Debug)]
pub struct Node {
    pub types: Vec<Type>,
    pub equations: Vec<Expr>,
    pub assumption: Expr,
    pub properties: Vec<Expr>,
}

impl Node {
    pub fn inputs(&self) -> &[Type] {
        &self.types[..self.types.len() - self.equations.len()]
    }

    pub fn output(&self) -> Type {
        self.types[self.types.len() - 1]
    }
}

const FIELDS: [&str; 2] = ["count", "flag"];
const ATOM: usize = 9;

fn level(op: &str) -> usize {
    let levels = ["->", "=>", "or xor", "and", "= <> < <= > >=", "+ -", "* div mod"];
    1 + levels.iter().position(|ops| ops.split(' ').any(|known| known == op)).unwrap()
}

impl Expr {
    /// As an operand that must be at least as tight as `least`.
    fn at(&self, least: usize) -> String {
        let own = match self {
            Expr::If(_) => 0,
            Expr::Binary(op, _) => level(op),
            Expr::Not(_) | Expr::Minus(_) | Expr::Pre(..) | Expr::Int(..0) => ATOM - 1,
            _ => ATOM,
        };
        if own >= least { self.to_string() } else { format!("({self})") }
    }

    fn field(&self) -> &'static str {
        let Expr::Int(position) = self else { unreachable!() };
        FIELDS[*position as usize]
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |parts: &[Expr]| parts.iter().map(Expr::to_string).collect::<Vec<_>>().join(", ");
        match self {
            Expr::Bool(truth) => write!(f, "{truth}"),
            Expr::Int(number) => write!(f, "{number}"),
            Expr::Stream(position) => write!(f, "s{position}"),
            Expr::Not(operand) => write!(f, "not {}", operand.at(ATOM - 1)),
            Expr::Minus(operand) => write!(f, "- {}", operand.at(ATOM - 1)),
            Expr::Pre(_, operand) => write!(f, "pre {}", operand.at(ATOM - 1)),
            Expr::Binary(op, sides) => {
                let to_the_right = usize::from(matches!(*op, "->" | "=>"));
                write!(
                    f,
                    "{} {op} {}",
                    sides[0].at(level(op) + to_the_right),
                    sides[1].at(level(op) + 1 - to_the_right)
                )
            }
            Expr::If(parts) => write!(f, "if {} then {} else {}", parts[0], parts[1], parts[2]),
            Expr::Make(Type::Pair, parts) => write!(f, "pair {{ flag = {}; count = {} }}", parts[1], parts[0]),
            Expr::Make(_, parts) => write!(f, "[{}]", list(parts)),
            Expr::Select(Type::Pair, parts) => write!(f, "{}.{}", parts[0].at(ATOM), parts[1].field()),
            Expr::Select(_, parts) => write!(f, "{}[{}]", parts[0].at(ATOM), parts[1]),
            Expr::Update(Type::Pair, parts) => {
                write!(f, "{}{{{} := {}}}", parts[0].at(ATOM), parts[1].field(), parts[2])
            }
            Expr::Update(_, parts) => write!(f, "{}[{} := {}]", parts[0].at(ATOM), parts[1], parts[2]),
            Expr::Call(node, args) => write!(f, "n{node}({})", list(args)),
            Expr::Condact(node, args, parts) => {
                write!(f, "condact({}, n{node}({}), {})", parts[0], list(args), parts[1])
            }
        }
    }
}

/// The last node is the main one, and its integer inputs are from -1 to 1. Equations come out in a random order.
pub fn text(nodes: &[Node], random: &mut fastrand::Rng) -> String {
    let mut text = String::from("type pair = struct { count : int; flag : bool };\n");
    for (number, node) in nodes.iter().enumerate() {
        let (first, last) = (node.inputs().len(), node.types.len() - 1);
        let declare = |streams: std::ops::Range<usize>| -> String {
            let ty = |at: usize| match node.types[at] {
                Type::Int if at < first && number + 1 == nodes.len() => "subrange [-1, 1] of int",
                ty => ["bool", "int", "pair", "int[3]"][ty as usize],
            };
            streams.map(|at| format!("s{at} : {}; ", ty(at))).collect()
        };
        let mut lines: Vec<String> =
            node.equations.iter().zip(first..).map(|(e, at)| format!("s{at} = {e};")).collect();
        lines.push(format!("assert {};", node.assumption));
        random.shuffle(&mut lines);
        lines.extend(node.properties.iter().zip(0..).map(|(formula, at)| format!("--%PROPERTY \"p{at}\" {formula};")));
        let [inputs, locals, output] = [0..first, first..last, last..last + 1].map(declare);
        writeln!(text, "node n{number}({inputs}) returns ({output});\nvar {locals}\nlet\n{}\ntel", lines.join("\n"))
            .unwrap();
    }
    text
}
