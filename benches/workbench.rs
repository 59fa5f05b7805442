//! The speed targets of `simulate` and `--report`, each timed as a whole process. It fails if one is missed.

use std::process::{Command, ExitCode};
use std::time::Instant;

const MODEL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/reactor/counter.sal");
const SIMULATED_STEPS: u32 = 5_000_000;
const LEAST_STEPS_A_SECOND: f64 = 1e6;
const REPORTED_STEPS: u32 = 10_000;
const MOST_REPORT_SECONDS: f64 = 1.0;
const REPEATS: usize = 3;

/// The best time of a run that must take all its steps.
fn seconds(steps: u32, options: &[&str]) -> f64 {
    let once = |_| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_saltus"));
        command.args(["simulate", MODEL, "--steps", &steps.to_string()]).args(options);
        let start = Instant::now();
        let output = command.output().expect("saltus starts");
        let (elapsed, text) = (start.elapsed(), String::from_utf8_lossy(&output.stdout));
        assert!(text.contains(&format!("simulated for {steps} steps")), "{text}");
        elapsed.as_secs_f64()
    };
    (0..REPEATS).map(once).fold(f64::INFINITY, f64::min)
}

fn main() -> ExitCode {
    // With all three assertions checked, and the violation of one of them replayed.
    let rate = f64::from(SIMULATED_STEPS) / seconds(SIMULATED_STEPS, &[]);
    println!("simulate: {rate:.0} steps a second (at least {LEAST_STEPS_A_SECOND})");

    let folder = tempfile::tempdir().expect("a temporary folder");
    let page = folder.path().join("report.html");
    let time = seconds(REPORTED_STEPS, &["heard_alarm", "--report", &page.to_string_lossy()]);
    let kilobytes = page.metadata().expect("the report is written").len() / 1000;
    println!("report on {REPORTED_STEPS} steps: {time:.3} s, {kilobytes} kB (at most {MOST_REPORT_SECONDS} s)");

    ExitCode::from(u8::from(rate < LEAST_STEPS_A_SECOND || time > MOST_REPORT_SECONDS))
}
