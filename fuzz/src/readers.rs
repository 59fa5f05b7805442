//! Feeds damaged files to the reader that `FUZZ_FORMAT` names by its extension. A refusal is fine; a panic is a find.
//!
//! One binary serves all formats, since each further one costs a link against Yices.

#![no_main]

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use saltus::diagnostic::{Diagnostic, Sources};
use saltus::frontend::{self, LoadOptions};
use saltus::ir::{Notation, Sign, Sort, Value};
use saltus::report::{Colour, Script, render_diagnostic};

/// As large as the command's own, which the limits on nesting rely on.
const STACK_BYTES: usize = 1 << 30;
const MOST_ASSERTIONS: usize = 3;

static FILE: LazyLock<PathBuf> = LazyLock::new(|| {
    let format = std::env::var("FUZZ_FORMAT").expect("FUZZ_FORMAT is sal, lus, st, csv or json");
    std::env::temp_dir().join(format!("saltus-fuzz-{}.{format}", std::process::id()))
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    std::fs::write(&*FILE, bytes).expect("a writable temporary folder");
    let read = || if frontend::is_source(&FILE) { model(&FILE) } else { script(&FILE) };
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(read).expect("a thread").join().expect("no panic");
    _ = std::fs::remove_file(&*FILE);
});

fn model(path: &Path) {
    let mut sources = Sources::default();
    let (program, mut diagnostics) = frontend::load(&mut sources, &[path.into()], &LoadOptions::default());
    if let Some(mut program) = program {
        diagnostics.extend(program.module(&mut sources, None).err().into_iter().flatten());
        for name in program.assertions().iter().take(MOST_ASSERTIONS) {
            diagnostics.extend(program.assertion(&mut sources, name).err().into_iter().flatten());
        }
    }
    let render = |diagnostic: &Diagnostic| render_diagnostic(&sources, diagnostic, Colour(false));
    assert!(diagnostics.first().map(render).is_none_or(|text| !text.is_empty()));
}

fn script(path: &Path) {
    let Ok(script) = Script::read(path, 0, |name| name.len() < 8) else { return };
    let words = [Notation::Decimal(Sign::Signed), Notation::Hex, Notation::Float, Notation::Duration];
    let plain = [Sort::Bool, Sort::Int, Sort::Real].map(|sort| (sort, None));
    for row in &script.rows {
        assert_eq!(row.cells.len(), script.columns.len());
        for (sort, notation) in plain.into_iter().chain(words.map(|notation| (Sort::Bits(32), Some(notation)))) {
            let mut values = row.cells.iter().filter_map(|cell| Value::read(cell, sort, notation));
            assert!(values.all(|value| value.has_sort(sort)));
        }
    }
}
