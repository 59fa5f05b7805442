//! Random well-typed programs. Only a Boolean stream stands under a `pre` whose first value can be seen.

use super::syntax::{Expr, Node, Type};

struct Generator<'a> {
    random: &'a mut fastrand::Rng,
    callees: &'a [Node],
    types: Vec<Type>,
}

#[derive(Clone, Copy)]
struct Place {
    /// How many of the streams may be read.
    readable: usize,
    /// Whether the value is ignored at the first step.
    guarded: bool,
    depth: usize,
}

pub fn program(random: &mut fastrand::Rng) -> Vec<Node> {
    let mut nodes = Vec::new();
    let count = random.usize(1..=3);
    for number in 1..=count {
        let pool = [Type::Bool, Type::Bool, Type::Int, Type::Int, Type::Int, Type::Pair, Type::Row];
        let defined = random.usize(2..5);
        let types = [Type::Bool, Type::Int].into_iter().chain((0..defined).map(|_| pool[random.usize(..7)])).collect();
        nodes.push(Generator { random, callees: &nodes, types }.node(number == count));
    }
    nodes
}

impl Generator<'_> {
    fn node(mut self, is_main: bool) -> Node {
        let defined = 2..self.types.len();
        let equation = |at: usize| {
            let (ty, place) = (self.types[at], Place { readable: at, guarded: false, depth: 3 });
            if self.random.u8(0..3) == 0 { self.expr(ty, place) } else { self.arrow(ty, place) }
        };
        let equations = defined.map(equation).collect();
        let place = Place { readable: self.types.len(), guarded: false, depth: 2 };
        let assumption = if self.random.u8(0..4) == 0 {
            Expr::Binary("or", Box::new([Expr::Stream(0), self.expr(Type::Bool, place)]))
        } else {
            Expr::Bool(true)
        };
        let properties = (0..if is_main { 6 } else { 0 }).map(|_| self.property(place)).collect();
        Node { types: self.types, equations, assumption, properties }
    }

    /// Mostly says that a stream avoids some value after the first steps, which takes a longer run to refute.
    fn property(&mut self, place: Place) -> Expr {
        let at = self.random.usize(2..self.types.len());
        let other = self.expr(self.types[at], Place { depth: 0, ..place });
        let differs = Expr::Binary("<>", Box::new([Expr::Stream(at), other]));
        let mut formula = if self.random.u8(0..4) == 0 { self.expr(Type::Bool, place) } else { differs };
        for _ in 0..self.random.usize(0..3) {
            formula = Expr::Binary("->", Box::new([Expr::Bool(true), Expr::Pre(Type::Bool, Box::new(formula))]));
        }
        formula
    }

    fn arrow(&mut self, ty: Type, place: Place) -> Expr {
        let first = self.expr(ty, Place { depth: place.depth.min(1), ..place });
        Expr::Binary("->", Box::new([first, self.expr(ty, Place { guarded: true, ..place })]))
    }

    fn stream(&mut self, ty: Type, readable: usize) -> Option<Expr> {
        self.random.choice((0..readable).filter(|at| self.types[*at] == ty).collect::<Vec<_>>()).map(Expr::Stream)
    }

    fn leaf(&mut self, ty: Type, place: Place) -> Expr {
        let remembered = place.guarded && self.random.bool() || ty == Type::Bool && self.random.u8(0..25) == 0;
        let stream = self.stream(ty, if remembered { self.types.len() } else { place.readable });
        match (stream.filter(|_| self.random.u8(0..5) > 0), ty) {
            (Some(stream), _) if remembered => Expr::Pre(ty, Box::new(stream)),
            (Some(stream), _) => stream,
            (None, Type::Bool) => Expr::Bool(self.random.bool()),
            (None, Type::Int) => Expr::Int(self.random.i64(-3..=3)),
            (None, _) => self.make(ty, place),
        }
    }

    fn make(&mut self, ty: Type, place: Place) -> Expr {
        let parts: &[Type] = if ty == Type::Pair { &[Type::Int, Type::Bool] } else { &[Type::Int; 3] };
        Expr::Make(ty, parts.iter().map(|part| self.expr(*part, place)).collect())
    }

    fn expr(&mut self, ty: Type, place: Place) -> Expr {
        let Some(depth) = place.depth.checked_sub(1) else { return self.leaf(ty, place) };
        let place = Place { depth, ..place };
        let unguarded = Place { guarded: false, ..place };
        let callee = self
            .random
            .choice((0..self.callees.len()).filter(|at| self.callees[*at].output() == ty).collect::<Vec<_>>());
        match (self.random.u8(0..14), callee) {
            (0, _) => self.leaf(ty, place),
            (1, _) => self.arrow(ty, place),
            (2, _) if place.guarded => {
                Expr::Pre(ty, Box::new(self.expr(ty, Place { readable: self.types.len(), ..unguarded })))
            }
            (3 | 4, _) => Expr::If(Box::new([Type::Bool, ty, ty].map(|ty| self.expr(ty, place)))),
            (kind @ 5..=8, Some(node)) => {
                let args = [Type::Bool, Type::Int].map(|ty| self.expr(ty, unguarded)).into();
                if kind == 5 {
                    return Expr::Call(node, args);
                }
                Expr::Condact(node, args, Box::new([Type::Bool, ty].map(|ty| self.expr(ty, unguarded))))
            }
            _ => self.operation(ty, place),
        }
    }

    fn binary(&mut self, ops: &[&'static str], ty: Type, place: Place) -> Expr {
        Expr::Binary(ops[self.random.usize(..ops.len())], Box::new([ty, ty].map(|ty| self.expr(ty, place))))
    }

    fn operation(&mut self, ty: Type, place: Place) -> Expr {
        use Type::*;
        let (kind, constant) = (self.random.u8(0..8), Expr::Int([-3, -2, 2, 3][self.random.usize(..4)]));
        let mut part = |ty| self.expr(ty, place);
        match (ty, kind) {
            (Bool, 0) => Expr::Not(Box::new(part(Bool))),
            (Bool, 1) => Expr::Select(Pair, Box::new([part(Pair), Expr::Int(1)])),
            (Bool, 2) => self.binary(&["=", "<>"], self.types[self.types.len() - 1], place),
            (Bool, 3 | 4) => self.binary(&["=", "<>", "<", "<=", ">", ">="], Int, place),
            (Bool, _) => self.binary(&["and", "or", "xor", "=>"], Bool, place),
            (Int, 0) => Expr::Minus(Box::new(part(Int))),
            (Int, 1) => Expr::Select(Pair, Box::new([part(Pair), Expr::Int(0)])),
            (Int, 2) => Expr::Select(Row, Box::new([part(Row), part(Int)])),
            (Int, 3..=5) => Expr::Binary(["*", "div", "mod"][usize::from(kind - 3)], Box::new([part(Int), constant])),
            (Int, _) => self.binary(&["+", "+", "-"], Int, place),
            (Pair, 0..=2) => Expr::Update(Pair, Box::new([part(Pair), Expr::Int(0), part(Int)])),
            (Pair, 3 | 4) => Expr::Update(Pair, Box::new([part(Pair), Expr::Int(1), part(Bool)])),
            (Row, 0..=5) => Expr::Update(Row, Box::new([part(Row), part(Int), part(Int)])),
            _ => self.make(ty, place),
        }
    }
}
