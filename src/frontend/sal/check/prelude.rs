//! The names that every context sees. Those that SAL cannot define are declared here, the rest in `lang/prelude.sal`.

use super::Checker;
use crate::diagnostic::Span;
use crate::frontend::sal::tree::*;
use crate::frontend::sal::types::{Type, TypeKind};
use crate::ir::{Modality, Number, Path};

/// CTL has the first five.
pub const MODALITIES: [(&str, Modality); 7] = [
    ("X", Modality::Next),
    ("G", Modality::Always),
    ("F", Modality::Eventually),
    ("U", Modality::Until),
    ("R", Modality::Release),
    ("W", Modality::WeakUntil),
    ("M", Modality::StrongRelease),
];

impl Checker {
    pub(super) fn load_prelude(&mut self) {
        let file = self.sources.add("<library>/prelude.sal", include_str!("../../../../lang/prelude.sal"));
        let source = self.parse(file);
        self.new_scope(&source, "prelude".to_string());
        let span = source.context.name.as_ref().map_or(Span::new(file, 0..0), |name| name.span);
        self.primitive_types(span);
        self.primitive_constants(span);
        source.context.declarations.iter().for_each(|declaration| self.declaration(declaration));
        self.tables.references.clear();
    }

    fn primitive_types(&mut self, span: Span) {
        let zero = Expr { kind: ExprKind::Number(Number::ZERO).into(), ty: self.basic.integer.clone(), span };
        let types = [
            ("any", self.basic.any.clone()),
            ("BOOLEAN", self.basic.bool.clone()),
            ("REAL", self.basic.real.clone()),
            ("INTEGER", self.basic.integer.clone()),
            ("NATURAL", TypeKind::Integer { low: Some(zero), high: None }.into()),
        ];
        for (name, ty) in types {
            self.declare_type(&Ident { name: name.into(), span }, TypeDefinition::Alias(ty));
        }
    }

    fn primitive_constants(&mut self, span: Span) {
        let (any, bool, real) = (self.basic.any.clone(), self.basic.bool.clone(), self.basic.real.clone());
        let unary = |from: &Type, to: &Type| Type::function(from.clone(), to.clone());
        let binary = |ty: &Type| Type::function(Type::product(vec![ty.clone(), ty.clone()]), ty.clone());
        let mut declare = |name: &str, ty: Type, builtin: Builtin| {
            let id =
                self.declare_constant(&Ident { name: name.into(), span }, ty, ConstantDefinition::Builtin(builtin));
            if let Builtin::Temporal(paths, _) = builtin {
                let linear = paths == Path::This;
                self.tables.constants[id.0].logics = Logics { linear, branching: !linear };
            }
        };
        for (name, value) in [("TRUE", true), ("true", true), ("FALSE", false), ("false", false)] {
            declare(name, bool.clone(), Builtin::Bool(value));
        }
        for (name, builtin) in [("min", Builtin::Min), ("max", Builtin::Max), ("exp", Builtin::Exp)] {
            declare(name, binary(&real), builtin);
        }
        declare("fired", unary(&any, &bool), Builtin::Fired);
        declare("int_pred?", unary(&real, &bool), Builtin::IsInteger);
        let generic = [
            ("rsucc", Builtin::Ring(1)),
            ("rpred", Builtin::Ring(-1)),
            ("dbg_print", Builtin::Debug),
            ("dbg_expr", Builtin::Debug),
        ];
        for (name, builtin) in generic {
            declare(name, unary(&any, &any), builtin);
        }
        for (prefix, paths) in [("", Path::This), ("A", Path::All), ("E", Path::Exists)] {
            for (letter, modality) in &MODALITIES[..if paths == Path::This { 7 } else { 5 }] {
                let two = !matches!(modality, Modality::Next | Modality::Always | Modality::Eventually);
                let ty = if two { binary(&bool) } else { unary(&bool, &bool) };
                declare(&format!("{prefix}{letter}"), ty, Builtin::Temporal(paths, *modality));
            }
        }
    }
}
