//! The resolved, typed tree that the checker yields. Every name in it is an index, so lowering looks none up.
//!
//! Each instance of a context is checked on its own and has its own entries in the tables. An instance whose actuals
//! mention bound names is *open*: its declarations mean something only where those names have values.

use std::rc::Rc;

pub use super::syntax::ast::{Access, Binary, Composition, Ident, Symbol};
use super::types::Type;
use crate::diagnostic::Span;
use crate::ir::{Modality, Number, OrderedMap, Path};

macro_rules! tables {
    ($($field:ident: $id:ident => $entry:ident),*) => {
        #[derive(Default)]
        pub struct Tables {
            $(pub $field: Vec<$entry>,)*
            /// Each use of a name, with the place of its declaration.
            pub references: Vec<(Span, Span)>,
        }
        $(
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
            pub struct $id(pub usize);

            impl std::ops::Index<$id> for Tables {
                type Output = $entry;
                fn index(&self, id: $id) -> &$entry {
                    &self.$field[id.0]
                }
            }
        )*
    };
}

tables!(
    types: TypeId => TypeDeclaration,
    constants: ConstantId => Constant,
    modules: ModuleId => ModuleDeclaration,
    assertions: AssertionId => Assertion,
    locals: LocalId => Local
);

/// An instance of a context. The prelude is the first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ScopeId(pub usize);

pub struct TypeDeclaration {
    pub scope: ScopeId,
    pub name: Ident,
    pub ty: Type,
    pub definition: TypeDefinition,
    pub open: bool,
}

pub enum TypeDefinition {
    Alias(Type),
    Uninterpreted,
    /// A parameter of the context that was given no value.
    Parameter,
    Enumeration(Vec<Symbol>),
    Datatype(Vec<Constructor>),
    Symmetric {
        size: Expr,
        ring: bool,
    },
}

pub struct Constructor {
    pub name: Symbol,
    pub fields: Vec<(Symbol, Type)>,
}

pub struct Constant {
    pub name: Ident,
    pub ty: Type,
    pub definition: ConstantDefinition,
    pub scope: ScopeId,
    pub open: bool,
    pub logics: Logics,
}

pub enum ConstantDefinition {
    Value(Expr),
    Uninterpreted,
    /// A parameter of the context that was given no value.
    Parameter,
    /// A constructor, or an element of an enumeration.
    Constructor(TypeId, usize),
    /// Of the constructor at this position.
    Recognizer(usize),
    Accessor {
        constructor: usize,
        field: usize,
    },
    Builtin(Builtin),
}

/// The temporal logics whose operators an expression may use.
#[derive(Clone, Copy, Default)]
pub struct Logics {
    pub linear: bool,
    pub branching: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    Bool(bool),
    Min,
    Max,
    Exp,
    IsInteger,
    /// `rsucc` is 1 and `rpred` is -1.
    Ring(i8),
    /// `fired`, whose argument is a label.
    Fired,
    /// `dbg_print` and `dbg_expr`, which mean their last argument.
    Debug,
    Temporal(Path, Modality),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timing {
    Next,
    Always,
    Eventually,
    Until,
    Previous,
    WeakPrevious,
    Historically,
    Once,
    Since,
}

impl Timing {
    pub fn looks_back(self) -> bool {
        !matches!(self, Timing::Next | Timing::Always | Timing::Eventually | Timing::Until)
    }

