//! What an editor asks of a file: where each name is declared, as what, and where it is used.
//!
//! An index is made from whatever could be parsed, so a half-typed file has one too.

use std::ops::Range;

use crate::diagnostic::{Diagnostic, FileId, Sources, Span};
use crate::ir::Map;

#[derive(Default)]
pub struct Index {
    /// In the order of their places.
    pub declarations: Vec<Declaration>,
    /// Each use of a name, with the place of its declaration.
    pub references: Vec<(Span, Span)>,
    /// The positions of the types, constants and modules.
    owners: Vec<usize>,
}

pub struct Declaration {
    pub name: String,
    pub span: Span,
    pub kind: DeclarationKind,
    /// Its type, or what else a reader would want to see beside the name.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeclarationKind {
    Type,
    Constant,
    /// Also a node, a block or a program.
    Module,
    Assertion,
    /// Of the module that was declared last before it.
    Variable,
    /// A parameter or a bound name, which means nothing outside its declaration.
    Bound,
}

impl Index {
    pub(super) fn declare(&mut self, name: &str, span: Span, kind: DeclarationKind, detail: impl ToString) {
        self.declarations.push(Declaration { name: name.into(), span, kind, detail: detail.to_string() });
    }

    pub(super) fn sort(&mut self) {
        self.declarations.sort_by_key(|declaration| declaration.span);
        self.declarations.dedup_by_key(|declaration| declaration.span);
        self.references.sort();
        self.references.dedup();
        let owns = |kind| matches!(kind, DeclarationKind::Type | DeclarationKind::Constant | DeclarationKind::Module);
        self.owners = (0..self.declarations.len()).filter(|at| owns(self.declarations[*at].kind)).collect();
    }

    /// The position of the last type, constant or module that starts at or before `place`.
    pub fn owner(&self, place: Span) -> Option<usize> {
        let before = self.owners.partition_point(|at| self.declarations[*at].span <= place);
        self.owners[..before].last().copied()
    }

    /// For a language with one level of scope: a name is its owner's variable, else something at the top level, else
    /// the first variable of that name, as a field may be. `key` gives equal names one spelling.
    pub(super) fn resolve(
        &mut self,
        sources: &Sources,
        file: FileId,
        names: Vec<Range<usize>>,
        key: fn(&str) -> String,
    ) {
        self.sort();
        let mut by_name = Map::<String, Vec<(&Declaration, Option<usize>)>>::default();
        for declaration in self.declarations.iter().filter(|declaration| declaration.kind != DeclarationKind::Assertion)
        {
            by_name.entry(key(&declaration.name)).or_default().push((declaration, self.owner(declaration.span)));
        }
        let resolve = |used: Span| {
            let owner = self.owner(used);
            let rank = |(declaration, own): &&(&Declaration, Option<usize>)| match declaration.kind {
                DeclarationKind::Variable if *own == owner => 0,
                DeclarationKind::Variable => 2,
                _ => 1,
            };
            let (declaration, _) = by_name.get(&key(sources.snippet(used)))?.iter().min_by_key(rank)?;
            (declaration.span != used).then_some((used, declaration.span))
        };
        self.references = names.into_iter().filter_map(|range| resolve(Span::new(file, range))).collect();
    }
}

/// Parses a text whose broken statements are blanked out, for a parser that would drop their whole unit.
/// Every place stays where it was.
pub(super) fn parse_around_errors<Tree>(text: &str, parse: impl Fn(&str, &mut Vec<Diagnostic>) -> Tree) -> Tree {
    const MOST_REPAIRS: usize = 5;
    let mut text = text.to_owned();
    for _ in 0..MOST_REPAIRS {
        let mut errors = Vec::new();
        let tree = parse(&text, &mut errors);
        let Some(error) = errors.iter().filter(|error| error.is_error()).find_map(|error| error.span) else {
            return tree;
        };
        // The statement ends before the token that did not fit, or else at the end of that token's line.
        let before = text[..error.range().start].trim_end().len();
        let end = text[before..].find('\n').map_or(text.len(), |at| before + at);
        let start = text[..before].rfind([';', '\n']).map_or(0, |at| at + 1);
        text.replace_range(start..end, &" ".repeat(end - start));
    }
    parse(&text, &mut Vec::new())
}
