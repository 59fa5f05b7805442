//! The source languages. Each lexes, parses, resolves, types and lowers to `ir`; none knows a solver.

pub mod lustre;
mod parsing;
mod program;
pub mod sal;
mod st;

use std::path::{Path, PathBuf};

pub use program::{LoadOptions, Lowered, PlcOptions, Program, WrittenLemma};

use crate::diagnostic::{Diagnostic, FileId, Sources};

/// The program, unless there is an error, and every error and warning.
pub type Loaded = (Option<Box<dyn Program>>, Vec<Diagnostic>);

type Loader = fn(&mut Sources, &[FileId], &LoadOptions) -> Loaded;

/// By extension.
const LANGUAGES: &[(&str, Loader)] = &[("sal", sal::load), ("lus", lustre::load), ("st", st::load), ("scl", st::load)];

fn loader(path: &Path) -> Option<Loader> {
    let extension = path.extension()?;
    LANGUAGES.iter().find(|(known, _)| extension.eq_ignore_ascii_case(known)).map(|(_, loader)| *loader)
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
                let known: Vec<_> = LANGUAGES.iter().map(|(extension, _)| format!(".{extension}")).collect();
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