    /// Whether its bounds are two, and not one delay.
    pub fn has_window(self) -> bool {
        !matches!(self, Timing::Next | Timing::Previous | Timing::WeakPrevious)
    }
}

/// A bound name: a parameter, a quantified variable, a LET, or a variable that a WITH declares.
pub struct Local {
    pub name: Ident,
    pub ty: Type,
}

#[derive(Clone)]
pub struct Expr {
    pub kind: Rc<ExprKind>,
    pub ty: Type,
    pub span: Span,
}

pub enum ExprKind {
    Number(Number),
    Local(LocalId),
    /// `slot` indexes the interface of the enclosing base module, or of an assertion's module.
    State {
        slot: usize,
        primed: bool,
    },
    Constant(ConstantId),
    Tuple(Vec<Expr>),
    /// The fields are in the order of the record's type.
    Record(Vec<Expr>),
    Lambda(Rc<Function>),
    /// An array literal. Unlike a LAMBDA, it cannot be read outside its domain.
    Array(Rc<Function>),
    SetOf(Vec<Expr>),
    If(Vec<(Expr, Expr)>, Expr),
    Quantified {
        universal: bool,
        over: Rc<Function>,
    },
    Let(Vec<(LocalId, Expr)>, Expr),
    Access(Expr, Step),
    Update(Expr, Vec<Step>, Expr),
    Not(Expr),
    Negate(Expr),
    Binary(Binary, Expr, Expr),
    /// The neighbour in the ring that is this expression's type.
    Rotate(Expr, i8),
    /// A bounded or past operator. The last of the bounds may be a clock.
    Timed {
        operator: Timing,
        bounds: Vec<Expr>,
        operands: Vec<Expr>,
    },
    /// A command with this label fired in the step into this state.
    Fired(Symbol),
    /// `INIT_PRED`, `TRANS_PRED` or a string: it has a type, but cannot be analysed.
    Opaque,
    /// An error, which has been reported.
    Invalid,
}

/// With several parameters, the one argument is a tuple.
pub struct Function {
    pub parameters: Vec<LocalId>,
    pub body: Expr,
}

#[derive(Clone)]
pub enum Step {
    Apply(Expr),
    /// A field of a record or a part of a tuple, counted from 0.
    Part(usize),
}

pub struct ModuleDeclaration {
    pub name: Ident,
    pub parameters: Vec<LocalId>,
    pub body: Rc<Module>,
    pub open: bool,
}

pub struct Assertion {
    pub name: Ident,
    pub module: Rc<Module>,
    /// Absent for IMPLEMENTS.
    pub formula: Option<Expr>,
}

pub type Interface = OrderedMap<Symbol, Variable>;

#[derive(Clone)]
pub struct Variable {
    pub access: Access,
    pub ty: Type,
    pub span: Span,
}

pub struct Module {
    pub kind: ModuleKind,
    pub interface: Interface,
    /// False when an error may have hidden some variables.
    pub complete: bool,
    pub span: Span,
}

impl Module {
    /// For each part of this composition, the places of its variables. LOCALs of one name are nested pairs, of which
    /// `half` takes a side.
    pub fn share_out<P: Clone>(
        &self,
        parts: &[Rc<Module>],
        places: &[P],
        half: impl Fn(&P, usize) -> P,
    ) -> Vec<Vec<P>> {
        let position = |name: &Symbol| self.interface.get_index_of(name).expect("the interface has it");
        let (mut rest, mut holders) = (places.to_vec(), vec![0; places.len()]);
        parts.iter().flat_map(|part| part.interface.keys()).for_each(|name| holders[position(name)] += 1);
        let mut take = |(name, variable): (&Symbol, &Variable)| {
            let at = position(name);
            holders[at] -= 1;
            if variable.access != Access::Local || holders[at] == 0 {
                return rest[at].clone();
            }
            let own = half(&rest[at], 1);
            rest[at] = half(&rest[at], 0);
            own
        };
        let mut shares: Vec<Vec<P>> =
            parts.iter().rev().map(|part| part.interface.iter().map(&mut take).collect()).collect();
        shares.reverse();
        shares
    }
}

pub enum ModuleKind {
    Base(Base),
    Instance(ModuleId, Vec<Expr>),
    /// A LOCAL that both sides have is a pair in this module's interface.
    /// A chain of one operator, which groups to the left.
    Compose(Composition, Vec<Rc<Module>>),
    /// Each LOCAL of the body is an array in this module's interface.
    Indexed(Composition, LocalId, Rc<Module>),
    Hide(Rc<Module>),
    Rename(Vec<(Symbol, Target)>, Rc<Module>),
    With(Vec<LocalId>, Rc<Module>),
    Invalid,
}

pub enum Target {
    Variable(Symbol),
    /// A place in a variable that an enclosing WITH declares.
    Place(Expr),
}

#[derive(Default)]
pub struct Base {
    pub definitions: Vec<Definition>,
    pub initialization: Rules,
    pub transition: Rules,
}

/// The definitions outside brackets, and the commands of all the bracketed lists.
#[derive(Default)]
pub struct Rules {
    pub definitions: Vec<Definition>,
    pub commands: Vec<Command>,
}

pub enum Definition {
    Assign(Assignment),
    Forall(Vec<LocalId>, Vec<Definition>),
}

pub struct Assignment {
    pub slot: usize,
    pub path: Vec<Step>,
    /// `IN` rather than `=`
    pub chooses: bool,
    pub value: Expr,
    pub span: Span,
}

pub struct Command {
    /// The indices of the multi-commands around it, outermost first.
    pub indices: Vec<LocalId>,
    pub label: Option<Symbol>,
    /// Absent for ELSE.
    pub guard: Option<Expr>,
    pub assignments: Vec<Definition>,
    pub span: Span,
}

impl Definition {
    pub fn for_each_assignment<'a>(definitions: &'a [Definition], visit: &mut impl FnMut(&'a Assignment)) {
        for definition in definitions {
            match definition {
                Definition::Assign(assignment) => visit(assignment),
                Definition::Forall(_, inner) => Self::for_each_assignment(inner, visit),
            }
        }
    }
}

impl Step {
    pub fn argument(&self) -> Option<&Expr> {
        match self {
            Step::Apply(argument) => Some(argument),
            Step::Part(_) => None,
        }
    }
}

impl Expr {
    pub fn for_each_child<'a>(&'a self, mut visit: impl FnMut(&'a Expr)) {
        use ExprKind::*;
        match &*self.kind {
            Number(_) | Local(_) | State { .. } | Constant(_) | Fired(_) | Opaque | Invalid => {}
            Tuple(parts) | Record(parts) | SetOf(parts) => parts.iter().for_each(visit),
            Lambda(function) | Array(function) | Quantified { over: function, .. } => visit(&function.body),
            If(arms, otherwise) => arms.iter().flat_map(|arm| [&arm.0, &arm.1]).chain([otherwise]).for_each(visit),
            Let(bindings, body) => bindings.iter().map(|binding| &binding.1).chain([body]).for_each(visit),
            Access(base, step) => [base].into_iter().chain(step.argument()).for_each(visit),
            Update(base, path, value) => {
                [base, value].into_iter().chain(path.iter().filter_map(Step::argument)).for_each(visit)
            }
            Not(operand) | Negate(operand) | Rotate(operand, _) => visit(operand),
            Timed { bounds, operands, .. } => bounds.iter().chain(operands).for_each(visit),
            Binary(_, left, right) => [left, right].into_iter().for_each(visit),
        }
    }

    pub fn any_child(&self, mut test: impl FnMut(&Expr) -> bool) -> bool {
        let mut found = false;
        self.for_each_child(|child| found = found || test(child));
        found
    }

    /// For `x'[i].f`: the slot of x, whether it is primed, and the steps.
    pub fn as_place(&self) -> Option<(usize, bool, Vec<&Step>)> {
        match &*self.kind {
            ExprKind::State { slot, primed } => Some((*slot, *primed, Vec::new())),
            ExprKind::Access(base, step) => {
                let (slot, primed, mut path) = base.as_place()?;
                path.push(step);
                Some((slot, primed, path))
            }
            _ => None,
        }
    }
}
