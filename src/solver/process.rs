//! Worker processes. Yices is not thread-safe, so engines run side by side in forks of this process.
//!
//! A worker is killed when its handle is dropped and, by the kernel, when the thread that forked it ends.
//!
//! SAFETY, for every call here but `fork`: they take plain integers or pointers to locals, and a process id stays
//! this worker's until `drop` waits for it.

use std::fs::File;
use std::io::{self, PipeReader, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::FileExt;
use std::time::Duration;

use super::yices::Yices;

pub struct Worker {
    id: libc::pid_t,
    /// Nothing is written to it: it closes when the worker is done or dies.
    lifeline: PipeReader,
    /// Reaches its end once the worker is bound to die with this process.
    binding: Option<PipeReader>,
    paused: bool,
}

fn checked(code: libc::c_int) -> io::Result<libc::c_int> {
    if code < 0 { Err(io::Error::last_os_error()) } else { Ok(code) }
}

fn resident_bytes(process: &str) -> Option<u64> {
    let statistics = std::fs::read_to_string(format!("/proc/{process}/statm")).ok()?;
    let pages: u64 = statistics.split(' ').nth(1)?.parse().ok()?;
    Some(pages * unsafe { libc::sysconf(libc::_SC_PAGESIZE) }.unsigned_abs())
}

impl Worker {
    /// Runs `job` on a copy of this thread's data. It must not print, or wait for another thread.
    pub fn fork(job: impl FnOnce()) -> io::Result<Worker> {
        let (lifeline, held) = io::pipe()?;
        let parent = std::process::id();
        // If another thread held the library at the fork, as happens in tests, the child would wait for ever.
        let _yices = Yices::acquire();
        let (binding, unbound) = io::pipe()?;
        // SAFETY: the child has only this thread. It touches no lock that another can hold now, except the
        // allocator's, which the C library resets, and it leaves by `_exit`.
        let id = checked(unsafe { libc::fork() })?;
        if id != 0 {
            return Ok(Worker { id, lifeline, binding: Some(binding), paused: false });
        }
        unsafe {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            libc::close(libc::STDOUT_FILENO);
            drop(unbound);
            // Otherwise the parent died before the line above took effect.
            if libc::getppid().cast_unsigned() == parent {
                _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(job));
            }
            drop(held);
            libc::_exit(0)
        }
    }

    pub fn set_paused(&mut self, paused: bool) {
        if std::mem::replace(&mut self.paused, paused) != paused {
            // On a busy machine the worker may not have run yet. Stopped now, it would outlive this process.
            if let Some(mut binding) = self.binding.take() {
                _ = io::copy(&mut binding, &mut io::sink());
            }
            unsafe { libc::kill(self.id, if paused { libc::SIGSTOP } else { libc::SIGCONT }) };
        }
    }

    /// Lets every other process go first.
    pub fn lower_priority(&self) {
        unsafe { libc::setpriority(libc::PRIO_PROCESS, self.id.cast_unsigned(), 15) };
    }

    pub fn resident_bytes(&self) -> Option<u64> {
        resident_bytes(&self.id.to_string())
    }

    pub fn own_resident_bytes() -> Option<u64> {
        resident_bytes("self")
    }

    /// Kills each child of this process that holds more than `bytes`. Its owner finds that it has ended.
    pub fn kill_all_over(bytes: u64) {
        let threads = std::fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
        for children in threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("children")).ok()) {
            let large = children.split_whitespace().filter(|child| resident_bytes(child) > Some(bytes));
            // An id could be another's only if the system went through all ids since the line above.
            large.flat_map(str::parse).for_each(|id| _ = unsafe { libc::kill(id, libc::SIGKILL) });
        }
    }

    /// What `job` returns, or `None` if its worker dies. Its terms, which are never freed, go with the worker.
    pub fn answer(job: &dyn Fn() -> Vec<u8>) -> Option<Vec<u8>> {
        let file = shared_log().ok()?;
        let worker = Worker::fork(|| _ = (&file).write_all(&job())).ok()?;
        while Worker::wait_for_any([&worker].into_iter(), Duration::MAX) != [true] {}
        let mut bytes = vec![0; usize::try_from(file.metadata().ok()?.len()).ok()?];
        file.read_exact_at(&mut bytes, 0).ok().map(|()| bytes).filter(|bytes| !bytes.is_empty())
    }

    /// Waits until some worker has ended, or for `patience`, and says for each whether it has.
    pub fn wait_for_any<'a>(workers: impl Iterator<Item = &'a Worker>, patience: Duration) -> Vec<bool> {
        let watch =
            |worker: &Worker| libc::pollfd { fd: worker.lifeline.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        let mut watched: Vec<libc::pollfd> = workers.map(watch).collect();
        let milliseconds = patience.as_millis().try_into().unwrap_or(libc::c_int::MAX);
        unsafe { libc::poll(watched.as_mut_ptr(), watched.len() as libc::nfds_t, milliseconds) };
        watched.iter().map(|entry| entry.revents != 0).collect()
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        unsafe {
            libc::kill(self.id, libc::SIGKILL);
            libc::waitpid(self.id, std::ptr::null_mut(), 0);
        }
    }
}

/// Whether standard output is a pipe whose other end is closed.
pub fn has_no_reader() -> bool {
    let mut output = libc::pollfd { fd: libc::STDOUT_FILENO, events: 0, revents: 0 };
    unsafe { libc::poll(&raw mut output, 1, 0) > 0 && output.revents & libc::POLLERR != 0 }
}

/// A file in memory that workers inherit. Each write goes to its end in one piece.
pub fn shared_log() -> io::Result<File> {
    let descriptor = checked(unsafe { libc::memfd_create(c"saltus".as_ptr(), libc::MFD_CLOEXEC) })?;
    // SAFETY: the descriptor is new, and the file becomes its only owner.
    let file = unsafe { File::from_raw_fd(descriptor) };
    checked(unsafe { libc::fcntl(descriptor, libc::F_SETFL, libc::O_APPEND) })?;
    Ok(file)
}

/// Has the C library grow one heap in large steps and keep it, and has the first pages mapped in one call. The defaults
/// cost a short run a tenth of its time in system calls and page faults.
pub fn tune_allocator() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the advice changes no byte, and a kernel that does not know it only returns an error.
    unsafe {
        const PAGE: usize = 4096;
        const FIRST_PAGES: usize = 256;
        libc::mallopt(libc::M_ARENA_MAX, 1);
        libc::mallopt(libc::M_TOP_PAD, 4 << 20);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 16 << 20);
        let heap = libc::aligned_alloc(PAGE, FIRST_PAGES * PAGE);
        libc::madvise(heap, FIRST_PAGES * PAGE, libc::MADV_POPULATE_WRITE);
        libc::free(heap);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A worker closes its standard output just after it has bound itself to its parent.
    #[test]
    fn a_worker_that_is_paused_at_once_is_already_bound_to_its_parent() {
        for _ in 0..50 {
            let mut worker = Worker::fork(|| std::thread::sleep(Duration::from_secs(60))).unwrap();
            worker.set_paused(true);
            assert!(std::fs::read_link(format!("/proc/{}/fd/1", worker.id)).is_err());
        }
    }
}
