//! A world that runs as a child process.

use std::io::{self, PipeReader, PipeWriter};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{self, Command, ExitStatus, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};

const SHELL: &str = "/bin/sh";

/// Ends its process group once its input closes, which happens however the agent dies.
const KEEPER: &str = "trap '' HUP TERM; read -r _; kill -TERM 0; kill -CONT 0; sleep 1; kill -KILL 0";

/// It has a process group of its own, out of reach of the terminal's Ctrl-C. Dropping it kills the group.
pub struct Child {
    world: process::Child,
    /// Leads the group. Until it is reaped, the group's number cannot pass to strangers.
    keeper: process::Child,
}

impl Child {
    pub fn start(
        command: &str,
        directory: &Path,
        input: PipeReader,
        output: PipeWriter,
    ) -> io::Result<Child> {
        let mut keeper = Command::new(SHELL)
            .args(["-c", KEEPER])
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        let mut world = Command::new(SHELL);
        // The commonest command must survive a space in the executable's path.
        let quoted = command.trim_start().strip_prefix("$JAZZYK ").map(|rest| format!("\"$JAZZYK\" {rest}"));
        world.args(["-c", quoted.as_deref().unwrap_or(command)]).stdin(input).stdout(output);
        world.process_group(Pid::from_child(&keeper).as_raw_nonzero().get());
        world.current_dir(Path::new(".").join(directory));
        world.envs(std::env::current_exe().map(|path| ("JAZZYK", path)));
        match world.spawn() {
            Ok(world) => Ok(Child { world, keeper }),
            Err(error) => {
                let _ = keeper.kill().and_then(|()| keeper.wait());
                Err(error)
            }
        }
    }

    /// `None` while it runs.
    pub fn status(&mut self) -> Option<ExitStatus> {
        self.world.try_wait().ok().flatten()
    }

    /// Reaches the processes that the command has started too.
    pub fn signal(&self, signal: Signal) {
        let _ = kill_process_group(Pid::from_child(&self.keeper), signal);
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
        for process in [&mut self.world, &mut self.keeper] {
            // It may have left the group.
            let _ = process.kill().and_then(|()| process.wait());
        }
    }
}
