//! Types as the checker knows them. Bounds and predicates are kept as expressions for lowering to evaluate; checking
//! looks through them, except that the domains of two functions must not be known to differ.

use std::fmt::{self, Write};
use std::rc::Rc;

use super::tree::*;
use crate::ir::Number;

#[derive(Clone)]
pub struct Type(pub Rc<TypeKind>);

pub enum TypeKind {
    /// Compatible with everything: the type of an error, and the prelude's `any`.
    Any,
    Bool,
    Real,
    Integer {
        low: Option<Expr>,
        high: Option<Expr>,
    },
    /// The function has one parameter, whose type is `of`.
    Subtype {
        of: Type,
        predicate: Rc<Function>,
    },
    Tuple(Vec<Type>),
    /// Sorted by name.
    Record(Vec<(Symbol, Type)>),
    /// The range may mention `index`, as the LOCAL of an indexed composition may.
    Function {
        domain: Type,
        range: Type,
        index: Option<LocalId>,
    },
    Named {
        id: TypeId,
        name: Symbol,
        alias: Option<Type>,
    },
    /// The domain of `{a, b}`, which is whatever subtype of this its use calls for.
    Members(Type),
    /// The type of a variable of `m[e]`, with m's parameters bound.
    Let(Rc<[(LocalId, Expr)]>, Type),
    /// The type of a variable that an indexed composition shares, taken at the first or last index.
    Shared {
        index: LocalId,
        last: bool,
        ty: Type,
    },
}

impl From<TypeKind> for Type {
    fn from(kind: TypeKind) -> Self {
        Self(Rc::new(kind))
    }
}

impl Type {
    pub fn function(domain: Type, range: Type) -> Type {
        TypeKind::Function { domain, range, index: None }.into()
    }

    /// The type of an argument list.
    pub fn product(mut parts: Vec<Type>) -> Type {
        if parts.len() == 1 { parts.remove(0) } else { TypeKind::Tuple(parts).into() }
    }

    fn unaliased(&self) -> &TypeKind {
        match &*self.0 {
            TypeKind::Named { alias: Some(ty), .. } | TypeKind::Let(_, ty) | TypeKind::Shared { ty, .. } => {
                ty.unaliased()
            }
            kind => kind,
        }
    }

    /// Looks through names and subtypes.
    pub fn base(&self) -> &TypeKind {
        match self.unaliased() {
            TypeKind::Subtype { of: ty, .. } | TypeKind::Members(ty) => ty.base(),
            kind => kind,
        }
    }

    /// Whether, with its names written out, it has at most so many parts and levels.
    pub fn fits(&self, parts: &mut usize, depth: usize) -> bool {
        if *parts == 0 || depth == 0 {
            return false;
        }
        *parts -= 1;
        let mut fits = |inner: &Type| inner.fits(parts, depth - 1);
        match self.base() {
            TypeKind::Tuple(inner) => inner.iter().all(fits),
            TypeKind::Record(fields) => fields.iter().all(|(_, inner)| fits(inner)),
            TypeKind::Function { domain, range, .. } => fits(domain) && fits(range),
            _ => true,
        }
    }

    pub fn is_any(&self) -> bool {
        matches!(self.base(), TypeKind::Any)
    }

    pub fn is_real(&self) -> bool {
        matches!(self.base(), TypeKind::Real)
    }
}

