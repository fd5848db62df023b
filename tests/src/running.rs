//! A process under test, and what it left.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process, prlimit};
use tempfile::TempDir;

use crate::Jazzyk;

/// Long enough that only a hang reaches it, even on a busy machine.
const PATIENCE: Duration = Duration::from_secs(90);

pub struct Running {
    child: Child,
    input: Option<ChildStdin>,
    lines: Receiver<String>,
    seen: String,
    /// Standard error, as it comes.
    errors: Receiver<Vec<u8>>,
    said: Vec<u8>,
    folder: Option<TempDir>,
}

impl Running {
    pub(crate) fn start(mut command: Command, input: Option<Vec<u8>>, folder: TempDir) -> Running {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
        let mut child = command.spawn().unwrap();
        let mut stdin = child.stdin.take();
        if let Some(input) = input {
            let mut stdin = stdin.take().unwrap();
            thread::spawn(move || stdin.write_all(&input));
        }
        let (sender, lines) = channel();
        let mut stdout = BufReader::new(child.stdout.take().unwrap());
        thread::spawn(move || {
            let mut line = Vec::new();
            while stdout.read_until(b'\n', &mut line).unwrap() > 0 {
                let _ = sender.send(String::from_utf8_lossy(&line).into_owned());
                line.clear();
            }
        });
        let mut stderr = child.stderr.take().unwrap();
        let (sender, errors) = channel();
        thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(size @ 1..) = stderr.read(&mut bytes) {
                let _ = sender.send(bytes[..size].to_vec());
            }
        });
        Running {
            child,
            input: stdin,
            lines,
            seen: String::new(),
            errors,
            said: Vec::new(),
            folder: Some(folder),
        }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn type_in(&mut self, text: &str) {
        self.input.as_mut().unwrap().write_all(text.as_bytes()).unwrap();
    }

    pub fn close_input(&mut self) {
        self.input = None;
    }

    /// A number from `/proc/PID/status`, such as `VmHWM` (KiB).
    pub fn process_status(&self, field: &str) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.id())).unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':')).unwrap();
        line.split_whitespace().next().unwrap().parse().unwrap()
    }

    /// The next line of standard output, without its end. It stays in the outcome too.
    #[track_caller]
    pub fn next_line(&mut self) -> String {
        match self.read() {
            Some(line) => line.trim_end_matches('\n').to_owned(),
            None => panic!("the output ended: {}", self.all_errors()),
        }
    }

    #[track_caller]
    fn read(&mut self) -> Option<String> {
        match self.lines.recv_timeout(PATIENCE) {
            Ok(line) => {
                self.seen.push_str(&line);
                assert!(self.seen.len() < 1 << 28, "endless output");
                Some(line)
            }
            Err(RecvTimeoutError::Disconnected) => None,
            Err(RecvTimeoutError::Timeout) => panic!("jazzyk hangs, having printed {:?}", self.seen),
        }
    }

    #[track_caller]
    pub fn wait(self) -> Outcome {
        self.outcome(None)
    }

    /// With SIGKILL.
    pub fn kill(mut self) -> Outcome {
        self.child.kill().unwrap();
        self.outcome(Some(137))
    }

    /// Until standard error so far is as `wanted`.
    #[track_caller]
    pub fn await_error(&mut self, wanted: impl Fn(&str) -> bool) {
        while !wanted(&String::from_utf8_lossy(&self.said)) {
            match self.errors.recv_timeout(PATIENCE) {
                Ok(more) => self.said.extend(more),
                Err(_) => panic!("jazzyk has said only {:?}", String::from_utf8_lossy(&self.said)),
            }
        }
    }

    /// From now on no file that it writes can grow past this size, as on a full disk.
    pub fn limit_files_to(&self, bytes: u64) {
        let limit = Rlimit { current: Some(bytes), maximum: Some(bytes) };
        prlimit(Some(Pid::from_child(&self.child)), Resource::Fsize, limit).unwrap();
    }

    fn all_errors(&mut self) -> String {
        self.said.extend(self.errors.iter().flatten());
        String::from_utf8_lossy(&self.said).into_owned()
    }

    pub fn folder(&self) -> &Path {
        self.folder.as_ref().unwrap().path()
    }

    #[track_caller]
    fn outcome(mut self, if_killed: Option<i32>) -> Outcome {
        while self.read().is_some() {}
        let status = self.child.wait().unwrap();
        let stderr = self.all_errors();
        let status =
            status.code().or(if_killed).unwrap_or_else(|| panic!("jazzyk died of {status}: {stderr}"));
        Outcome {
            status,
            stdout: std::mem::take(&mut self.seen),
            stderr,
            folder: self.folder.take().unwrap(),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[derive(Debug)]
pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
    folder: TempDir,
}

impl Outcome {
    /// Another call, in the same folder.
    pub fn then(self) -> Jazzyk {
        Jazzyk::in_folder(self.folder)
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    #[track_caller]
    pub fn has_status(self, status: i32) -> Outcome {
        assert_eq!(self.status, status, "standard error:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(self, stdout: &str) -> Outcome {
        assert_eq!(self.stdout, stdout, "standard error:\n{}", self.stderr);
        self
    }

    /// Standard error holds each of these.
    #[track_caller]
    pub fn says(self, parts: &[&str]) -> Outcome {
        for part in parts {
            assert!(self.stderr.contains(part), "standard error lacks {part:?}:\n{}", self.stderr);
        }
        self
    }
}
