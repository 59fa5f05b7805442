//! How time and memory grow: every command, in every language, at a usual size and at ten times it along each axis.
//!
//! A run counts only if it gives the known answer, so giving up early gains nothing.

mod models;
#[path = "../suite/process.rs"]
mod process;

use std::error::Error;
use std::path::{Path, PathBuf};

use clap::Parser;
use lsp_server::{Message, Notification, Request};
use models::{LANGUAGES, Language, Size};
use process::{Process, best_run, with};
use serde_json::json;

type Fallible<T> = Result<T, Box<dyn Error>>;

const FACTOR: usize = 10;

#[derive(Parser)]
struct Options {
    /// Only the rows whose axis, language and command hold all these words
    #[arg(long, num_args = 1..)]
    only: Vec<String>,
    /// Seconds a run
    #[arg(long, default_value_t = 10.0)]
    timeout: f64,
    /// The program to measure
    #[arg(long, default_value = env!("CARGO_BIN_EXE_saltus"))]
    saltus: PathBuf,
    /// Write the models under this folder, and leave them there
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    /// Added by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

struct Axis {
    name: &'static str,
    usual: usize,
    size: fn(usize) -> Size,
}

const AXES: [Axis; 4] = [
    Axis { name: "processes", usual: 5, size: |processes| Size { processes, ..Size::SMALL } },
    Axis { name: "assertions", usual: 50, size: |assertions| Size { assertions, ..Size::SMALL } },
    Axis { name: "lines", usual: 1000, size: |lines| Size { lines, ..Size::SMALL } },
    Axis { name: "steps", usual: 100, size: |depth| Size { depth, ..Size::SMALL } },
];

/// What a run must print.
enum Answer {
    Text(&'static str),
    /// Every assertion is decided, and as many are violated as the model has false ones.
    Verdicts,
}

/// The name, the arguments, whether the depth matters, and the answer. `STEPS` is twenty times `DEPTH`.
const COMMANDS: &[(&str, &str, bool, Answer)] = &[
    ("check", "check MODEL", false, Answer::Text(": ok")),
    ("lsp", "lsp < edit.lsp", false, Answer::Text(r#""diagnostics":[]"#)),
    ("export", "export MODEL exclusive --format horn", false, Answer::Text("(check-sat)")),
    ("simulate", "simulate MODEL exclusive -n STEPS --trace run.csv", true, Answer::Text("simulated for")),
    ("replay", "simulate MODEL --replay run.csv", true, Answer::Text("simulated for")),
    ("bmc", "bmc MODEL -d DEPTH", true, Answer::Verdicts),
    ("induct", "induct MODEL -d DEPTH", true, Answer::Verdicts),
    ("prove", "prove MODEL", true, Answer::Verdicts),
    ("report", "prove MODEL never_full --report r.html --trace t.vcd", true, Answer::Text("never_full: violated")),
    ("smc", "smc MODEL", true, Answer::Verdicts),
    ("deadlock", "deadlock MODEL", true, Answer::Text(": proved")),
    ("synth", "synth symbolic/MODEL never_full", true, Answer::Text("exactly when")),
    ("testgen", "testgen MODEL", true, Answer::Text("goals covered")),
];

/// One model in a folder of its own.
struct Subject {
    folder: PathBuf,
    model: String,
    size: Size,
}

impl Subject {
    fn write(root: &Path, axis: &Axis, language: &Language, amount: usize) -> Fallible<Subject> {
        let (folder, size) = (root.join(format!("{}{amount}{}", axis.name, language.extension)), (axis.size)(amount));
        let (model, text) = (format!("m.{}", language.extension), (language.write)(size, false));
        std::fs::create_dir_all(folder.join("symbolic"))?;
        std::fs::write(folder.join("symbolic").join(&model), (language.write)(size, true))?;
        std::fs::write(folder.join(&model), &text)?;
        std::fs::write(folder.join("edit.lsp"), editor_session(&folder.join(&model), &text)?)?;
        Ok(Subject { folder, model, size })
    }

    /// `None` unless the answer is right.
    fn measure(&self, arguments: &str, answer: &Answer, options: &Options) -> Fallible<Option<Process>> {
        let arguments = (arguments.replace("MODEL", &self.model))
            .replace("DEPTH", &self.size.depth.to_string())
            .replace("STEPS", &(20 * self.size.depth).to_string());
        // The output stays out of this process, since a child's peak memory starts at that of its parent.
        let command = format!("\"$0\" {arguments} --timeout {}", options.timeout);
        let script = format!("{command} > output; status=$?; grep -oF \"$1\" output; exit $status");
        let sought = if let Answer::Text(text) = answer { text } else { ": violated\n: unknown" };
        let words = with(&[], &["-c", &script, &options.saltus.to_string_lossy(), sought]);
        let process = best_run(Path::new("sh"), &words, &self.folder, options.timeout)?;
        let is_right = match answer {
            Answer::Text(_) => !process.stdout.is_empty(),
            Answer::Verdicts => process.stdout == ": violated\n".repeat(self.size.violations()),
        };
        Ok(Some(process).filter(|run| is_right && matches!(run.exit, Some(0 | 1)) && run.seconds < options.timeout))
    }
}

/// What an editor sends to open a file and show its outline and its lenses.
fn editor_session(path: &Path, text: &str) -> Fallible<Vec<u8>> {
    let uri = format!("file://{}", path.display());
    let ask = |id: i32, method: &str| Request::new(id.into(), method.into(), json!({ "textDocument": { "uri": uri } }));
    let tell = |method: &str| Notification::new(method.into(), json!({ "textDocument": { "uri": uri, "text": text } }));
    let messages: [Message; 7] = [
        ask(0, "initialize").into(),
        Notification::new("initialized".into(), ()).into(),
        tell("textDocument/didOpen").into(),
        ask(1, "textDocument/documentSymbol").into(),
        ask(2, "textDocument/codeLens").into(),
        ask(3, "shutdown").into(),
        Notification::new("exit".into(), ()).into(),
    ];
    let mut bytes = Vec::new();
    messages.into_iter().try_for_each(|message| message.write(&mut bytes))?;
    Ok(bytes)
}

/// The usual size, the large one and their ratio.
fn cells(runs: &[Option<Process>; 2], decimals: usize, figure: fn(&Process) -> f64) -> String {
    let [usual, large] = runs.each_ref().map(|run| run.as_ref().map(figure));
    let cell = |figure: Option<f64>| figure.map_or("open".into(), |figure| format!("{figure:.decimals$}"));
    let ratio = usual.zip(large).map_or(String::new(), |(usual, large)| format!("{:.1}", large / usual));
    format!("{} | {} | {ratio}", cell(usual), cell(large))
}

fn main() -> Fallible<()> {
    // `cargo test --all-targets` runs this too, with a test harness's arguments.
    if !std::env::args().any(|arg| arg == "--bench") {
        return Ok(());
    }
    let (options, scratch) = (Options::parse(), tempfile::tempdir()?);
    let root = std::path::absolute(options.keep.as_deref().unwrap_or(scratch.path()))?;
    println!(
        "| Axis | Language | Command | s | s at 10x | Ratio | CPU s | CPU s at 10x | Ratio | MB | MB at 10x | Ratio |"
    );
    println!("|---|---|---|{}", "--:|".repeat(9));
    let (mut rows, mut open, mut steep) = (0, 0, 0);
    for (axis, language) in AXES.iter().flat_map(|axis| LANGUAGES.iter().map(move |language| (axis, language))) {
        let subject = |amount| Subject::write(&root, axis, language, amount);
        let subjects = [subject(axis.usual)?, subject(axis.usual * FACTOR)?];
        for (name, arguments, has_depth, answer) in COMMANDS {
            let title = format!("{} {} | {} | {name}", axis.usual, axis.name, language.name);
            let applies = (*has_depth || axis.name != "steps") && (*name != "synth" || language.has_symbolic_constants);
            if !applies || !options.only.iter().all(|word| title.contains(word)) {
                continue;
            }
            let [usual, large] = subjects.each_ref().map(|subject| subject.measure(arguments, answer, &options));
            let runs = [usual?, large?];
            let times = [cells(&runs, 3, |run| run.seconds), cells(&runs, 3, |run| run.cpu_seconds)].join(" | ");
            println!("| {title} | {times} | {} |", cells(&runs, 0, |run| run.megabytes));
            rows += 1;
            match runs {
                [Some(usual), Some(large)] => steep += usize::from(large.seconds > 2.0 * FACTOR as f64 * usual.seconds),
                _ => open += 1,
            }
        }
    }
    println!("\nOf {rows} rows, {open} are open and {steep} take over twenty times as long at ten times the size.");
    Ok(())
}
