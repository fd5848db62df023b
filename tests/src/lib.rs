//! Runs the real binary as a user would: in an empty folder, with files, arguments and signals.

mod case;
mod running;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

pub use case::{check_case, check_cases};
pub use running::{Outcome, Running};
pub use rustix::process::Signal;
use tempfile::TempDir;

/// The checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The folder with the binary and the libraries. `JAZZYK_BUILT` names one that is up to date.
pub fn built() -> &'static Path {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(|| {
        if let Some(folder) = std::env::var_os("JAZZYK_BUILT") {
            return root().join(folder);
        }
        // `cargo test` builds neither another package's binary nor any cdylib.
        let mut build = Command::new(env!("CARGO"));
        build.current_dir(root()).args(["build", "--quiet", "--workspace"]);
        build.args((!cfg!(debug_assertions)).then_some("--release"));
        assert!(build.status().unwrap().success(), "the build failed");
        std::env::current_exe().unwrap().ancestors().nth(2).unwrap().to_owned()
    })
}

/// A call of the binary, in a temporary folder of its own.
pub struct Jazzyk {
    folder: TempDir,
    command: Command,
    input: Option<Vec<u8>>,
}

impl Default for Jazzyk {
    fn default() -> Jazzyk {
        Jazzyk::in_folder(TempDir::new().unwrap())
    }
}

impl Jazzyk {
    fn in_folder(folder: TempDir) -> Jazzyk {
        let mut command = Command::new(built().join("jazzyk"));
        command.current_dir(&folder).env_remove("RUST_BACKTRACE").env_remove("JAZZYK_MODULE_PATH");
        Jazzyk { folder, command, input: Some(Vec::new()) }
    }

    /// `jazzyk agent.jz`
    pub fn agent(program: impl AsRef<[u8]>) -> Jazzyk {
        Jazzyk::default().file("agent.jz", program).arg("agent.jz")
    }

    /// `jazzyk SUBCOMMAND agent.jz`
    pub fn subcommand(name: &str, program: impl AsRef<[u8]>) -> Jazzyk {
        Jazzyk::default().file("agent.jz", program).arg(name).arg("agent.jz")
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn file(self, name: &str, content: impl AsRef<[u8]>) -> Jazzyk {
        let path = self.folder().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        self
    }

    /// Builds `tests/fixtures/NAME.c` as `libNAME.so` in the folder.
    pub fn build_library(&self, name: &str, flags: &[&str]) -> PathBuf {
        let library = self.folder().join(format!("lib{name}.so"));
        let mut cc = Command::new("cc");
        cc.args(["-std=c11", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-o"])
            .arg(&library)
            .args(flags);
        cc.arg("-I")
            .arg(root().join("jazzyk/sdk/include"))
            .arg(root().join(format!("tests/fixtures/{name}.c")));
        assert!(cc.status().unwrap().success());
        library
    }

    pub fn arg(mut self, argument: impl AsRef<std::ffi::OsStr>) -> Jazzyk {
        self.command.arg(argument);
        self
    }

    /// Arguments, split at white space.
    pub fn args(mut self, arguments: &str) -> Jazzyk {
        self.command.args(arguments.split_whitespace());
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<std::ffi::OsStr>) -> Jazzyk {
        self.command.env(name, value);
        self
    }

    pub fn current_dir(mut self, folder: &Path) -> Jazzyk {
        self.command.current_dir(folder);
        self
    }

    /// All of standard input, which is otherwise empty.
    pub fn input(mut self, input: impl AsRef<[u8]>) -> Jazzyk {
        self.input = Some(input.as_ref().to_vec());
        self
    }

    /// Leaves standard input open, for [`Running::type_in`].
    pub fn interactive(mut self) -> Jazzyk {
        self.input = None;
        self
    }

    pub fn spawn(self) -> Running {
        Running::start(self.command, self.input, self.folder)
    }

    pub fn run(self) -> Outcome {
        self.spawn().wait()
    }
}
