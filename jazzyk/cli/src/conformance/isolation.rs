//! Runs a check in a child process. The child writes a line before each call into the module, so that its
//! parent can time the call, and name it if the child dies.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use signal_hook::low_level::{exit, signal_name};

use super::{Stop, Verdict, fault, one_line, skip};
use crate::commands::{FAILED, REFUSED};

/// As much as a call has in a run.
const STACK: usize = (16 << 20) + (16 << 10) * super::rig::MAX_NESTING;
/// How often to look whether the child has died. Its own children may keep its pipes open.
const GLANCE: Duration = Duration::from_millis(100);
/// How long the pipes of a child that has ended get to close. It covers a reader on a busy machine.
const LAST_WORDS: Duration = Duration::from_secs(3);

/// The child's line to its parent.
pub struct Channel(File);

impl Channel {
    /// Takes standard output over, and leaves the module one that leads nowhere.
    fn open() -> io::Result<Channel> {
        let own = io::stdout().as_fd().try_clone_to_owned()?;
        rustix::stdio::dup2_stdout(File::options().write(true).open("/dev/null")?)?;
        // A module that hangs must not outlive an interrupted kit.
        #[cfg(target_os = "linux")]
        rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?;
        Ok(Channel(own.into()))
    }

    pub fn announce(&self, call: &str) {
        self.send("call", call);
    }

    fn send(&self, tag: &str, text: &str) {
        if (&self.0).write_all(format!("{tag} {}\n", one_line(text)).as_bytes()).is_err() {
            exit(FAILED);
        }
    }
}

/// The child's side. `check` gives `None` once it has complained that the module cannot be loaded.
pub fn serve(check: impl FnOnce(&Channel) -> Option<Verdict> + Send) -> ! {
    let Ok(channel) = Channel::open() else { exit(REFUSED) };
    match on_another_thread(|| check(&channel)) {
        Some(Ok(seen)) => channel.send("passed", &seen),
        Some(Err(Stop::Skipped(why))) => channel.send("skipped", &why),
        Some(Err(Stop::Failed { cause, fix })) => {
            channel.send("fix", &fix);
            channel.send("failed", &cause);
        }
        None => channel.send("refused", ""),
    }
    exit(0)
}

pub fn on_another_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(STACK).spawn_scoped(scope, work);
        thread.expect("a thread can start").join().unwrap_or_else(|_| exit(FAILED))
    })
}

/// The parent's side: this same command line, for one check. A refusal to load is a skip whose reason is the
/// child's complaint.
pub fn run(check: &str, patience: Duration) -> Verdict {
    let child = std::env::current_exe().and_then(|program| {
        let mut command = Command::new(program);
        command.args(std::env::args_os().skip(1)).args(["--isolated-check", check]);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()
    });
    let mut child = child.or_else(|error| fault(format!("cannot start a process: {error}"), "try again"))?;
    let lines = lines_of(child.stdout.take().expect("it is piped"));
    let errors = tail_of(child.stderr.take().expect("it is piped"));
    let errors = || errors.recv_timeout(LAST_WORDS).unwrap_or_default();

    let (mut call, mut fix, mut waited) = ("loading".to_owned(), String::new(), Duration::ZERO);
    let verdict = loop {
        let line = match lines.recv_timeout(GLANCE) {
            Ok(line) => line,
            Err(error) => {
                if error == RecvTimeoutError::Disconnected {
                    thread::sleep(GLANCE);
                }
                waited += GLANCE;
                let ending = child.try_wait().ok().flatten();
                // Its last lines may still be on their way.
                match (ending, ending.and_then(|_| lines.recv_timeout(LAST_WORDS).ok())) {
                    (_, Some(line)) => line,
                    (Some(status), None) => break death(status, &call, &errors()),
                    (None, None) if waited < patience => continue,
                    (None, None) => {
                        break fault(
                            format!(
                                "the module hung in {call}: no return after {} s",
                                patience.as_secs_f64()
                            ),
                            "end the loop or wait, or refuse at once what is too large; \
                             if it is only slow, raise --max-call-time",
                        );
                    }
                }
            }
        };
        waited = Duration::ZERO;
        match line.split_once(' ').unwrap_or_default() {
            ("call", text) => call = text.to_owned(),
            ("fix", text) => fix = text.to_owned(),
            ("passed", seen) => break Ok(seen.to_owned()),
            ("skipped", why) => break skip(why),
            ("failed", cause) => break fault(cause, &fix),
            ("refused", _) => break skip(errors()),
            _ => {}
        }
    };
    // Either fails only if the child is gone already.
    let _ = child.kill();
    let _ = child.wait();
    verdict
}

fn death(status: ExitStatus, call: &str, errors: &str) -> Verdict {
    let last_words = errors.lines().rfind(|line| !line.trim().is_empty());
    let last_words = last_words.map(|line| format!(", after writing `{line}`")).unwrap_or_default();
    match status.signal() {
        Some(signal) => fault(
            format!(
                "the module crashed ({}) in {call}{last_words}",
                signal_name(signal).unwrap_or("a signal")
            ),
            "check bounds, pointers and the depth of recursion there; `valgrind --trace-children=yes` shows the line",
        ),
        None => fault(
            format!("the module ended the process ({status}) in {call}{last_words}"),
            "report an error and return, in place of calling `exit`",
        ),
    }
}

fn lines_of(pipe: impl Read + Send + 'static) -> Receiver<String> {
    let (sender, receiver) = channel();
    thread::spawn(move || {
        BufReader::new(pipe).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
    });
    receiver
}

/// The last few kilobytes, once the pipe has closed.
fn tail_of(mut pipe: impl Read + Send + 'static) -> Receiver<String> {
    const KEPT: usize = 4096;
    let (sender, receiver) = channel();
    thread::spawn(move || {
        let (mut tail, mut block) = (Vec::new(), [0; KEPT]);
        while let Ok(count @ 1..) = pipe.read(&mut block) {
            tail.extend(&block[..count]);
            tail.drain(..tail.len().saturating_sub(KEPT));
        }
        sender.send(String::from_utf8_lossy(&tail).into_owned())
    });
    receiver
}
