//! The answers to an editor's questions about one document.

use serde_json::{Value, json};

use super::PROVE;
use super::document::Document;
use crate::diagnostic::{Diagnostic, Sources, Span};
use crate::frontend::{Declaration, DeclarationKind};
use crate::ir::OrderedMap;

const ERROR: u8 = 1;
const WARNING: u8 = 2;
const INFORMATION: u8 = 3;

/// The errors and warnings, and the verdicts on this version of the text.
pub fn diagnostics(document: &Document) -> Vec<Value> {
    let (sources, found) = document.check();
    let mut all: Vec<Value> = found.iter().map(|diagnostic| describe(document, &sources, diagnostic)).collect();
    let places = if document.proofs.is_empty() { OrderedMap::default() } else { document.assertions() };
    for (name, span) in places {
        if let Some(verdict) = document.proofs.get(&name).and_then(|proof| proof.verdict.as_ref()) {
            let (range, severity) = (document.range(span.range()), if verdict.holds { INFORMATION } else { WARNING });
            all.push(json!({ "range": range, "severity": severity, "source": "saltus", "message": verdict.text }));
        }
    }
    all
}

pub fn describe(document: &Document, sources: &Sources, diagnostic: &Diagnostic) -> Value {
    let mut message = diagnostic.message.clone();
    if let Some(elsewhere) = diagnostic.span.filter(|span| span.file != document.file) {
        message =
            format!("{}:{}: {message}", sources.file(elsewhere.file).path.display(), sources.position(elsewhere).line);
    }
    message.extend(diagnostic.help.iter().map(|help| format!("\nhelp: {help}")));
    let related = |(span, remark): &(Span, String)| {
        Some(json!({ "location": document.location(sources, *span)?, "message": remark }))
    };
    json!({
        "range": document.range(diagnostic.span.filter(|span| span.file == document.file).map_or(0..0, Span::range)),
        "severity": if diagnostic.is_error() { ERROR } else { WARNING },
        "source": "saltus",
        "message": message,
        "relatedInformation": diagnostic.labels.iter().filter_map(related).collect::<Value>(),
    })
}

pub fn hover(document: &Document, params: &Value) -> Option<Value> {
    let Declaration { name, detail, .. } = document.declaration_at(params)?;
    Some(json!({ "contents": { "kind": "plaintext", "value": format!("{name} : {detail}") } }))
}

pub fn definition(document: &Document, params: &Value) -> Option<Value> {
    document.location(&document.analysis().0, document.declaration_at(params)?.span)
}

pub fn references(document: &Document, params: &Value) -> Option<Value> {
    let ((sources, index), declared) = (document.analysis(), document.declaration_at(params)?.span);
    let uses =
        index.references.iter().filter(|(used, meant)| *meant == declared && *used != declared).map(|(used, _)| *used);
    let itself = (params["context"]["includeDeclaration"] == true).then_some(declared);
    Some(itself.into_iter().chain(uses).filter_map(|span| document.location(sources, span)).collect())
}

/// The protocol's numbers for an outline's symbol and for a completion.
fn icons(kind: DeclarationKind) -> (u8, u8) {
    match kind {
        DeclarationKind::Type => (23, 22),
        DeclarationKind::Constant => (14, 21),
        DeclarationKind::Module => (2, 9),
        DeclarationKind::Assertion => (17, 23),
        DeclarationKind::Variable | DeclarationKind::Bound => (13, 6),
    }
}

/// Every name that could stand here, those of the enclosing declaration first. The editor filters by what is typed.
pub fn completion(document: &Document, params: &Value) -> Option<Value> {
    let (offset, index) = (document.offset(params)?, &document.analysis().1);
    let owner = index.owner(Span::new(document.file, offset..offset));
    let (near, far): (Vec<_>, Vec<_>) =
        index.declarations.iter().partition(|declaration| index.owner(declaration.span) == owner);
    let far = far
        .into_iter()
        .filter(|declaration| !matches!(declaration.kind, DeclarationKind::Bound | DeclarationKind::Assertion));
    let mut items = OrderedMap::default();
    for (rank, Declaration { name, kind, detail, .. }) in
        near.into_iter().map(|one| (0, one)).chain(far.map(|one| (1, one)))
    {
        let item =
            || json!({ "label": name, "kind": icons(*kind).1, "detail": detail, "sortText": format!("{rank}{name}") });
        items.entry(name).or_insert_with(item);
    }
    Some(items.into_values().collect())
}

pub fn outline(document: &Document, _: &Value) -> Option<Value> {
    let mut symbols: Vec<Value> = Vec::new();
    let own = document.analysis().1.declarations.iter().filter(|declaration| declaration.span.file == document.file);
    for Declaration { name, span, kind, detail } in own.filter(|declaration| declaration.kind != DeclarationKind::Bound)
    {
        let range = document.range(span.range());
        let symbol = json!({
            "name": name,
            "detail": detail,
            "kind": icons(*kind).0,
            "range": range,
            "selectionRange": range,
            "children": [],
        });
        match symbols.last_mut().filter(|_| *kind == DeclarationKind::Variable) {
            Some(owner) => {
                owner["range"]["end"] = range["end"].clone();
                owner["children"].as_array_mut()?.push(symbol);
            }
            None => symbols.push(symbol),
        }
    }
    Some(symbols.into())
}

pub fn lenses(document: &Document, _: &Value) -> Option<Value> {
    let lens = |(name, span): (String, Span)| {
        let title = match document.proofs.get(&name) {
            None => "Prove",
            Some(proof) => {
                proof.verdict.as_ref().map_or("Proving...", |verdict| verdict.text.lines().next().unwrap_or_default())
            }
        };
        let command = json!({ "title": title, "command": PROVE, "arguments": [document.uri, name] });
        json!({ "range": document.range(span.range()), "command": command })
    };
    Some(document.assertions().into_iter().map(lens).collect())
}

/// On the line of an assertion: insert the lemmas of its proof or, if there are none, prove it.
pub fn actions(document: &Document, params: &Value) -> Option<Value> {
    let line = |range: &Value, end: &str| range[end]["line"].as_u64();
    let asked = line(&params["range"], "start")..=line(&params["range"], "end");
    let is_asked = |(_, span): &(String, Span)| asked.contains(&line(&document.range(span.range()), "start"));
    let action = |(name, _): (String, Span)| match document
        .proofs
        .get(&name)
        .and_then(|proof| proof.verdict.as_ref()?.with_lemmas.as_ref())
    {
        Some(new) => {
            let edit = json!({ "changes": { &document.uri: [difference(document, new)] } });
            json!({ "title": format!("Insert the lemmas that prove {name}"), "kind": "quickfix", "edit": edit })
        }
        None => json!({ "title": format!("Prove {name}"), "command": PROVE, "arguments": [document.uri, name] }),
    };
    Some(document.assertions().into_iter().filter(is_asked).map(action).collect())
}

/// The one edit that turns the document into `new`, by whole lines.
fn difference(document: &Document, new: &str) -> Value {
    fn shared<'a>(old: impl Iterator<Item = &'a str>, new: impl Iterator<Item = &'a str>) -> usize {
        old.zip(new).take_while(|(old, new)| old == new).map(|(line, _)| line.len()).sum()
    }
    let old = document.text();
    let head = shared(old.split_inclusive('\n'), new.split_inclusive('\n'));
    let tail = shared(old[head..].split_inclusive('\n').rev(), new[head..].split_inclusive('\n').rev());
    json!({ "range": document.range(head..old.len() - tail), "newText": new[head..new.len() - tail] })
}
