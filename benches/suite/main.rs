//! Runs tables of commands with known answers, each as a whole process, and compares the times with a peer's.
//!
//! Only rows that pass count towards the speed ratios, so a quick wrong answer or a quick `unknown` gains nothing.

mod audit;
mod editor;
mod mutation;
mod plot;
mod process;
mod spacer;

use std::collections::HashMap;
use std::error::Error;
use std::fmt::Write as _;
use std::path::{Path, PathBuf};

use clap::Parser;
use process::{Process, best_run};
use serde_json::Value;

type Fallible<T> = Result<T, Box<dyn Error>>;

/// A line of a table, by the names of the columns.
type Fields = HashMap<String, String>;

/// The peers' times were not recorded more finely than this.
const TIMER_FLOOR_SECONDS: f64 = 0.002;
const ROWS_LISTED: usize = 10;

#[derive(Parser)]
struct Options {
    /// Tables with the columns command, expect, steps, peer and peer_s
    suites: Vec<PathBuf>,
    /// The folder that the commands' paths start from
    #[arg(long)]
    corpus: Option<PathBuf>,
    /// Only the rows whose command contains this text
    #[arg(long, default_value = "")]
    only: String,
    /// Seconds a row
    #[arg(long, default_value_t = 60.0)]
    timeout: f64,
    /// Write each row's figures to this file
    #[arg(long)]
    tsv: Option<PathBuf>,
    /// Draw problems solved against time, from the rows that are run and those of --rows
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    /// Files that --tsv wrote
    #[arg(long, num_args = 1.., requires = "plot")]
    rows: Vec<PathBuf>,
    /// Also run this z3 on each `prove` row, exported as Horn clauses
    #[arg(long, value_name = "Z3")]
    spacer: Option<PathBuf>,
    /// Seconds a row for z3 [default: the same as for saltus]
    #[arg(long)]
    spacer_timeout: Option<f64>,
    /// Also put each proof to the test: its certificate, its emitted lemmas, and this many mutants of its model
    #[arg(long, value_name = "MUTANTS")]
    audit: Option<usize>,
    /// Added by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Status {
    Pass,
    Open,
    Wrong,
}

struct Row {
    command: String,
    expect: String,
    steps: Option<u64>,
    peer: String,
    /// `None` where the peer was not run or timed out.
    peer_seconds: Option<f64>,
}

struct Measured {
    row: Row,
    status: Status,
    answer: String,
    process: Process,
    /// Present if Spacer ran: its time, unless it left the row open.
    spacer_seconds: Option<Option<f64>>,
}

impl Row {
    fn words(&self) -> Fallible<Vec<String>> {
        Ok(shlex::split(&self.command).ok_or_else(|| format!("unbalanced quotes in `{}`", self.command))?)
    }

    fn is_about_faults(&self) -> bool {
        self.expect.ends_with("fault")
    }
}

impl Measured {
    /// How many times faster than the peer.
    fn ratio(&self) -> Option<f64> {
        let peer = self.row.peer_seconds.filter(|_| self.status == Status::Pass)?;
        Some(peer.max(TIMER_FLOOR_SECONDS) / self.process.seconds.max(TIMER_FLOOR_SECONDS))
    }
}

fn saltus() -> &'static Path {
    Path::new(env!("CARGO_BIN_EXE_saltus"))
}

fn main() -> Fallible<()> {
    // `cargo test --all-targets` runs this too, with a test harness's arguments.
    if !std::env::args().any(|arg| arg == "--bench") {
        return Ok(());
    }
    let options = Options::parse();
    let mut tables = options.rows.iter().map(|path| read(path)).collect::<Fallible<Vec<_>>>()?;
    let mut wrong = 0;
    match &options.corpus {
        Some(corpus) => tables.push(run_suites(&options, corpus, &mut wrong)?),
        None if options.plot.is_none() => {
            println!("Nothing to measure: give --corpus FOLDER and one or more suite tables.")
        }
        None => {}
    }
    if let Some(path) = &options.plot {
        std::fs::write(path, plot::plot(&tables)?)?;
    }
    if wrong > 0 { Err(format!("{wrong} rows are wrong").into()) } else { Ok(()) }
}

