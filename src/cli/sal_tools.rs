//! saltus under the names of SAL's tools: their command lines, turned into saltus's own.
//!
//! A flag that is not known here only tunes SAL or its output, so it is ignored.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Failure;
use super::problem::Problem;
use crate::diagnostic::Diagnostic;
use crate::engine::{Bmc, Budget};
use crate::evidence::check_violation;
use crate::frontend::sal::{SEARCH_PATH, search_path};
use crate::solver::Deadline;

const LEMMA_DEPTH: usize = 10;
const LEMMA_PATIENCE: Duration = Duration::from_millis(200);

const TOOLS: [(&str, &str); 7] = [
    ("sal-wfc", "check"),
    ("sal-smc", "smc"),
    ("sal-wmc", "smc"),
    ("sal-bmc", "bmc"),
    ("sal-inf-bmc", "bmc"),
    ("sal-deadlock-checker", "deadlock"),
    ("sal-path-finder", "path"),
];

/// The ignored flags whose value is the next word.
const IGNORED_WITH_VALUE: [&str; 6] = ["-v", "-s", "-io", "-r", "--verbose", "--solver"];

/// `None` unless the program was called by the name of a SAL tool.
pub fn translate(words: &[OsString]) -> Option<Result<Vec<String>, String>> {
    let (program, rest) = words.split_first()?;
    let (_, command) =
        TOOLS.iter().find(|(tool, _)| Path::new(program).file_name().is_some_and(|name| name == *tool))?;
    Some(arguments(command, rest.iter().map(|word| word.to_string_lossy().into_owned())))
}

fn arguments(command: &str, mut words: impl Iterator<Item = String>) -> Result<Vec<String>, String> {
    let (mut positional, mut depth, mut lemmas, mut target) = (Vec::new(), None, Vec::new(), None);
    let (mut induction, mut acyclic) = (false, false);
    while let Some(word) = words.next() {
        let (flag, attached) = word.split_once('=').map_or((&word[..], None), |(flag, value)| (flag, Some(value)));
        let mut value = || attached.map(String::from).or_else(|| words.next()).ok_or(format!("`{flag}` needs a value"));
        match flag {
            "-d" | "--depth" | "--to" => depth = Some(value()?),
            "-l" | "--lemma" => lemmas.push(value()?),
            "--assertion" | "--module" => target = Some(value()?),
            "-i" | "--induction" => induction = true,
            "--acyclic" => acyclic = true,
            "--from" if value()? != "0" => {
                return Err("`--from` is not supported: saltus reports a shortest counterexample".into());
            }
            "-h" | "-?" | "--help" => return Ok(["saltus", command, "--help"].map(String::from).into()),
            "-V" | "--version" => return Ok(["saltus", "--version"].map(String::from).into()),
            _ if IGNORED_WITH_VALUE.contains(&flag) => drop(value()?),
            _ if flag.starts_with('-') => {}
            _ => positional.push(word),
        }
    }
    let (context, name) = match (&positional[..], &target) {
        ([context], None) => (&context[..], None),
        ([context, name], None) => (&context[..], Some(&name[..])),
        ([], Some(target)) => target
            .rsplit_once('!')
            .map(|(context, name)| (context, Some(name)))
            .ok_or("write the target as `context!name`")?,
        _ => return Err("give a context and a name, or `--assertion='context!name'`".into()),
    };
    let (file, parameters) = context.split_at(context.find('{').unwrap_or(context.len()));
    let file = locate(file.trim())?;
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let name = name.map(|name| if parameters.is_empty() { name.into() } else { format!("{stem}{parameters}!{name}") });

    let mut line: Vec<String> = vec!["saltus".into()];
    if command == "bmc" && induction {
        line.extend(["induct", "--plain"].into_iter().chain(acyclic.then_some("--acyclic")).map(String::from));
        line.extend(lemmas.iter().map(|lemma| format!("--assume={lemma}")));
    } else {
        line.push(command.into());
    }
    line.extend(depth.filter(|_| matches!(command, "bmc" | "path")).map(|depth| format!("--depth={depth}")));
    line.extend([file.display().to_string()].into_iter().chain(name));
    Ok(line)
}

fn locate(context: &str) -> Result<PathBuf, String> {
    let file = if crate::frontend::is_source(Path::new(context)) { context.into() } else { format!("{context}.sal") };
    let mut candidates = [PathBuf::new()].into_iter().chain(search_path()).map(|folder| folder.join(&file));
    candidates.find(|path| path.is_file()).ok_or(format!("there is no `{file}` here or in {SEARCH_PATH}"))
}

/// SAL assumes a lemma unseen. A short search catches most false ones.
pub fn refuse_false_lemma(lemma: &Problem) -> Result<(), Diagnostic> {
    let budget = Budget::default().until(Deadline::after(LEMMA_PATIENCE));
    let found = lemma.safety().and_then(|safety| Bmc::new(&safety.goal).search(LEMMA_DEPTH, &budget).ok()?);
    let Some(trace) = found.and_then(|trace| check_violation(&lemma.model.system, &lemma.property, trace).ok()) else {
        return Ok(());
    };
    let message =
        format!("the lemma `{}` is false at step {}, so nothing is proved from it", lemma.property.name, trace.steps());
    Err(Diagnostic { span: lemma.property.span, ..Diagnostic::usage(message) }
        .help("check the lemma by itself to see the trace"))
}

/// Links each tool's name to this program. A file that is in the way, such as SAL itself, is left alone.
pub fn install_links(folder: Option<&Path>) -> Result<String, Failure> {
    let refuse =
        |path: &Path, error: std::io::Error| Diagnostic::usage(format!("cannot make `{}`: {error}", path.display()));
    let program = std::env::current_exe().map_err(|error| Failure::Internal(error.to_string()))?;
    let folder = folder.or(program.parent()).unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder).map_err(|error| refuse(folder, error))?;
    let mut links = TOOLS.map(|(tool, _)| folder.join(tool)).to_vec();
    links.retain(|link| !link.canonicalize().is_ok_and(|target| target == program));
    if let Some(taken) = links.iter().find(|link| link.symlink_metadata().is_ok()) {
        return Err(Diagnostic::usage(format!("`{}` exists, so no link was made", taken.display())).into());
    }
    for link in links {
        std::os::unix::fs::symlink(&program, &link).map_err(|error| refuse(&link, error))?;
    }
    Ok(format!("{} now has {}\n", folder.display(), TOOLS.map(|(tool, _)| tool).join(", ")))
}
