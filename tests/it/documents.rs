//! Every `$ saltus` line of the README and the docs is run, and must print what is shown below it.
//!
//! A line `...` stands for any lines, and `...` within a line for any text. The commands run in a folder that holds
//! only what `saltus examples examples` writes.

use std::path::Path;

use crate::support::Folder;

fn line_matches(pattern: &str, line: &str) -> bool {
    match pattern.split_once("...") {
        None => pattern.trim_end() == line.trim_end(),
        Some((head, tail)) => line.strip_prefix(head).is_some_and(|rest| {
            (0..=rest.len()).any(|skipped| rest.get(skipped..).is_some_and(|rest| line_matches(tail, rest)))
        }),
    }
}

fn matches(patterns: &[&str], lines: &[&str]) -> bool {
    match (patterns, lines) {
        ([], _) => lines.is_empty(),
        ([first, rest @ ..], _) if first.trim() == "..." => {
            (0..=lines.len()).any(|skipped| matches(rest, &lines[skipped..]))
        }
        ([first, rest @ ..], [line, later @ ..]) => line_matches(first, line) && matches(rest, later),
        _ => false,
    }
}

#[test]
fn the_documents_show_what_saltus_prints() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let pages =
        root.join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path()).chain([root.join("README.md")]);
    let (mut count, mut mismatches) = (0, Vec::new());
    for page in pages.filter(|page| page.extension().is_some_and(|extension| extension == "md")) {
        let folder = Folder::with("empty", "");
        folder.run(&["examples", "examples"]);
        let text = std::fs::read_to_string(&page).unwrap();
        for block in text.split("```console\n").skip(1).filter_map(|rest| rest.split("```").next()) {
            for shown in format!("\n{block}").split("\n$ saltus ").skip(1) {
                let shown: Vec<&str> = shown.lines().collect();
                let words = shlex::split(shown[0]).unwrap();
                let run = folder.run(&words.iter().map(String::as_str).collect::<Vec<_>>());
                count += 1;
                if !matches(&shown[1..], &run.stdout.lines().collect::<Vec<_>>()) || matches!(run.status, 2 | 4) {
                    mismatches.push(format!("{}:\n{run}", page.display()));
                }
            }
        }
    }
    assert!(count >= 12 && mismatches.is_empty(), "{count} commands\n{}", mismatches.join("\n\n"));
}