impl Tables {
    pub fn compatible(&self, a: &Type, b: &Type) -> bool {
        use TypeKind::*;
        let (a, b) = (a.base(), b.base());
        match (a, b) {
            _ if std::ptr::eq(a, b) => true,
            (Any, _) | (_, Any) | (Bool, Bool) | (Real | Integer { .. }, Real | Integer { .. }) => true,
            (Named { id: a, .. }, Named { id: b, .. }) => a == b,
            (Tuple(a), Tuple(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| self.compatible(a, b)),
            (Record(a), Record(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.0 == b.0 && self.compatible(&a.1, &b.1))
            }
            (Function { domain: a, range: x, .. }, Function { domain: b, range: y, .. }) => {
                self.compatible(a, b) && !self.known_to_differ(a, b) && self.compatible(x, y)
            }
            _ => false,
        }
    }

    /// Whether two compatible types certainly have different values.
    fn known_to_differ(&self, a: &Type, b: &Type) -> bool {
        use TypeKind::*;
        let bounds_differ = |a: &Option<Expr>, b: &Option<Expr>| match (a, b) {
            (Some(a), Some(b)) => self.fold(a).zip(self.fold(b)).is_some_and(|(a, b)| a != b),
            _ => a.is_some() != b.is_some(),
        };
        match (a.unaliased(), b.unaliased()) {
            (a, b) if std::ptr::eq(a, b) => false,
            (Real, Integer { .. }) | (Integer { .. }, Real) => true,
            (Integer { low: a, high: x }, Integer { low: b, high: y }) => bounds_differ(a, b) || bounds_differ(x, y),
            (Tuple(a), Tuple(b)) => a.iter().zip(b).any(|(a, b)| self.known_to_differ(a, b)),
            _ => false,
        }
    }

    /// The value of simple arithmetic on numerals and defined constants.
    pub fn fold(&self, expr: &Expr) -> Option<Number> {
        self.fold_within(expr, &mut 200)
    }

    /// `fuel` ends the unfolding of constants that are defined by themselves, or by repeated squaring.
    fn fold_within(&self, expr: &Expr, fuel: &mut u32) -> Option<Number> {
        *fuel = fuel.checked_sub(1)?;
        match &*expr.kind {
            ExprKind::Number(number) => Some(number.clone()),
            ExprKind::Negate(operand) => Some(-self.fold_within(operand, fuel)?),
            ExprKind::Constant(id) => match &self[*id].definition {
                ConstantDefinition::Value(value) => self.fold_within(value, fuel),
                _ => None,
            },
            ExprKind::Binary(operator, left, right) => {
                let (left, right) = (self.fold_within(left, fuel)?, self.fold_within(right, fuel)?);
                match operator {
                    Binary::Add => Some(left + right),
                    Binary::Subtract => Some(left - right),
                    Binary::Multiply => Some(left * right),
                    Binary::Divide if !right.is_zero() => Some(left / right),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// Text that is the same for two expressions only if they mean the same.
    pub fn fingerprint(&self, expr: &Expr, out: &mut String) {
        let step = |step: &Step| if let Step::Part(part) = step { Some(*part) } else { None };
        let _ = match (self.fold(expr), &*expr.kind) {
            (Some(number), _) => return out.push_str(&format!("{number} ")),
            (_, ExprKind::Constant(id)) => match &self[*id].definition {
                ConstantDefinition::Value(value) if matches!(*value.kind, ExprKind::Constant(other) if other < *id) => {
                    return self.fingerprint(value, out);
                }
                _ => write!(out, "{id:?}"),
            },
            (_, ExprKind::Local(id)) => write!(out, "{id:?}"),
            (_, ExprKind::State { slot, primed }) => write!(out, "{slot}{primed}"),
            (_, ExprKind::Binary(operator, ..)) => write!(out, "{operator:?}"),
            (_, ExprKind::Access(_, one)) => write!(out, "{:?}", step(one)),
            (_, ExprKind::Update(_, path, _)) => write!(out, "{:?}", path.iter().map(step).collect::<Vec<_>>()),
            (
                _,
                ExprKind::Lambda(_)
                | ExprKind::Array(_)
                | ExprKind::Quantified { .. }
                | ExprKind::Let(..)
                | ExprKind::Rotate(..)
                | ExprKind::Timed { .. },
            ) => {
                write!(out, "{:p}", expr.kind)
            }
            (_, kind) => write!(out, "{:?}", std::mem::discriminant(kind)),
        };
        out.push('(');
        expr.for_each_child(|child| self.fingerprint(child, out));
        out.push(')');
    }

    /// Text that is the same for two types only if they are the same.
    pub fn type_fingerprint(&self, ty: &Type, out: &mut String) {
        match ty.unaliased() {
            TypeKind::Bool => out.push_str("bool"),
            TypeKind::Real => out.push_str("real"),
            TypeKind::Integer { low, high } => {
                for bound in [low, high] {
                    bound.iter().for_each(|bound| self.fingerprint(bound, out));
                    out.push_str("..");
                }
            }
            TypeKind::Tuple(parts) => parts.iter().for_each(|part| self.type_fingerprint(part, out)),
            TypeKind::Record(fields) => fields.iter().for_each(|(name, ty)| {
                out.push_str(name);
                self.type_fingerprint(ty, out);
            }),
            TypeKind::Function { domain, range, index: None } => {
                self.type_fingerprint(domain, out);
                out.push_str("->");
                self.type_fingerprint(range, out);
            }
            kind => out.push_str(&format!("{kind:p}")),
        }
        let _ = write!(out, "{:?};", std::mem::discriminant(ty.unaliased()));
    }

    pub fn show<'a>(&'a self, ty: &'a Type) -> impl fmt::Display + 'a {
        Shown(self, ty)
    }
}

struct Shown<'a>(&'a Tables, &'a Type);

impl fmt::Display for Shown<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Shown(tables, ty) = *self;
        let bound = |bound: &Expr| match (tables.fold(bound), &*bound.kind) {
            (Some(number), _) => number.to_string(),
            (_, ExprKind::Constant(id)) => tables[*id].name.name.to_string(),
            _ => "_".to_string(),
        };
        match &*ty.0 {
            TypeKind::Any => out.write_str("any"),
            TypeKind::Bool => out.write_str("BOOLEAN"),
            TypeKind::Real => out.write_str("REAL"),
            TypeKind::Integer { low: Some(low), high: Some(high) } => write!(out, "[{}..{}]", bound(low), bound(high)),
            TypeKind::Integer { .. } => out.write_str("INTEGER"),
            TypeKind::Named { name, .. } => out.write_str(name),
            TypeKind::Tuple(parts) => {
                let parts: Vec<_> = parts.iter().map(|part| tables.show(part).to_string()).collect();
                write!(out, "[{}]", parts.join(", "))
            }
            TypeKind::Record(fields) => {
                let fields: Vec<_> = fields.iter().map(|(name, ty)| format!("{name} : {}", tables.show(ty))).collect();
                write!(out, "[# {} #]", fields.join(", "))
            }
            TypeKind::Function { domain, range, .. } => {
                write!(out, "[{} -> {}]", tables.show(domain), tables.show(range))
            }
            TypeKind::Subtype { of: ty, .. }
            | TypeKind::Members(ty)
            | TypeKind::Let(_, ty)
            | TypeKind::Shared { ty, .. } => tables.show(ty).fmt(out),
        }
    }
}