/// Returns the table of `--tsv`.
fn run_suites(options: &Options, corpus: &Path, wrong: &mut usize) -> Fallible<String> {
    let mut table =
        String::from("suite\tcommand\tstatus\tanswer\tseconds\tcpu_seconds\tpeer_s\tmegabytes\tpeer\tspacer_s\n");
    for suite in &options.suites {
        let rows = read_suite(suite)?.into_iter().filter(|row| row.command.contains(&options.only));
        let mut measured = rows.map(|row| measure(row, corpus, options.timeout)).collect::<Fallible<Vec<_>>>()?;
        let name = suite.file_stem().unwrap_or_default().to_string_lossy();
        summarise(&name, &measured);
        if let Some(z3) = &options.spacer {
            *wrong += spacer::compare(z3, &mut measured, corpus, options.spacer_timeout.unwrap_or(options.timeout))?;
        }
        if let Some(mutants) = options.audit {
            *wrong += audit::audit(&measured, corpus, options.timeout, mutants)?;
        }
        for Measured { row, status, answer, process, spacer_seconds } in &measured {
            let Process { seconds, cpu_seconds, megabytes, .. } = process;
            let peer = row.peer_seconds.map(|peer| peer.to_string()).unwrap_or_default();
            let spacer = spacer_seconds
                .map(|run| run.map_or("open".into(), |seconds| format!("{seconds:.4}")))
                .unwrap_or_default();
            let figures = format!("{seconds:.4}\t{cpu_seconds:.4}\t{peer}\t{megabytes:.0}\t{}\t{spacer}", row.peer);
            writeln!(table, "{name}\t{}\t{status:?}\t{answer}\t{figures}", row.command)?;
            *wrong += usize::from(*status == Status::Wrong);
        }
    }
    time_largest_model(corpus, options.timeout)?;
    if let Some(path) = &options.tsv {
        std::fs::write(path, &table)?;
    }
    Ok(table)
}

fn read(path: &Path) -> Fallible<String> {
    Ok(std::fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))?)
}

fn records(table: &str) -> impl Iterator<Item = Fields> {
    let mut lines = table.lines().filter(|line| !line.is_empty()).map(|line| line.split('\t').map(String::from));
    let header: Vec<String> = lines.next().into_iter().flatten().collect();
    lines.map(move |cells| header.iter().cloned().zip(cells).collect())
}

fn read_suite(path: &Path) -> Fallible<Vec<Row>> {
    let row = |fields: &Fields| {
        Some(Row {
            command: fields.get("command")?.clone(),
            expect: fields.get("expect")?.clone(),
            steps: fields.get("steps").and_then(|text| text.parse().ok()),
            peer: fields.get("peer").cloned().unwrap_or_default(),
            peer_seconds: fields.get("peer_s").and_then(|text| text.parse().ok()),
        })
    };
    let refuse = |fields: &Fields| format!("{}: no command or answer in {fields:?}", path.display()).into();
    records(&read(path)?).map(|fields| row(&fields).ok_or_else(|| refuse(&fields))).collect()
}

fn measure(row: Row, corpus: &Path, limit: f64) -> Fallible<Measured> {
    let mut words = row.words()?;
    words.push("--json".into());
    if words[0] != "check" {
        words.extend(["--timeout".into(), limit.to_string()]);
        words.extend((!row.is_about_faults()).then(|| "--no-faults".into()));
    }
    let process = best_run(saltus(), &words, corpus, limit)?;
    let (answer, status) = judge(&row, &words, &process)?;
    Ok(Measured { row, status, answer, process, spacer_seconds: None })
}

/// The run's answer in the words of the tables, and its first result.
fn answer(row: &Row, words: &[String], process: &Process) -> Option<(&'static str, Value)> {
    const WORST_FIRST: [(&str, i32); 6] =
        [("violated", 1), ("unknown", 3), ("vacuous", 3), ("conditional", 3), ("bounded", 0), ("proved", 0)];
    match process.exit? {
        2 => return Some(("error", Value::Null)),
        0 if words[0] == "check" => return Some(("ok", Value::Null)),
        _ => {}
    }
    let json: Value = serde_json::from_str(&process.stdout).ok()?;
    let results = json["results"].as_array()?;
    let worst = |results: &[Value]| {
        WORST_FIRST.into_iter().find(|(verdict, _)| results.iter().any(|r| r["verdict"] == *verdict))
    };
    worst(results).filter(|(_, exit)| process.exit == Some(*exit))?;
    let has_fault = results.iter().any(|result| result["kind"] == "fault" && result["verdict"] == "violated");
    // A lemma's result sets the exit status, but the row is about the assertion.
    let asked = if words.iter().any(|word| word == "-l") { &results[..1] } else { results };
    Some((if has_fault && row.is_about_faults() { "fault" } else { worst(asked)?.0 }, results[0].clone()))
}

