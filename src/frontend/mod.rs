//! The source languages. Each lexes, parses, resolves, types and lowers to `ir`; none knows a solver.

mod index;
mod limits;
mod lustre;
mod parsing;
mod precedence;
mod printing;
mod program;
mod recorder;
pub mod sal;
mod st;
mod watch;

use std::path::{Path, PathBuf};

pub use index::{Declaration, DeclarationKind, Index};
pub use program::{LoadOptions, Lowered, PlcOptions, Program, WrittenLemma};

use crate::diagnostic::{Diagnostic, FileId, Sources};

/// The program, unless there is an error, and every error and warning.
pub type Loaded = (Option<Box<dyn Program>>, Vec<Diagnostic>);

type Loader = fn(&mut Sources, &[FileId], &LoadOptions) -> Loaded;
type Indexer = fn(&mut Sources, FileId) -> Index;

/// By extension.
const LANGUAGES: &[(&str, Loader, Indexer)] = &[
    ("sal", sal::load, sal::index),
    ("lus", lustre::load, lustre::index),
    ("st", st::load, st::index),
    ("scl", st::load, st::index),
];

fn language(path: &Path) -> Option<(Loader, Indexer)> {
    let extension = path.extension()?;
    LANGUAGES.iter().find(|(known, ..)| extension.eq_ignore_ascii_case(known)).map(|(_, load, index)| (*load, *index))
}

fn loader(path: &Path) -> Option<Loader> {
    language(path).map(|(load, _)| load)
}

/// Checks files that are already in `sources`, such as an editor's buffer, in the language of the first.
pub fn load_buffers(sources: &mut Sources, files: &[FileId], options: &LoadOptions) -> Loaded {
    loader(&sources.file(files[0]).path).map_or((None, Vec::new()), |load| load(sources, files, options))
}

/// Whether two files can be parts of one program, which they are without saying so. A SAL file names its imports.
pub fn can_join(first: &Path, second: &Path) -> bool {
    let is_sal = first.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("sal"));
    !is_sal && loader(first).zip(loader(second)).is_some_and(|(first, second)| std::ptr::fn_addr_eq(first, second))
}

pub fn index(sources: &mut Sources, file: FileId) -> Index {
    language(&sources.file(file).path).map_or_else(Index::default, |(_, index)| index(sources, file))
}

/// Whether `path` has the extension of a source language.
pub fn is_source(path: &Path) -> bool {
    loader(path).is_some()
}

/// Reads and checks the files of one program, which are all in one language.
pub fn load(sources: &mut Sources, paths: &[PathBuf], options: &LoadOptions) -> Loaded {
    let language = paths.first().and_then(|path| loader(path));
    let (mut files, mut errors) = (Vec::new(), Vec::new());
    for path in paths {
        let refuse = |cause: &str| Diagnostic::usage(format!("`{}` {cause}", path.display()));
        let file = match (loader(path), language) {
            (None, _) => {
                let known: Vec<_> = LANGUAGES.iter().map(|(extension, ..)| format!(".{extension}")).collect();
                Err(refuse("is in no known language").help(format!("the extensions are {}", known.join(", "))))
            }
            (Some(own), Some(first)) if !std::ptr::fn_addr_eq(own, first) => {
                Err(refuse("is not in the language of the first file"))
            }
            _ => sources.read(path),
        };
        match file {
            Ok(file) => files.push(file),
            Err(error) => errors.push(error),
        }
    }
    match language {
        _ if !errors.is_empty() => (None, errors),
        Some(load) => load(sources, &files, options),
        None => (None, vec![Diagnostic::usage("no file was given")]),
    }
}
