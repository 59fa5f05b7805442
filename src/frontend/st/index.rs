//! The editor's index of a Structured Text file, from its syntax tree.

use super::syntax::{self, ast};
use crate::diagnostic::{FileId, Sources};
use crate::frontend::index::parse_around_errors;
use crate::frontend::{DeclarationKind as Kind, Index};

pub fn index(sources: &mut Sources, file: FileId) -> Index {
    let tree = parse_around_errors(&sources.file(file).text, |text, errors| syntax::parse_file(file, text, errors));
    let mut index = Index::default();
    tree.types.iter().for_each(|ty| declare(sources, &ty.name, &ty.ty, Kind::Type, &mut index));
    tree.data_blocks.iter().for_each(|block| declare(sources, &block.name, &block.ty, Kind::Constant, &mut index));
    for unit in &tree.units {
        index.declare(&unit.name.text, unit.name.span, Kind::Module, format!("{:?}", unit.kind).to_lowercase());
    }
    let locals = tree.units.iter().flat_map(|unit| &unit.sections).map(|section| (section, Kind::Variable));
    for (section, kind) in locals.chain(tree.globals.iter().map(|section| (section, Kind::Constant))) {
        section
            .declarations
            .iter()
            .for_each(|variable| declare(sources, &variable.name, &variable.ty, kind, &mut index));
    }
    index.resolve(sources, file, syntax::names(&sources.file(file).text), |name| {
        name.trim_matches(['#', '"']).to_uppercase()
    });
    index
}

fn declare(sources: &Sources, name: &ast::Name, ty: &ast::Type, kind: Kind, index: &mut Index) {
    index.declare(&name.text, name.span, kind, sources.snippet(ty.span).lines().next().unwrap_or_default());
    match &ty.kind {
        ast::TypeKind::Struct(fields) => {
            fields.iter().for_each(|field| declare(sources, &field.name, &field.ty, Kind::Variable, index))
        }
        ast::TypeKind::Enumeration(elements, _) => {
            elements
                .iter()
                .for_each(|(element, _)| index.declare(&element.text, element.span, Kind::Variable, &name.text));
        }
        _ => {}
    }
}
