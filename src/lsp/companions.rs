//! The files beside a document that complete it. Lustre and Structured Text have no imports to name them.
//!
//! A folder may hold unrelated programs, so a file joins only if it declares a name at which there is an error.

use std::path::{Path, PathBuf};

use crate::diagnostic::{FileId, Sources};
use crate::frontend::{self, DeclarationKind, LoadOptions};
use crate::ir::Set;

/// A larger folder is searched only this far, since that is done after each edit.
const MOST_NEIGHBOURS: usize = 500;

struct Neighbour {
    file: FileId,
    /// What it declares, once that has been needed.
    names: Option<Set<String>>,
}

/// Adds the files that `document` needs to `sources`, as they are on disk.
pub fn companions(sources: &mut Sources, document: FileId) -> Vec<FileId> {
    let (mut files, mut neighbours) = (vec![document], None);
    loop {
        let errors = frontend::load_buffers(&mut sources.clone(), &files, &LoadOptions::default()).1;
        let places = errors.iter().filter(|error| error.is_error()).filter_map(|error| error.span);
        let mut missing: Set<String> =
            places.filter(|span| files.contains(&span.file)).map(|span| key(sources.snippet(span))).collect();
        for file in files.iter().filter(|_| !missing.is_empty()).collect::<Vec<_>>() {
            declared(sources, *file).iter().for_each(|name| _ = missing.remove(name));
        }
        let known = files.len();
        if !missing.is_empty() {
            for neighbour in neighbours.get_or_insert_with(|| read_neighbours(sources, document)) {
                if !files.contains(&neighbour.file) && neighbour.supplies(sources, &mut missing) {
                    files.push(neighbour.file);
                }
            }
        }
        if files.len() == known {
            return files.split_off(1);
        }
    }
}

impl Neighbour {
    /// Takes what it declares out of `missing`, and says whether there was any.
    fn supplies(&mut self, sources: &mut Sources, missing: &mut Set<String>) -> bool {
        let (text, count) = (sources.file(self.file).text.to_uppercase(), missing.len());
        if missing.iter().any(|name| text.contains(name)) {
            let names = self.names.get_or_insert_with(|| declared(sources, self.file));
            missing.retain(|name| !names.contains(name));
        }
        missing.len() < count
    }
}

fn key(name: &str) -> String {
    name.trim_matches(['#', '"']).to_uppercase()
}

fn declared(sources: &mut Sources, file: FileId) -> Set<String> {
    let declarations = frontend::index(sources, file).declarations.into_iter();
    let outermost = declarations.filter(|declaration| declaration.kind != DeclarationKind::Variable);
    outermost.map(|declaration| key(&declaration.name)).collect()
}

fn read_neighbours(sources: &mut Sources, document: FileId) -> Vec<Neighbour> {
    let own = sources.file(document).path.clone();
    let entries = own.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
    let joins = |path: &Path| path != own && frontend::can_join(&own, path) && path.is_file();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).filter(|path| joins(path)).collect();
    paths.sort();
    let files = paths.iter().take(MOST_NEIGHBOURS).filter_map(|path| sources.read(path).ok());
    files.map(|file| Neighbour { file, names: None }).collect()
}
