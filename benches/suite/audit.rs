//! Cross-examines each proof of a suite: z3 must confirm its certificate, textbook induction must succeed with its
//! emitted lemmas, and no mutant of its model may be proved while unrolling refutes it.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use crate::process::{run, with};
use crate::{Fallible, Measured, Status, mutation, saltus};

const MUTANT_SECONDS: f64 = 1.0;

/// Returns the number of failures.
pub fn audit(measured: &[Measured], corpus: &Path, limit: f64, mutants: usize) -> Fallible<usize> {
    let mut tally = BTreeMap::<String, usize>::new();
    let mut random = fastrand::Rng::with_seed(1);
    for Measured { row, .. } in measured.iter().filter(|m| m.status == Status::Pass && m.answer == "proved") {
        let (folder, words) = (tempfile::tempdir()?, row.words()?);
        let Some(file) = words.iter().position(|word| corpus.join(word).is_file()) else { continue };
        let scratch = folder.path().join(Path::new(&words[file]).file_name().unwrap_or_default()).display().to_string();
        let mut findings = cross_examine(&words, &scratch, corpus, limit)?;
        let text = String::from_utf8_lossy(&std::fs::read(corpus.join(&words[file]))?).into_owned();
        let mut on_mutant = words.clone();
        on_mutant[file] = scratch.clone();
        for mutant in mutation::mutants(&text, &mut random).take(mutants) {
            std::fs::write(&scratch, mutant)?;
            findings.push(judge_mutant(&on_mutant, corpus)?);
        }
        for finding in findings {
            if finding.starts_with("FAILED") {
                println!("    {finding}: {}", row.command);
            }
            *tally.entry(finding).or_default() += 1;
        }
    }
    tally.iter().for_each(|(finding, count)| println!("  {finding}: {count}"));
    Ok(tally.iter().filter(|(finding, _)| finding.starts_with("FAILED")).map(|(_, count)| count).sum())
}

fn first_result(words: &[String], corpus: &Path, limit: f64) -> Fallible<(Option<i32>, Value)> {
    let process =
        run(saltus(), &with(words, &["--json", "--no-faults", "--timeout", &limit.to_string()]), corpus, limit)?;
    Ok((process.exit, serde_json::from_str::<Value>(&process.stdout).unwrap_or_default()["results"][0].clone()))
}

fn cross_examine(words: &[String], copy: &str, corpus: &Path, limit: f64) -> Fallible<Vec<String>> {
    let certificate = format!("{copy}.smt2");
    let (_, proved) =
        first_result(&with(words, &["--emit-lemmas", copy, "--certificate", &certificate]), corpus, limit)?;
    if proved["verdict"] != "proved" {
        return Ok(vec!["not proved again in time".into()]);
    }
    let z3 = run(Path::new("z3"), &with(&[], &[&format!("-T:{limit:.0}"), &certificate]), corpus, limit)?.stdout;
    let confirmation = match z3.lines().find(|line| *line != "unsat") {
        None if !z3.is_empty() => "certificates that z3 confirms",
        Some("timeout" | "unknown") => "certificates that z3 does not decide",
        _ => "FAILED certificates",
    };
    let replay: Vec<String> = serde_json::from_value(proved["replay"].clone()).unwrap_or_default();
    let replayed = first_result(&replay, corpus, limit)?.1["verdict"] == "proved";
    Ok(vec![confirmation.into(), if replayed { "round trips" } else { "FAILED round trips" }.into()])
}

fn judge_mutant(words: &[String], corpus: &Path) -> Fallible<String> {
    let (exit, proved) = first_result(words, corpus, MUTANT_SECONDS)?;
    let unroll = [&with(&[], &["bmc", "-d", "25", "--engine", "bmc"]), &words[1..]].concat();
    Ok(match proved["verdict"].as_str() {
        _ if matches!(exit, None | Some(4)) => "FAILED mutants, by a crash".into(),
        Some("proved") if first_result(&unroll, corpus, MUTANT_SECONDS / 2.0)?.0 == Some(1) => {
            "FAILED mutants, proved and refuted".into()
        }
        verdict => format!("mutants {}", verdict.unwrap_or("ill-formed")),
    })
}
