//! The source languages. Each lexes, parses, resolves, types and lowers to `ir`; none knows a solver.

mod index;
mod limits;
mod lustre;
mod operator;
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

struct Language {
    extensions: &'static [&'static str],
    load: fn(&mut Sources, &[FileId], &LoadOptions) -> Loaded,
    index: fn(&mut Sources, FileId) -> Index,
    /// Whether a file names the others that it needs.
    has_imports: bool,
    ignores_case: bool,
    has_scan_cycle: bool,
}

const LANGUAGES: &[Language] = &[
    Language {
        extensions: &["sal"],
        load: sal::load,
        index: sal::index,
        has_imports: true,
        ignores_case: false,
        has_scan_cycle: false,
    },
    Language {
        extensions: &["lus"],
        load: lustre::load,
        index: lustre::index,
        has_imports: false,
        ignores_case: false,
        has_scan_cycle: false,
    },
    Language {
        extensions: &["st", "scl"],
        load: st::load,
        index: st::index,
        has_imports: false,
        ignores_case: true,
        has_scan_cycle: true,
    },
];

impl Language {
    fn of(path: &Path) -> Option<&'static Language> {
        LANGUAGES.iter().find(|language| language.reads(path))
    }

    fn reads(&self, path: &Path) -> bool {
        path.extension().is_some_and(|own| self.extensions.iter().any(|known| own.eq_ignore_ascii_case(known)))
    }
}

/// Checks files that are already in `sources`, such as an editor's buffer, in the language of the first.
pub fn load_buffers(sources: &mut Sources, files: &[FileId], options: &LoadOptions) -> Loaded {
    let language = Language::of(&sources.file(files[0]).path);
    language.map_or((None, Vec::new()), |language| (language.load)(sources, files, options))
}

/// Whether two files can be parts of one program without saying so.
pub fn can_join(first: &Path, second: &Path) -> bool {
    Language::of(first).is_some_and(|language| !language.has_imports && language.reads(second))
}

pub fn index(sources: &mut Sources, file: FileId) -> Index {
    Language::of(&sources.file(file).path).map_or_else(Index::default, |language| (language.index)(sources, file))
}

/// Whether `path` has the extension of a source language.
pub fn is_source(path: &Path) -> bool {
    Language::of(path).is_some()
}

/// Whether names that differ only in letter case are the same in the file's language.
pub fn ignores_case(path: &Path) -> bool {
    Language::of(path).is_some_and(|language| language.ignores_case)
}

/// Whether `PlcOptions` apply to the file's language.
pub fn has_scan_cycle(path: &Path) -> bool {
    Language::of(path).is_some_and(|language| language.has_scan_cycle)
}

/// Reads and checks the files of one program, which are all in one language.
pub fn load(sources: &mut Sources, paths: &[PathBuf], options: &LoadOptions) -> Loaded {
    let language = paths.first().and_then(|path| Language::of(path));
    let (mut files, mut errors) = (Vec::new(), Vec::new());
    for path in paths {
        let refuse = |cause: &str| Diagnostic::usage(format!("`{}` {cause}", path.display()));
        let file = if !is_source(path) {
            let known = LANGUAGES.iter().flat_map(|language| language.extensions);
            let known: Vec<_> = known.map(|extension| format!(".{extension}")).collect();
            Err(refuse("is in no known language").help(format!("the extensions are {}", known.join(", "))))
        } else if language.is_some_and(|first| !first.reads(path)) {
            Err(refuse("is not in the language of the first file"))
        } else {
            sources.read(path)
        };
        match file {
            Ok(file) => files.push(file),
            Err(error) => errors.push(error),
        }
    }
    match language {
        _ if !errors.is_empty() => (None, errors),
        Some(language) if language.has_scan_cycle => (language.load)(sources, &files, options),
        // To go on would pass a requirement that nothing has checked.
        Some(_) if !options.plc.assertions.is_empty() => {
            let refusal = Diagnostic::usage("`--assert` is only for Structured Text");
            (None, vec![refusal.help("write the property in the model")])
        }
        Some(language) => {
            let (program, mut diagnostics) = (language.load)(sources, &files, options);
            let ignored =
                |option| Diagnostic::notice(format!("`{option}` is ignored, since it is only for Structured Text"));
            diagnostics.extend(options.plc.as_arguments().map(ignored));
            (program, diagnostics)
        }
        None => (None, vec![Diagnostic::usage("no file was given")]),
    }
}
