//! z3's Spacer on the same rows, through `saltus export`. The export is not counted in Spacer's time.

use std::path::Path;

use crate::process::{run, with};
use crate::{Fallible, Measured, Status, geometric_mean, saltus};

/// Returns the number of rows on which Spacer contradicts saltus.
pub fn compare(z3: &Path, measured: &mut [Measured], corpus: &Path, limit: f64) -> Fallible<usize> {
    let file = tempfile::Builder::new().suffix(".smt2").tempfile()?;
    let path = file.path().display().to_string();
    let (mut ratios, mut decided, mut missed, mut contradictions) = (Vec::new(), 0, 0, 0);
    println!("  Spacer, {limit} s a row:");
    for ours in measured.iter_mut().filter(|ours| ours.row.command.starts_with("prove")) {
        let target = ours.row.words()?.into_iter().skip(1).filter(|word| word != "--alone");
        let export: Vec<String> = ["export".into()].into_iter().chain(target).collect();
        if run(saltus(), &with(&export, &["--format", "horn", "-o", &path]), corpus, limit)?.exit != Some(0) {
            continue;
        }
        let theirs = run(z3, &with(&[], &["fp.engine=spacer", &format!("-T:{limit:.0}"), &path]), corpus, limit)?;
        let answer = match theirs.stdout.lines().next() {
            Some("sat") => Some("proved"),
            Some("unsat") => Some("violated"),
            _ => None,
        };
        ours.spacer_seconds = Some(answer.map(|_| theirs.seconds));
        let (seconds, command) = (ours.process.seconds, &ours.row.command);
        println!(
            "    {:7.3} s {:8} (saltus {seconds:.3} s, {})  {command}",
            theirs.seconds,
            answer.unwrap_or("open"),
            ours.answer
        );
        decided += usize::from(answer.is_some());
        contradictions +=
            usize::from(ours.status == Status::Pass && answer.is_some_and(|answer| answer != ours.answer));
        let best = answer.map(|_| theirs.seconds).into_iter().chain(ours.row.peer_seconds).reduce(f64::min);
        match best {
            Some(best) if ours.status == Status::Pass => ratios.push(best / seconds),
            Some(_) => missed += 1,
            None => {}
        }
    }
    println!("  Spacer decides {decided} rows, and contradicts saltus on {contradictions}");
    println!("  rows that Spacer or the recorded peer decides and saltus does not: {missed}");
    println!(
        "  against the better of the two, on {} rows: {:.1}x by geometric mean",
        ratios.len(),
        geometric_mean(&ratios)
    );
    Ok(contradictions)
}
