//! Test generation: the goals that it answers and the tests that it needs on a corpus, and the mutants that its suites kill.

mod killing;
#[path = "../suite/mutation.rs"]
mod mutation;
#[path = "../suite/process.rs"]
mod process;

use std::error::Error;
use std::path::{Path, PathBuf};

use clap::Parser;
use process::{best_run, with};
use serde_json::Value;

type Fallible<T> = Result<T, Box<dyn Error>>;

#[derive(Parser)]
struct Options {
    /// Tables whose first column holds commands; each first file counts once. With none, the examples are mutated
    suites: Vec<PathBuf>,
    /// The folder that the commands' paths start from
    #[arg(long, default_value = ".")]
    corpus: PathBuf,
    /// Only this many models, evenly spaced
    #[arg(long)]
    take: Option<usize>,
    #[arg(long, default_values = ["branches", "mcdc"])]
    cover: Vec<String>,
    #[arg(long, default_value_t = 30.0)]
    timeout: f64,
    /// The most mutants of one example
    #[arg(long, default_value_t = 40)]
    mutants: usize,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn saltus() -> &'static Path {
    Path::new(env!("CARGO_BIN_EXE_saltus"))
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn main() -> Fallible<()> {
    let options = Options::parse();
    if options.suites.is_empty() {
        return killing::measure(&Path::new(env!("CARGO_MANIFEST_DIR")).join("examples"), &options);
    }
    let models = models(&options)?;
    options.cover.iter().try_for_each(|criterion| measure(&models, criterion, &options))
}

/// The files and the name of each. Files with several blocks to start from give one model for each.
fn models(options: &Options) -> Fallible<Vec<Vec<String>>> {
    let mut models: Vec<Vec<String>> = Vec::new();
    for suite in &options.suites {
        for line in std::fs::read_to_string(suite)?.lines().skip(1) {
            let words = shlex::split(line.split('\t').next().unwrap_or_default()).ok_or("a quote is not closed")?;
            let named: Vec<String> = words.into_iter().skip(1).filter(|word| !word.starts_with('-')).collect();
            if models.iter().all(|known| known.first() != named.first()) {
                models.push(named);
            }
        }
    }
    let (count, mut blocks) = (options.take.unwrap_or(usize::MAX).min(models.len()), Vec::new());
    for model in (0..count).map(|at| &models[at * models.len() / count]) {
        let probe = [&with(&[], &["path", "-d0", "--json"]), &model[..]].concat();
        let answer: Value =
            serde_json::from_str(&process::run(saltus(), &probe, &options.corpus, options.timeout)?.stdout)?;
        match list(&answer["diagnostics"]).iter().find_map(|error| error["help"].as_str()?.split_once("`--entry`: ")) {
            Some((_, entries)) => blocks.extend(entries.split(", ").map(|entry| with(model, &["--entry", entry]))),
            None => blocks.push(model.clone()),
        }
    }
    Ok(blocks)
}

fn measure(models: &[Vec<String>], criterion: &str, options: &Options) -> Fallible<()> {
    let (mut statuses, mut tests, mut times) = ([0; 3], 0, Vec::new());
    for model in models {
        let command =
            with(&[], &["testgen", "--json", "--cover", criterion, "--timeout", &options.timeout.to_string()]);
        let process = best_run(saltus(), &[&command, &model[..]].concat(), &options.corpus, options.timeout)?;
        let suite: Value = serde_json::from_str(&process.stdout)?;
        if !matches!(process.exit, Some(0 | 3)) || suite["goals"].is_null() {
            return Err(format!("no suite for {model:?}: {}", process.stdout).into());
        }
        let counts = ["covered", "unreachable", "unknown"]
            .map(|status| list(&suite["goals"]).iter().filter(|goal| goal["status"] == status).count());
        if counts[2] > 0 {
            let (unknown, megabytes, cpu) = (counts[2], process.megabytes, process.cpu_seconds);
            println!("  {}: {unknown} unknown, after {cpu:.0} s of CPU and {megabytes:.0} MB", model[0]);
        }
        statuses.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
        tests += list(&suite["tests"]).len();
        times.push(process.seconds);
    }
    times.sort_by(f64::total_cmp);
    let ([covered, dead, _], goals) = (statuses, statuses.iter().sum::<usize>());
    let share = |part: usize| 100.0 * part as f64 / goals as f64;
    println!(
        "{criterion}: {} models, {goals} goals, {covered} covered and {dead} dead ({:.2}%); {tests} tests ({:.2}% fewer); median {:.3} s",
        models.len(),
        share(covered + dead),
        100.0 - share(tests),
        times.get(times.len() / 2).ok_or("the suites have no rows")?,
    );
    Ok(())
}
