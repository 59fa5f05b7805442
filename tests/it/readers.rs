//! What the fuzzer in `fuzz/` does with each input. That crate includes this file, so it names no other test module.

use std::path::Path;

use saltus::diagnostic::{Diagnostic, Sources};
use saltus::frontend::{self, LoadOptions};
use saltus::ir::{Notation, Sign, Sort, Value};
use saltus::report::{Colour, Script, render_diagnostic};

/// As large as the command's own, which the limits on nesting rely on.
const STACK_BYTES: usize = 1 << 30;
const MOST_ASSERTIONS: usize = 3;

/// Whether the reader of files with this extension takes the bytes. Panics if the reader does.
pub fn accepts(extension: &str, bytes: &[u8]) -> bool {
    let file = std::env::temp_dir().join(format!("saltus-fuzz-{}.{extension}", std::process::id()));
    std::fs::write(&file, bytes).expect("a writable temporary folder");
    let path = file.clone();
    let read = move || if frontend::is_source(&path) { model(&path) } else { script(&path) };
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(read).expect("a thread");
    let is_accepted = thread.join().expect("no panic");
    _ = std::fs::remove_file(file);
    is_accepted
}

fn model(path: &Path) -> bool {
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
    !diagnostics.iter().any(Diagnostic::is_error)
}

fn script(path: &Path) -> bool {
    let Ok(Some((_, script))) = Script::read(path, 0, |name| name.len() < 8).map(|mut all| all.pop()) else {
        return false;
    };
    let words = [Notation::Decimal(Sign::Signed), Notation::Hex, Notation::Float, Notation::Duration];
    let plain = [Sort::Bool, Sort::Int, Sort::Real].map(|sort| (sort, None));
    for row in &script.rows {
        assert_eq!(row.cells.len(), script.columns.len());
        for (sort, notation) in plain.into_iter().chain(words.map(|notation| (Sort::Bits(32), Some(notation)))) {
            let mut values = row.cells.iter().filter_map(|cell| Value::read(cell, sort, notation));
            assert!(values.all(|value| value.has_sort(sort)));
        }
    }
    true
}

#[test]
fn each_reader_takes_a_whole_file_and_refuses_half_of_it() {
    for (extension, text) in [
        ("sal", include_str!("../../examples/tutorial/lift.sal")),
        ("lus", include_str!("../../examples/lustre/car_park.lus")),
        ("st", include_str!("../../examples/plc/mixer.st")),
        ("json", r#"{"version": 1, "states": [{"step": 0, "values": {"x": "7/2"}}]}"#),
    ] {
        assert!(accepts(extension, text.as_bytes()), "{extension}");
        assert!(!accepts(extension, &text.as_bytes()[..text.len() / 2]), "{extension}");
    }
}
