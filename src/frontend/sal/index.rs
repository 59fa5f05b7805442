//! The editor's index of a SAL file, from the checker's tables.

use super::check::Checker;
use super::program::search_path;
use super::tree::{Module, ModuleKind, Tables};
use crate::diagnostic::{FileId, Sources};
use crate::frontend::{DeclarationKind as Kind, Index};

pub fn index(sources: &mut Sources, file: FileId) -> Index {
    let mut checker = Checker::new(sources.clone(), search_path(), Vec::new());
    checker.check_files(&[file]);
    *sources = checker.sources.clone();
    let (tables, mut index) = (&checker.tables, Index::default());
    tables.types.iter().for_each(|ty| index.declare(&ty.name.name, ty.name.span, Kind::Type, "TYPE"));
    for constant in &tables.constants {
        index.declare(&constant.name.name, constant.name.span, Kind::Constant, tables.show(&constant.ty));
    }
    for module in &tables.modules {
        index.declare(&module.name.name, module.name.span, Kind::Module, "MODULE");
        declare_variables(tables, &module.body, &mut index);
    }
    for assertion in &tables.assertions {
        let about = format!("THEOREM {}", sources.snippet(assertion.module.span));
        index.declare(&assertion.name.name, assertion.name.span, Kind::Assertion, about);
        declare_variables(tables, &assertion.module, &mut index);
    }
    tables
        .locals
        .iter()
        .for_each(|local| index.declare(&local.name.name, local.name.span, Kind::Bound, tables.show(&local.ty)));
    index.references = tables.references.clone();
    index.sort();
    index
}

fn declare_variables(tables: &Tables, module: &Module, index: &mut Index) {
    match &module.kind {
        ModuleKind::Compose(_, parts) => parts.iter().for_each(|part| declare_variables(tables, part, index)),
        ModuleKind::Indexed(.., inner)
        | ModuleKind::Hide(inner)
        | ModuleKind::Rename(_, inner)
        | ModuleKind::With(_, inner) => {
            declare_variables(tables, inner, index);
        }
        ModuleKind::Base(_) | ModuleKind::Instance(..) | ModuleKind::Invalid => {}
    }
    // A place keeps its first declaration, which is the innermost.
    for (name, variable) in &module.interface {
        let access = format!("{:?}", variable.access).to_uppercase();
        index.declare(name, variable.span, Kind::Variable, format!("{} ({access})", tables.show(&variable.ty)));
    }
}
