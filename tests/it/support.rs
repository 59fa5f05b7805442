//! Runs the `saltus` binary as a user would, and reads what it prints.
//!
//! Every run is a process of its own, so tests may run side by side although Yices is not thread-safe.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

/// A temporary folder of input files, removed when dropped.
pub struct Folder(TempDir);

impl Folder {
    /// A folder that holds one file.
    pub fn with(name: &str, contents: impl AsRef<[u8]>) -> Self {
        let folder = Self(TempDir::new().expect("a temporary folder"));
        folder.write(name, contents);
        folder
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).expect("a writable folder");
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("cannot read {name}: {error}"))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// The lines that another solver, with any options, prints for a file.
    pub fn answers(&self, solver: &str, file: &str) -> Vec<String> {
        let mut words = solver.split(' ');
        let output = Command::new(words.next().expect("a name")).args(words).arg(self.path(file)).output();
        let output = output.unwrap_or_else(|error| panic!("{solver} is needed, and `make test` installs it: {error}"));
        String::from_utf8_lossy(&output.stdout).lines().map(String::from).collect()
    }

    /// Runs saltus here, so that arguments may name the files bare.
    pub fn run(&self, args: &[&str]) -> Run {
        run_in(self.0.path(), args)
    }

    /// Proves all that it quickly can of `file`, and then each proof again by textbook induction from the lemmas that
    /// were written. Gives how many of the proofs had lemmas.
    #[track_caller]
    pub fn replay_proofs(&self, file: &str, options: &[&str]) -> usize {
        let (copy, common) = (format!("lemmas_{file}"), ["--no-faults", "--json"]);
        let run = self.run(&[&["prove", file, "--emit-lemmas", &copy, "--timeout", "2"], options, &common].concat());
        assert!([0, 1, 3].contains(&run.status), "{}\n{run}", self.read(file));
        let results = run.json()["results"].as_array().cloned().unwrap_or_default();
        let has_lemmas = |result: &&Value| result["verdict"] == "proved" && result["lemmas"][0].is_string();
        let replay = |result: &Value| {
            let words = result["replay"].as_array().unwrap_or_else(|| panic!("no replay in {result}"));
            let again = self.run(&Vec::from_iter(words.iter().filter_map(Value::as_str).chain(["--no-faults"])));
            assert_eq!(again.status, 0, "{}\n{again}", self.read(&copy));
        };
        results.iter().filter(has_lemmas).inspect(|result| replay(result)).count()
    }
}

/// Saves `text` as `m.sal` and runs `saltus ARGS[0] m.sal ARGS[1..]`.
pub fn run_sal(text: &str, args: &[&str]) -> Run {
    Folder::with("m.sal", text).run(&[&args[..1], &["m.sal"], &args[1..]].concat())
}

/// Runs saltus in the project's root, where `examples/` is.
pub fn run(args: &[&str]) -> Run {
    run_in(Path::new(env!("CARGO_MANIFEST_DIR")), args)
}

/// The command itself, for tests that need its environment, its input or its process.
pub fn saltus() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_saltus"));
    command.env_remove("SALCONTEXTPATH").stdin(Stdio::null());
    command
}

fn run_in(folder: &Path, args: &[&str]) -> Run {
    let output = saltus().current_dir(folder).args(args).output().expect("saltus starts");
    Run {
        command: format!("saltus {}", args.join(" ")),
        status: output.status.code().unwrap_or(-1),
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    }
}

/// A finished run. Its `Display` shows everything, for the message of a failed assertion.
pub struct Run {
    pub command: String,
    /// The exit status, or -1 after a signal.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    /// The document that `--json` printed.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("not JSON ({error}):\n{self}"))
    }

    /// The first result of this name in the JSON.
    #[track_caller]
    pub fn result(&self, name: &str) -> Value {
        let json = self.json();
        let found = json["results"].as_array().and_then(|results| results.iter().find(|result| result["name"] == name));
        found.cloned().unwrap_or_else(|| panic!("no result named {name}:\n{self}"))
    }

    /// The verdict of the first result of this name in the JSON.
    #[track_caller]
    pub fn verdict(&self, name: &str) -> String {
        self.result(name)["verdict"].as_str().unwrap_or_default().to_owned()
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "$ {}\n{}{}exit status {}", self.command, self.stdout, self.stderr, self.status)
    }
}
