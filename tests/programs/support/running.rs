//! Runs a command line, and holds it to the rule that nothing is left behind.

use std::io::{Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;

use super::{eventually, path, processes};

pub struct Running {
    child: Child,
    stdout: Option<Collector>,
    stderr: Collector,
}

pub struct Finished {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

struct Collector {
    bytes: Arc<Mutex<Vec<u8>>>,
    thread: JoinHandle<()>,
}

pub fn run(command: &str, stdin: impl AsRef<[u8]>) -> Finished {
    let mut running = start(command);
    let (mut pipe, bytes) = (running.child.stdin.take().unwrap(), stdin.as_ref().to_vec());
    // The game may end before it has read everything.
    thread::spawn(move || _ = pipe.write_all(&bytes));
    running.finish()
}

pub fn start(command: &str) -> Running {
    let mut running = start_unread(command);
    running.read_stdout();
    running
}

/// The shell runs all before the last `; ` and then becomes the program, in a group of its own.
pub fn start_unread(command: &str) -> Running {
    let (setup, program) = command.rsplit_once("; ").unwrap_or((":", command));
    let mut child = Command::new("/bin/sh")
        .args(["-c", &format!("{setup}; exec {program}")])
        .env("PATH", path())
        // Cargo sets this, and the loader of each traced program would search all its folders.
        .env_remove("LD_LIBRARY_PATH")
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    Running { stderr: Collector::new(child.stderr.take().unwrap()), stdout: None, child }
}

impl Running {
    pub fn pid(&self) -> Pid {
        Pid::from_raw(self.child.id().cast_signed())
    }

    /// Waits until this many players have taken their names.
    pub fn players(&self, count: usize) -> Vec<(String, Pid)> {
        let mut players = Vec::new();
        eventually("the players", || {
            players = processes::players_of(self.pid());
            players.len() == count
        });
        players
    }

    pub fn signal(&self, signal: Signal) {
        kill(self.pid(), signal).unwrap();
    }

    pub fn signal_group(&self, signal: Signal) {
        killpg(self.pid(), signal).unwrap();
    }

    pub fn feed(&mut self, text: &str) {
        self.child.stdin.as_mut().unwrap().write_all(text.as_bytes()).unwrap();
    }

    pub fn read_stdout(&mut self) {
        self.stdout = self.child.stdout.take().map(Collector::new).or(self.stdout.take());
    }

    pub fn close_stdout(&mut self) {
        self.child.stdout = None;
    }

    pub fn stdout(&self) -> String {
        self.stdout.as_ref().map(Collector::text).unwrap_or_default()
    }

    pub fn stderr(&self) -> String {
        self.stderr.text()
    }

    pub fn finish(mut self) -> Finished {
        eventually("the program to end", || self.child.try_wait().unwrap().is_some());
        self.read_stdout();
        // Players share these pipes, which therefore end only when no player is left.
        eventually("every player to be gone", || {
            self.stdout.iter().chain([&self.stderr]).all(|pipe| pipe.thread.is_finished())
        });
        assert_eq!(processes::segment_names_of(self.pid()), [""; 0]);
        // Whether a check had to wait depends on the other tests.
        let stderr = self.stderr();
        let lines = stderr.split_inclusive('\n');
        Finished {
            status: self.child.wait().unwrap(),
            stdout: self.stdout(),
            stderr: lines.filter(|it| !it.contains(": waiting for another check")).collect(),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // While stderr is open, something in the group that we started is still alive.
        if !self.stderr.thread.is_finished() {
            _ = killpg(self.pid(), Signal::SIGKILL);
        }
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

impl Finished {
    /// The stdout of a run that succeeded with nothing on stderr.
    #[track_caller]
    pub fn clean(self) -> String {
        assert_eq!((self.status.code(), self.stderr.as_str()), (Some(0), ""));
        self.stdout
    }

    /// Checks the status and a short plain message, and returns what had been printed.
    #[track_caller]
    pub fn refused(self, status: i32, says: &[&str]) -> String {
        assert_eq!(self.status.code(), Some(status), "{}", self.stderr);
        assert!((1..=2).contains(&self.stderr.lines().count()), "{}", self.stderr);
        assert!(!self.stderr.contains('\x1b'), "{:?}", self.stderr);
        assert!(says.iter().all(|words| self.stderr.contains(words)), "{says:?}: {}", self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn died_quietly_by(self, signal: Signal) -> String {
        assert_eq!((self.status.signal(), self.stderr.as_str()), (Some(signal as i32), ""));
        self.stdout
    }
}

impl Collector {
    fn new(mut pipe: impl Read + Send + 'static) -> Self {
        let bytes = Arc::new(Mutex::new(Vec::new()));
        let collected = Arc::clone(&bytes);
        let thread = thread::spawn(move || {
            let mut piece = [0; 1 << 16];
            while let Ok(count @ 1..) = pipe.read(&mut piece) {
                collected.lock().unwrap().extend(&piece[..count]);
            }
        });
        Self { bytes, thread }
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes.lock().unwrap()).into_owned()
    }
}
