//! The editor's index of a Lustre file, from its syntax tree.

use super::syntax::{self, ast};
use crate::diagnostic::{FileId, Sources};
use crate::frontend::index::parse_around_errors;
use crate::frontend::{DeclarationKind as Kind, Index};

pub fn index(sources: &mut Sources, file: FileId) -> Index {
    let (text, mut index) = (&sources.file(file).text, Index::default());
    let tree = parse_around_errors(text, |text, errors| {
        let mut tree = ast::Declarations::default();
        syntax::parse_file(file, text, &mut tree, errors);
        tree
    });
    let mut declare = |ident: &ast::Ident, kind, detail: &str| index.declare(&ident.name, ident.span, kind, detail);
    let type_of = |constant: &ast::Constant| constant.ty.as_ref().map_or("const", |ty| sources.snippet(ty.span));
    let mut groups: Vec<&ast::Group> = Vec::new();
    for (name, definition) in &tree.types {
        declare(name, Kind::Type, "type");
        match definition {
            ast::TypeDefinition::Alias(_) => {}
            ast::TypeDefinition::Record(fields) => groups.extend(fields),
            ast::TypeDefinition::Enumeration(elements) => {
                elements.iter().for_each(|one| declare(one, Kind::Constant, &name.name))
            }
        }
    }
    tree.constants.iter().for_each(|constant| declare(&constant.name, Kind::Constant, type_of(constant)));
    for node in &tree.nodes {
        declare(&node.name, Kind::Module, if node.is_function { "function" } else { "node" });
        groups.extend(
            node.inputs.iter().chain(&node.outputs).chain(node.body.iter().flat_map(|body| &body.locals.streams)),
        );
        let constants = node.body.iter().flat_map(|body| &body.locals.constants);
        constants.for_each(|constant| declare(&constant.name, Kind::Variable, type_of(constant)));
    }
    for group in groups {
        group.names.iter().for_each(|name| declare(name, Kind::Variable, sources.snippet(group.ty.span)));
    }
    index.resolve(sources, file, syntax::names(file, text), str::to_owned);
    index
}
