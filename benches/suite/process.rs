//! Running one whole process, and what it used.

use std::io::Read;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use crate::Fallible;

/// A row that takes less is run several times, and its best time counts.
const QUICK_SECONDS: f64 = 0.25;
const QUICK_RUNS: usize = 3;
/// How long after its own time limit saltus is taken to hang.
const GRACE_SECONDS: f64 = 5.0;

pub struct Process {
    /// `None` after a signal.
    pub exit: Option<i32>,
    pub stdout: String,
    pub seconds: f64,
    pub cpu_seconds: f64,
    /// The peak of the largest process, be it saltus or a worker.
    pub megabytes: f64,
}

/// The quickest of a few runs, or the first whose exit status differs, so that repeating hides no crash.
pub fn best_run(program: &Path, words: &[String], corpus: &Path, limit: f64) -> Fallible<Process> {
    let mut best = run(program, words, corpus, limit)?;
    for _ in 1..if best.seconds < QUICK_SECONDS { QUICK_RUNS } else { 1 } {
        let again = run(program, words, corpus, limit)?;
        if again.exit != best.exit {
            return Ok(Process { exit: None, ..again });
        } else if again.seconds < best.seconds {
            best = again;
        }
    }
    Ok(best)
}

pub fn run(program: &Path, words: &[String], corpus: &Path, limit: f64) -> Fallible<Process> {
    let (finished, watched) = mpsc::channel::<()>();
    let mut command = Command::new(program);
    command.args(words).current_dir(corpus).process_group(0);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let start = Instant::now();
    let mut child = command.spawn().map_err(|error| format!("cannot run {}: {error}", program.display()))?;
    let pid = libc::pid_t::try_from(child.id())?;
    std::thread::spawn(move || {
        if watched.recv_timeout(Duration::from_secs_f64(limit + GRACE_SECONDS)) == Err(RecvTimeoutError::Timeout) {
            // SAFETY: a plain system call, on the process group that was made for this child.
            unsafe { libc::killpg(pid, libc::SIGKILL) };
        }
    });
    let mut stdout = String::new();
    child.stdout.take().ok_or("no pipe")?.read_to_string(&mut stdout)?;
    // The standard library's `wait` does not report what a process and its own children used.
    let mut status = 0;
    // SAFETY: `rusage` is plain data, for which zero is a value, and both pointers are to live locals.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        (libc::wait4(pid, &mut status, 0, &mut usage) == pid).then_some(usage)
    };
    let seconds = start.elapsed().as_secs_f64();
    drop(finished);
    let usage = usage.ok_or_else(std::io::Error::last_os_error)?;
    Ok(Process {
        exit: libc::WIFEXITED(status).then(|| libc::WEXITSTATUS(status)),
        stdout,
        seconds,
        cpu_seconds: [usage.ru_utime, usage.ru_stime].iter().map(|t| t.tv_sec as f64 + t.tv_usec as f64 / 1e6).sum(),
        megabytes: usage.ru_maxrss as f64 / 1024.0,
    })
}

/// The words of a command, with further ones behind them.
pub fn with(words: &[String], more: &[&str]) -> Vec<String> {
    words.iter().cloned().chain(more.iter().map(|word| word.to_string())).collect()
}