fn judge(row: &Row, words: &[String], process: &Process) -> Fallible<(String, Status)> {
    let (passing, contradicting): (&[&str], &[&str]) = match row.expect.as_str() {
        "ok" => (&["ok"], &[]),
        "error" => (&["error"], &["ok", "proved", "violated", "bounded"]),
        "proved" => (&["proved"], &["violated"]),
        "conditional" => (&["conditional", "proved"], &["violated"]),
        "violated" => (&["violated"], &["proved", "conditional", "bounded"]),
        "bounded" => (&["bounded"], &["violated"]),
        "vacuous" => (&["vacuous"], &["proved", "violated"]),
        "not-proved" => (&["unknown", "violated"], &["proved", "conditional"]),
        "decided" => (&["proved", "violated"], &[]),
        "fault" => (&["fault"], &["proved", "bounded", "conditional"]),
        "no-fault" => (&["proved", "bounded"], &["fault", "violated"]),
        other => return Err(format!("`{other}` is not an answer that a table may expect").into()),
    };
    let Some((answer, first)) = answer(row, words, process) else { return Ok(("crash".into(), Status::Wrong)) };
    if !passing.contains(&answer) {
        return Ok((answer.into(), if contradicting.contains(&answer) { Status::Wrong } else { Status::Open }));
    }
    let must_be_shortest = words.iter().any(|word| ["bmc", "smc", "--plain"].contains(&word.as_str()));
    let steps = first["steps"].as_u64().unwrap_or(0);
    Ok(match row.steps.filter(|_| answer == "violated") {
        Some(least) if steps < least || steps > least && (must_be_shortest || first["shortest"] != false) => {
            (format!("violated in {steps} steps, not {least}"), Status::Wrong)
        }
        _ => (answer.into(), Status::Pass),
    })
}

fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}

fn summarise(name: &str, measured: &[Measured]) {
    let count = |status| measured.iter().filter(|m| m.status == status).count();
    let [pass, open, wrong] = [Status::Pass, Status::Open, Status::Wrong].map(count);
    println!("{name}: {pass} of {} pass, {open} open, {wrong} wrong", measured.len());
    if measured.is_empty() {
        return;
    }
    let ratios: Vec<_> = measured.iter().filter_map(Measured::ratio).collect();
    if let Some(worst) = ratios.iter().copied().reduce(f64::min) {
        let mean = geometric_mean(&ratios);
        println!("  against the peer, on {} rows: {mean:.1}x by geometric mean, {worst:.2}x at worst", ratios.len());
    }
    let prompt = measured.iter().filter(|m| m.status == Status::Pass && m.process.seconds <= 10.0).count();
    println!("  decided within 10 s: {:.1}%", 100.0 * prompt as f64 / measured.len() as f64);
    let peak = measured.iter().map(|m| m.process.megabytes).fold(0.0, f64::max);
    println!("  peak memory of any process: {peak:.0} MB");
    let mut slowest: Vec<_> = measured.iter().collect();
    slowest.sort_by(|a, b| b.process.seconds.total_cmp(&a.process.seconds));
    let under = |m: &Measured, least| m.ratio().is_some_and(|ratio| ratio < least);
    list("wrong", &slowest, |m| m.status == Status::Wrong);
    list("open", &slowest, |m| m.status == Status::Open);
    list("slower than the peer", &slowest, |m| under(m, 1.0));
    list("under 2x where the peer needs over 2 s", &slowest, |m| under(m, 2.0) && m.row.peer_seconds > Some(2.0));
    list("slowest", &slowest[..slowest.len().min(ROWS_LISTED)], |_| true);
}

fn list(title: &str, measured: &[&Measured], wanted: impl Fn(&Measured) -> bool) {
    let rows: Vec<_> = measured.iter().filter(|m| wanted(m)).collect();
    println!("  {title}:{}", if rows.is_empty() { " none" } else { "" });
    for Measured { row, answer, process, .. } in rows {
        let peer = row.peer_seconds.map(|peer| format!(" (peer {peer} s)")).unwrap_or_default();
        println!("    {:7.3} s{peer}  {}: {answer}", process.seconds, row.command);
    }
}

/// Each SAL file under `folder`, with its number of lines.
fn models(folder: &Path) -> Fallible<Vec<(usize, PathBuf)>> {
    let mut found = Vec::new();
    for entry in std::fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            found.extend(models(&path)?);
        } else if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("sal")) {
            found.push((std::fs::read(&path)?.iter().filter(|byte| **byte == b'\n').count(), path));
        }
    }
    Ok(found)
}

fn time_largest_model(corpus: &Path, limit: f64) -> Fallible<()> {
    let Some((lines, path)) = models(corpus)?.into_iter().max() else { return Ok(()) };
    let name = path.strip_prefix(corpus)?.display().to_string();
    let process = best_run(saltus(), &["check".into(), name.clone()], corpus, limit)?;
    let outcome = if process.exit == Some(0) { "" } else { ", and it fails" };
    println!("check on the largest model, {name} ({lines} lines): {:.1} ms{outcome}", 1000.0 * process.seconds);
    println!(
        "diagnostics after an edit to it: {:.1} ms",
        1000.0 * editor::seconds_to_diagnostics(&path.canonicalize()?)?
    );
    Ok(())
}
