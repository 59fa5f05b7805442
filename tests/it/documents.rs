//! The manual against the program. Every `$ saltus` line is run, and must print what is shown below it.
//!
//! A line `...` stands for any lines, and `...` within a line for any text. The commands run in a folder that holds
//! only what `saltus examples examples` writes.

use std::path::{Path, PathBuf};

use crate::support::{Folder, run};

fn pages() -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let files = [root.into(), root.join("docs")].into_iter().flat_map(|folder: PathBuf| folder.read_dir().unwrap());
    let pages = files.map(|entry| entry.unwrap().path()).filter(|file| file.extension().is_some_and(|end| end == "md"));
    pages.map(|page| (page.clone(), std::fs::read_to_string(page).unwrap())).collect()
}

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
    let (mut count, mut mismatches) = (0, Vec::new());
    for (page, text) in pages() {
        let folder = Folder::with("empty", "");
        folder.run(&["examples", "examples"]);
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

#[test]
fn every_link_resolves() {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && c != '-', "")
    };
    for (page, text) in pages() {
        // Code has brackets too, as in `X[n](p)`.
        let prose: String = text.split("```").step_by(2).flat_map(|part| part.split('`').step_by(2)).collect();
        for link in prose.split("](").skip(1).filter_map(|rest| rest.split(')').next()) {
            let (file, section) = link.split_once('#').unwrap_or((link, ""));
            let target = std::fs::read(if file.is_empty() { page.clone() } else { page.with_file_name(file) });
            let has_section = |bytes: Vec<u8>| {
                String::from_utf8_lossy(&bytes).lines().any(|line| line.starts_with('#') && anchor(line) == section)
            };
            assert!(target.is_ok_and(|bytes| section.is_empty() || has_section(bytes)), "{}: {link}", page.display());
        }
    }
}

#[test]
fn the_manual_names_every_command_and_option() {
    let manual: String = pages().into_iter().map(|(_, text)| text).collect();
    let overview = run(&["--help"]).stdout;
    let listed = overview.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands: Vec<&str> = listed.map_while(|line| line.split_whitespace().next()).collect();
    assert!(commands.contains(&"prove"), "{overview}");
    for command in commands.into_iter().filter(|command| *command != "help") {
        assert!(manual.contains(&format!("`{command}")), "{command}");
        let help = run(&[command, "--help"]).stdout;
        for option in help.split([' ', ',', '\n', ']']).filter(|word| word.starts_with("--")) {
            assert!(manual.contains(option), "{command} {option}");
        }
    }
}
