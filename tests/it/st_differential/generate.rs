//! Seeded programs and inputs. Values crowd at the edges of their types.
//!
//! Half of the programs use only linear arithmetic, since one word is enough to turn every number near it into words.

use fastrand::Rng;

use super::syntax::*;

/// Loops nest at most this deep, and each depth has its own counter, which are the last variables.
const COUNTERS: usize = 2;

pub struct Generator {
    pub rng: Rng,
    types: Vec<Type>,
    variables: Vec<Type>,
    is_linear: bool,
    loop_depth: usize,
    may_call: bool,
}

impl Generator {
    pub fn new(seed: u64) -> Generator {
        let mut rng = Rng::with_seed(seed);
        let is_linear = rng.bool();
        let mut types = vec![INTEGERS[rng.usize(..12)], INTEGERS[rng.usize(..12)], INT, BOOL, TIME];
        types.extend((!is_linear && rng.u8(..3) == 0).then_some(REAL));
        let variables = types.repeat(3).into_iter().chain([INT; COUNTERS]).collect();
        Generator { rng, types, variables, is_linear, loop_depth: 0, may_call: false }
    }

    pub fn program(&mut self) -> Program {
        let variables = self.variables.clone().into_iter().map(|ty| (ty, self.finite(ty))).collect();
        let inner = self.statements(3, 2);
        self.may_call = true;
        Program { variables, inputs: self.types.len(), element: self.types[0], outer: self.statements(7, 3), inner }
    }

    pub fn value(&mut self, ty: Type) -> i128 {
        if ty == REAL {
            let edges = [0.0, -0.0, 1.0, -2.5, 0.1, 16_777_216.0, f32::MAX, 1e-45, f32::INFINITY, f32::NAN];
            return if self.rng.bool() { self.pick(&edges).to_bits() } else { self.rng.u32(..) }.into();
        }
        let small = self.rng.i128(-3..=9);
        let edge = self.pick(&[0, 0, 0, 1 << (ty.width - 1), 1 << (ty.width / 2)]);
        ty.wrap(if self.rng.u8(..6) == 0 { self.rng.i128(..) } else { edge + small })
    }

