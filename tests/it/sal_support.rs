//! Loads SAL text through the library, and renders what the front end makes of it for snapshots.

use std::fmt::Write;

use expect_test::Expect;
use saltus::diagnostic::{Diagnostic, Sources};
use saltus::frontend::{LoadOptions, Program, load};

use crate::support::Folder;

pub struct Model {
    pub sources: Sources,
    pub program: Option<Box<dyn Program>>,
    pub diagnostics: Vec<Diagnostic>,
}

/// The context `m` around `declarations`, which start on line 1.
pub fn context(declarations: &str) -> String {
    format!("m : CONTEXT = BEGIN {declarations}\nEND\n")
}

/// Runs `test` on as large a stack as the command does.
pub fn on_large_stack<T: Send>(test: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(1 << 30).spawn_scoped(scope, test);
        thread.expect("a thread").join().expect("no panic")
    })
}

impl Model {
    pub fn of(text: &str) -> Model {
        Model::with(text, &[], &[])
    }

    /// `beside` are other files in the same folder.
    pub fn with(text: &str, beside: &[(&str, &str)], settings: &[(&str, &str)]) -> Model {
        let folder = Folder::with("m.sal", text);
        beside.iter().for_each(|(name, text)| folder.write(name, text));
        let settings = settings.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
        let mut sources = Sources::default();
        let (program, diagnostics) =
            load(&mut sources, &[folder.path("m.sal")], &LoadOptions { settings, ..LoadOptions::default() });
        Model { sources, program, diagnostics }
    }

    pub fn render(&self, diagnostics: &[Diagnostic]) -> String {
        let mut text = String::new();
        for diagnostic in diagnostics {
            let place = diagnostic.span.map(|span| (self.sources.position(span).line, self.sources.snippet(span)));
            let place = place.map(|(line, snippet)| format!("{line} `{snippet}`: "));
            let kind = if diagnostic.is_error() { "" } else { "warning: " };
            let help = diagnostic.help.as_ref().map(|help| format!(" ({help})"));
            let _ =
                writeln!(text, "{}{kind}{}{}", place.unwrap_or_default(), diagnostic.message, help.unwrap_or_default());
        }
        text
    }

    /// The lowered formula of `target`, or else the errors.
    pub fn formula(&mut self, target: &str) -> String {
        let Some(program) = &mut self.program else { return self.render(&self.diagnostics) };
        match program.assertion(&mut self.sources, target) {
            Ok(assertion) => program.show(&assertion.system, assertion.property.formula) + "\n",
            Err(errors) => self.render(&errors),
        }
    }

    /// A line for each assertion.
    pub fn formulas(&mut self) -> String {
        let Some(program) = &self.program else { return self.render(&self.diagnostics) };
        program.assertions().iter().map(|name| self.formula(name)).collect()
    }
}

pub fn expect_diagnostics(declarations: &str, expected: Expect) {
    let model = Model::of(&context(declarations));
    expected.assert_eq(&model.render(&model.diagnostics));
}
