//! A child process that is never orphaned.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{self, Command, ExitStatus, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};

const SHELL: &str = "/bin/sh";

/// Ends its process group once its input closes, which happens however the agent dies.
const KEEPER: &str = "trap '' HUP INT TERM; read -r _; kill -TERM 0; kill -CONT 0; sleep 1; kill -KILL 0";

/// It has a process group of its own, out of reach of the terminal's Ctrl-C. Dropping it kills the group.
pub struct Child {
    process: process::Child,
    /// Leads the group. Until it is reaped, the group's number cannot pass to strangers.
    keeper: process::Child,
}

/// Runs `command` in the shell.
pub fn shell(command: &str) -> Command {
    // The commonest command must survive a space in the executable's path.
    let quoted = command.trim_start().strip_prefix("$JAZZYK ").map(|rest| format!("\"$JAZZYK\" {rest}"));
    let mut shell = Command::new(SHELL);
    shell.args(["-c", quoted.as_deref().unwrap_or(command)]);
    shell
}

impl Child {
    /// Takes the command, so that the child alone holds its ends of any pipes.
    pub fn start(mut command: Command) -> io::Result<Child> {
        let mut keeper = Command::new(SHELL)
            .args(["-c", KEEPER])
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        command.process_group(Pid::from_child(&keeper).as_raw_nonzero().get());
        command.envs(std::env::current_exe().map(|path| ("JAZZYK", path)));
        match command.spawn() {
            Ok(process) => Ok(Child { process, keeper }),
            Err(error) => {
                let _ = keeper.kill().and_then(|()| keeper.wait());
                Err(error)
            }
        }
    }

    /// `None` while it runs.
    pub fn status(&mut self) -> Option<ExitStatus> {
        self.process.try_wait().ok().flatten()
    }

    /// Reaches the processes that the command has started too.
    pub fn signal(&self, signal: Signal) {
        let _ = kill_process_group(Pid::from_child(&self.keeper), signal);
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
        for process in [&mut self.process, &mut self.keeper] {
            // It may have left the group.
            let _ = process.kill().and_then(|()| process.wait());
        }
    }
}