    /// A value that a literal can have.
    fn finite(&mut self, ty: Type) -> i128 {
        Some(self.value(ty)).filter(|value| ty != REAL || f32::from_bits(*value as u32).is_finite()).unwrap_or(0)
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())]
    }

    fn any_type(&mut self, allowed: impl Fn(Type) -> bool) -> Type {
        let types: Vec<Type> = self.types.iter().copied().filter(|ty| allowed(*ty)).collect();
        self.pick(&types)
    }

    fn variable(&mut self, ty: Type, is_written: bool) -> usize {
        let first = if is_written && self.rng.u8(..8) > 0 { self.types.len() } else { 0 };
        let numbers = first..self.variables.len() - if is_written { COUNTERS } else { 0 };
        self.pick(&numbers.filter(|number| self.variables[*number] == ty).collect::<Vec<_>>())
    }

    fn place(&mut self, ty: Type, depth: usize, is_written: bool) -> Place {
        match self.rng.u8(..4) {
            0 if ty == self.types[0] => {
                let index_type = self.any_type(Type::is_integer);
                Place::Element(Box::new(self.expr(index_type, depth.min(1))))
            }
            0 if ty == BOOL && !self.is_linear => {
                let whole = self.any_type(Type::is_integer);
                Place::Bit(Box::new(self.place(whole, depth, is_written)), self.rng.u32(..whole.width))
            }
            _ => Place::Variable(self.variable(ty, is_written)),
        }
    }

    fn constant(&mut self, ty: Type) -> Expr {
        Expr::Constant(ty, self.finite(ty))
    }

    fn expr(&mut self, ty: Type, depth: usize) -> Expr {
        let Some(depth) = depth.checked_sub(1).filter(|_| self.rng.u8(..5) > 0) else {
            let leaf =
                if depth == 0 { Place::Variable(self.variable(ty, false)) } else { self.place(ty, depth - 1, false) };
            return if self.rng.u8(..4) == 0 { self.constant(ty) } else { Expr::Read(leaf) };
        };
        let some = |this: &mut Self, types: &[Type]| types.iter().map(|ty| this.expr(*ty, depth)).collect::<Vec<_>>();
        let infix = |this: &mut Self, operators: &[&'static str], left: Type, right: Type| {
            Expr::Infix(this.pick(operators), left, Box::new([this.expr(left, depth), this.expr(right, depth)]))
        };
        match self.rng.u8(..12) {
            0 => Expr::Function("SEL", ty, some(self, &[BOOL, ty, ty])),
            1 => {
                let converts_real = ty == REAL;
                let from = self.any_type(|from| from != REAL && (from != ty || converts_real));
                Expr::Convert(from, ty, Box::new(self.expr(from, depth)))
            }
            2..=4 if ty == BOOL => infix(self, &["AND", "OR", "XOR"], ty, ty),
            5 if ty == BOOL => Expr::Function("NOT", ty, some(self, &[ty])),
            _ if ty == BOOL => {
                let is_narrow = |ty: Type| ty.is_integer() && ty.width < 64;
                let left = self.any_type(|_| true);
                let right = if is_narrow(left) { self.any_type(is_narrow) } else { left };
                infix(self, &["=", "<>", "<", "<=", ">", ">="], left, right)
            }
            2 => Expr::Function(self.pick(&["MIN", "MAX"]), ty, some(self, &[ty, ty])),
            3 => Expr::Function("LIMIT", ty, some(self, &[ty, ty, ty])),
            4 if ty.signed || ty == REAL => Expr::Function(self.pick(&["-", "ABS"]), ty, some(self, &[ty])),
            _ if ty == REAL => infix(self, &["+", "-", "*", "/"], ty, ty),
            5 | 6 if ty != TIME => {
                Expr::Infix(self.pick(&["*", "/", "MOD"]), ty, Box::new([self.expr(ty, depth), self.constant(ty)]))
            }
            _ if self.is_linear || ty == TIME => infix(self, &["+", "-"], ty, ty),
            7 => Expr::Function("NOT", ty, some(self, &[ty])),
            8 => {
                let count = self.any_type(Type::is_integer);
                Expr::Function(self.pick(&["SHL", "SHR", "ROL", "ROR"]), ty, some(self, &[ty, count]))
            }
            _ => infix(self, &["+", "-", "*", "/", "MOD", "AND", "OR", "XOR"], ty, ty),
        }
    }

    fn statements(&mut self, most: usize, depth: usize) -> Vec<Statement> {
        (0..self.rng.usize(most / 2..=most)).map(|_| self.statement(depth)).collect()
    }

    fn loop_body(&mut self, depth: usize) -> (usize, Vec<Statement>) {
        self.loop_depth += 1;
        let body = (self.variables.len() - self.loop_depth, self.statements(3, depth));
        self.loop_depth -= 1;
        body
    }

    fn statement(&mut self, depth: usize) -> Statement {
        let (nests, inner) = (depth > 0, depth.saturating_sub(1));
        let ty = self.any_type(|_| true);
        match self.rng.u8(..18) {
            0..=2 if nests => {
                let arms = (0..self.rng.usize(1..3)).map(|_| (self.expr(BOOL, 2), self.statements(2, inner))).collect();
                Statement::If(arms, self.statements(1, inner))
            }
            3 if nests && ty.is_integer() => {
                let arm = |_| {
                    let (one, other) = (self.value(ty), self.value(ty));
                    (if self.rng.bool() { one.min(other) } else { other }, other, self.statements(2, inner))
                };
                let arms = (0..3).map(arm).collect();
                Statement::Case(ty, self.expr(ty, 1), arms, self.statements(1, inner))
            }
            4 if nests && self.loop_depth < COUNTERS => {
                let mut end = || {
                    Expr::Function(
                        "LIMIT",
                        INT,
                        vec![Expr::Constant(INT, -1), self.expr(INT, 1), Expr::Constant(INT, 2)],
                    )
                };
                let (from, to, (counter, body)) = (end(), end(), self.loop_body(inner));
                Statement::For(counter, from, to, self.pick(&[1, 2, -1]), body)
            }
            5 if nests && self.loop_depth < COUNTERS => {
                let (counter, body) = self.loop_body(inner);
                Statement::Loop(self.rng.bool(), counter, self.expr(BOOL, 1), body)
            }
            6 | 7 => {
                let jump = if self.loop_depth > 0 { self.pick(&["EXIT", "CONTINUE", "RETURN"]) } else { "RETURN" };
                Statement::If(vec![(self.expr(BOOL, 2), vec![Statement::Jump(jump)])], Vec::new())
            }
            8 => Statement::Timer(
                self.rng.usize(..3),
                [self.expr(BOOL, 1), self.expr(TIME, 0)],
                [BOOL, TIME].map(|ty| self.variable(ty, true)),
            ),
            9 if self.may_call => {
                let (input, first_output) = (self.rng.usize(..self.types.len()), self.types.len());
                Statement::Call(input, self.expr(self.types[input], 1), self.rng.usize(first_output..3 * first_output))
            }
            10..=12 => Statement::Assign(self.place(ty, 1, true), self.constant(ty)),
            _ => Statement::Assign(self.place(ty, 1, true), self.expr(ty, 3)),
        }
    }
}
