//! Draws a random model from a seed: its types, constants and functions here, the rest in the submodules.
//!
//! Every model is well formed. Only a hazardous one can read out of range or divide by zero in a well-typed step.

mod assertions;
mod commands;
mod expressions;
mod modules;

use std::rc::Rc;

use super::print::{joined, typed};
use super::syntax::{Expr, Function, Model, Op};
use super::value::{Extent, Name, Shape, Ty, Type, Value};

/// Something that an expression may read.
#[derive(Clone)]
struct Readable {
    expr: Expr,
    ty: Ty,
    /// Whether its value is held to its type, which is not so for a parameter or a `LET`.
    exact: bool,
}

/// A rarer construct. The seed gives a model at most one.
#[derive(Clone, Copy, PartialEq)]
enum Speciality {
    Symmetric,
    Observer,
    Nested,
}

pub struct Generator {
    speciality: Option<Speciality>,
    rng: fastrand::Rng,
    names: usize,
    declarations: Vec<String>,
    /// The types that variables are drawn from.
    types: Vec<Ty>,
    /// Those that may index an array.
    indices: Vec<Ty>,
    /// Defined constants, with their spelling.
    constants: Vec<Expr>,
    functions: Vec<Rc<Function>>,
    scope: Vec<Readable>,
    /// How many names are bound here. They are numbered by depth, so that a careless substitution captures one.
    binders: usize,
    hazardous: bool,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self {
            speciality: match seed % 9 {
                0 => Some(Speciality::Symmetric),
                2 => Some(Speciality::Observer),
                3 => Some(Speciality::Nested),
                _ => None,
            },
            rng: fastrand::Rng::with_seed(seed),
            names: 0,
            declarations: Vec::new(),
            types: Vec::new(),
            indices: Vec::new(),
            constants: Vec::new(),
            functions: Vec::new(),
            scope: Vec::new(),
            binders: 0,
            hazardous: false,
        }
    }

    pub fn model(&mut self) -> Model {
        let parameter = self.chance(20).then(|| self.rng.i64(1..=3));
        self.declare_constants(parameter);
        self.declare_types();
        let uninterpreted: Vec<_> = self.chance(20).then(|| (self.fresh('u'), self.index_type())).into_iter().collect();
        uninterpreted.iter().for_each(|(name, ty)| self.offer(Expr::Name(*name), ty, true));
        for _ in 0..self.rng.usize(0..=3) {
            let function = self.function();
            self.functions.push(Rc::new(function));
        }
        let hazardous = self.chance(12);
        self.hazardous = hazardous;
        let (bases, system) = self.modules(uninterpreted.iter().map(|(_, ty)| ty.values.len()).product());
        self.hazardous = false;
        let (declarations, functions) = (self.declarations.clone(), self.functions.clone());
        Model { parameter, declarations, uninterpreted, functions, bases, system, hazardous }
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(0..100) < percent
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }

    fn fresh(&mut self, stem: char) -> Name {
        self.names += 1;
        Name(stem, self.names)
    }

    fn offer(&mut self, expr: Expr, ty: &Ty, exact: bool) {
        self.scope.push(Readable { expr, ty: ty.clone(), exact });
    }

    /// Runs `body`, then forgets what it brought into scope.
    fn scoped<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let saved = (self.scope.len(), self.binders, self.hazardous);
        let result = body(self);
        self.scope.truncate(saved.0);
        (self.binders, self.hazardous) = (saved.1, saved.2);
        result
    }

    /// Like `scoped`, where it is not specified whether an expression is evaluated, so that none may fault.
    fn safely<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        self.scoped(|this| {
            this.hazardous = false;
            body(this)
        })
    }

    fn bind(&mut self, ty: &Ty, exact: bool) -> (Name, Ty) {
        let name = Name('b', self.binders);
        self.binders += 1;
        self.offer(Expr::Name(name), ty, exact);
        (name, ty.clone())
    }

    fn any_type(&mut self) -> Ty {
        self.pick(&self.types.clone())
    }

    fn index_type(&mut self) -> Ty {
        self.pick(&self.indices.clone())
    }

    fn declare_constants(&mut self, parameter: Option<i64>) {
        let spelled = |text: String, n| Expr::Spelled(text, Box::new(Expr::integer(n)));
        self.constants.extend(parameter.map(|n| spelled("N".into(), n)));
        let (name, n) = (self.fresh('K'), self.rng.i64(1..=4));
        let text = match parameter {
            Some(parameter) => format!("N + {}", n - parameter),
            None => {
                self.pick(&[format!("{n}"), format!("0x{n}"), format!("0b{n:b}"), format!("exp(2, 2) - {}", 4 - n)])
            }
        };
        self.declarations.push(format!("{name} : INTEGER = {text}"));
        self.constants.push(spelled(name.to_string(), n));
    }

    fn declare_types(&mut self) {
        let elements: Vec<_> = (0..self.rng.usize(2..=3)).map(|_| (self.fresh('e'), Vec::new())).collect();
        let text = format!("{{{}}}", joined(elements.iter().map(|(name, _)| name), ", "));
        let enumeration = match self.speciality {
            Some(Speciality::Symmetric) => self.symmetric(elements),
            _ => self.declared(&Type::data(text, elements)),
        };
        self.indices = vec![Type::boolean(), enumeration, self.range(2, 2), self.range(2, 3)];
        self.types = self.indices.clone();
        let ranges = [self.range(3, 5), self.range(4, 8), self.range(1, 7)];
        self.types.extend(ranges);
        let wide = self.chance(35).then(|| self.wide_type());
        for _ in 0..self.rng.usize(1..=3) {
            let ty = self.structured_type(wide.as_ref());
            self.types.push(ty);
        }
        self.types.extend(wide.iter().cycle().take(5).cloned());
    }

    /// Its values have no names, so constants name them in some order. By symmetry, that is an enumeration.
    fn symmetric(&mut self, elements: Vec<(Name, Vec<(Name, Ty)>)>) -> Ty {
        let (is_ring, names) = (self.chance(50), Vec::from_iter(elements.iter().map(|(name, _)| *name)));
        let text = format!("{}({})", if is_ring { "RINGSET" } else { "SCALARSET" }, names.len());
        let ty = self.declared(&Type::data(text, elements));
        for (at, name) in names.iter().enumerate() {
            let is_new = joined(names[..at].iter().map(|earlier| format!("s /= {earlier}")), " AND ");
            self.declarations.push(match at {
                0 => format!("{name} : {}", ty.text),
                _ if is_ring => format!("{name} : {} = {}({})", ty.text, ["rsucc", "rpred"][at - 1], names[0]),
                _ => format!("{name} : {{s : {} | {is_new}}}", ty.text),
            });
        }
        ty
    }

    /// Whether traces write each value as the source does.
    pub fn names_its_values(&self) -> bool {
        self.speciality != Some(Speciality::Symmetric)
    }

    fn declared(&mut self, ty: &Ty) -> Ty {
        let name = self.fresh('T');
        self.declarations.push(format!("{name} : TYPE = {}", ty.text));
        ty.spelled(name.to_string())
    }

    fn sometimes_declared(&mut self, ty: Ty) -> Ty {
        if self.chance(50) { self.declared(&ty) } else { ty }
    }

    fn range(&mut self, fewest: i64, most: i64) -> Ty {
        let low = self.pick(&[0, 0, 0, 1, 2, -1, -2, -4]);
        let high = low + self.rng.i64(fewest..=most) - 1;
        let mut ty = Type::range(low, high);
        if let (true, Expr::Spelled(name, meaning)) = (self.chance(25), &self.constants[0])
            && let Expr::Literal(value) = &**meaning
        {
            ty = ty.spelled(format!("[{low} .. {name} + {}]", high - value.number().to_integer()));
        }
        self.sometimes_declared(ty)
    }

    fn wide_type(&mut self) -> Ty {
        match self.rng.u32(0..6) {
            0 | 1 => Type::integer(),
            2 => Type::wide("NATURAL", Some(0), None),
            3 => Type::wide("[-2..5000]", Some(-2), Some(5000)),
            _ => Type::real(),
        }
    }

    fn structured_type(&mut self, wide: Option<&Ty>) -> Ty {
        let (first, mut second) = (self.index_type(), self.index_type());
        let small = second.clone();
        if let Some(wide) = wide.filter(|wide| matches!(wide.shape, Shape::Integer) && self.chance(30)) {
            second = wide.clone();
        }
        let fields = vec![(self.fresh('f'), first.clone()), (self.fresh('f'), second.clone())];
        let record = Type::compound(format!("[# {} #]", typed(&fields)), Shape::Record(fields.clone()));
        let pair = self.indices[2].clone();
        let ty = match self.rng.u32(0..12) {
            0..3 => Type::array(&first, &second),
            3 if first.values.len() == 2 => Type::array(&pair, &Type::array(&first, &Type::boolean())),
            4 if record.values.len() <= 6 => Type::array(&pair, &record),
            3..6 => record,
            6 => Type::compound(format!("[{}, {}]", first.text, second.text), Shape::Tuple(vec![first, second])),
            7 if !record.is_wide() => self.subtype(&record),
            7..10 => {
                let range = self.range(4, 7);
                self.subtype(&range)
            }
            _ => return self.datatype(first, small),
        };
        self.sometimes_declared(ty)
    }

    fn datatype(&mut self, first: Ty, second: Ty) -> Ty {
        let shapes = [vec![], vec![first.clone()], vec![second, first]];
        let mut constructors = Vec::new();
        for fields in shapes.into_iter().take(self.rng.usize(2..=3)) {
            let fields: Vec<_> = fields.into_iter().map(|ty| (self.fresh('g'), ty)).collect();
            constructors.push((self.fresh('c'), fields));
        }
        let spell = |(name, fields): &(Name, Vec<_>)| match fields[..] {
            [] => name.to_string(),
            _ => format!("{name}({})", typed(fields)),
        };
        self.declared(&Type::data(
            format!("DATATYPE {} END", joined(constructors.iter().map(spell), ", ")),
            constructors,
        ))
    }

    fn subtype(&mut self, base: &Ty) -> Ty {
        let (name, excluded) = (Name('s', 0), self.pick(&base.values));
        let (predicate, kept): (_, Vec<_>) = if base.bounds().is_some() && self.chance(50) {
            let parity = |value: &Value| value.number().to_integer().rem_euclid(2);
            let predicate = format!("{name} MOD 2 /= {}", parity(&excluded));
            (predicate, base.values.iter().filter(|value| parity(value) != parity(&excluded)).cloned().collect())
        } else {
            let predicate = format!("{name} /= {}", Expr::constant(base, &excluded));
            (predicate, base.values.iter().filter(|value| **value != excluded).cloned().collect())
        };
        let text = format!("{{{name} : {} | {predicate}}}", base.text);
        Rc::new(Type { text, shape: base.shape.clone(), extent: Extent::Filtered, values: kept })
    }

    /// A recursive function is named `r`, and its first argument must be a small constant.
    fn function(&mut self) -> Function {
        let recursive = self.chance(30);
        let name = self.fresh(if recursive { 'r' } else { 'h' });
        let result = [Type::boolean(), Type::integer(), self.any_type()][self.rng.usize(..3)].clone();
        self.scoped(|this| {
            let mut parameters: Vec<_> = recursive.then(|| this.bind(&Type::integer(), false)).into_iter().collect();
            for _ in 0..this.rng.usize(1..=2) {
                let ty = this.parameter_type();
                parameters.push(this.bind(&ty, false));
            }
            let mut body = this.expr(&result, if recursive { 1 } else { 2 });
            if recursive {
                let count = Expr::Name(parameters[0].0);
                let mut args = vec![count.clone().op(Op::Subtract, Expr::integer(1))];
                args.extend(parameters[1..].iter().map(|(_, ty)| this.argument(ty, 1)));
                let rest = Expr::Call(name, args);
                let step = match result.shape {
                    Shape::Bool => this.expr(&result, 1).op(this.pick(&[Op::Or, Op::Xor]), rest),
                    Shape::Integer => this.expr(&result, 1).op(this.pick(&[Op::Add, Op::Max]), rest),
                    _ => rest,
                };
                body = count.op(Op::AtMost, Expr::integer(0)).choose(body, step);
            }
            Function { name, parameters, result, body }
        })
    }

    fn parameter_type(&mut self) -> Ty {
        let mut mappings = self.functions.iter().filter_map(|function| match &function.parameters[..] {
            [(_, from)]
                if self.indices.iter().any(|index| index.text == from.text) && function.result.values.len() < 9 =>
            {
                Some((from.clone(), function.result.clone()))
            }
            _ => None,
        });
        let earlier = mappings.next_back();
        match self.rng.u32(0..6) {
            0 => Type::integer(),
            1 | 2 => self.index_type(),
            3 => self.any_type(),
            _ => {
                let (from, to) = earlier.unwrap_or_else(|| (self.index_type(), self.index_type()));
                Type::array(&from, &to).spelled(format!("[{} -> {}]", from.text, to.text))
            }
        }
    }
}
