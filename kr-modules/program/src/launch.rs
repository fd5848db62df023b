//! How a module's process is started.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use jazzyk_sdk::{Error, Origin, SettingValue};

use crate::child::shell;

/// An interpreter that the user has installed.
pub struct Interpreter {
    name: &'static str,
    extension: &'static str,
    /// The variable that names a folder whose `bin` comes before PATH.
    environment: Option<&'static str>,
    flags: &'static [&'static str],
    /// Variables, unless the user has set them.
    defaults: &'static [(&'static str, &'static str)],
}

/// Unbuffered, also in C. The fixed hash keeps the order of a set the same from run to run.
pub const PYTHON: Interpreter = Interpreter {
    name: "python3",
    extension: "py",
    environment: Some("VIRTUAL_ENV"),
    flags: &["-u"],
    defaults: &[("PYTHONHASHSEED", "0"), ("PYTHONIOENCODING", "utf-8")],
};

pub const RUBY: Interpreter =
    Interpreter { name: "ruby", extension: "rb", environment: None, flags: &["-EUTF-8"], defaults: &[] };

#[derive(Clone)]
pub struct Launch {
    program: OsString,
    arguments: Vec<OsString>,
    defaults: &'static [(&'static str, &'static str)],
    /// What to do if it cannot be started.
    fix: String,
    origin: Origin,
    /// Sent before the first call. It makes standard input a socket that carries the replies too, which
    /// leaves standard output to the script.
    pub(crate) driver: Option<String>,
}

impl Interpreter {
    fn launch(&self) -> Launch {
        let environment = self.environment.and_then(|name| Some((name, std::env::var_os(name)?)));
        let (program, fix) = match environment.filter(|(_, folder)| !folder.is_empty()) {
            Some((name, folder)) => {
                (Path::new(&folder).join("bin").join(self.name), format!("mend or unset {name}"))
            }
            None => (self.name.into(), format!("install `{}`, so that PATH has it", self.name)),
        };
        let arguments = self.flags.iter().map(Into::into).collect();
        Launch { arguments, defaults: self.defaults, fix, ..Launch::plain(program) }
    }

    /// Starts the interpreter that `setting` names, or else the usual one, with `arguments`. Those make it
    /// read one line, a JSON array of `sources`, and run them.
    pub fn driving(&self, setting: SettingValue<'_>, arguments: [&str; 2], sources: &[[&str; 2]]) -> Launch {
        let mut launch = self.launch();
        launch.arguments.extend(arguments.map(Into::into));
        launch.driver = Some(format!("{}\n", serde_json::json!(sources)));
        launch.origin = setting.origin;
        launch.fix.push_str(", or name another with the setting `interpreter`");
        if let Some(name) = setting.string() {
            launch.program =
                if name.contains('/') { setting.directory.join(name).into() } else { name.into() };
            launch.fix = "give the path of one executable file, or a name that PATH has".to_owned();
        }
        launch
    }
}

impl Launch {
    fn plain(program: impl Into<OsString>) -> Launch {
        Launch {
            program: program.into(),
            arguments: Vec::new(),
            defaults: &[],
            fix: String::new(),
            origin: Origin::HERE,
            driver: None,
        }
    }

    /// A command for the shell.
    pub fn shell(command: &str) -> Launch {
        let shell = shell(command);
        Launch { arguments: shell.get_args().map(Into::into).collect(), ..Launch::plain(shell.get_program()) }
    }

    /// `None` unless the file starts with `#!` or ends in `.py` or `.rb`.
    pub fn script(path: &Path) -> Option<Launch> {
        let mut file = File::open(path).ok()?;
        let mut start = [0; 2];
        let names_interpreter = file.read_exact(&mut start).is_ok() && start == *b"#!";
        let is_executable = file.metadata().ok()?.permissions().mode() & 0o111 != 0;
        let interpreter =
            [PYTHON, RUBY].into_iter().find(|it| path.extension() == Some(it.extension.as_ref()));
        // Neither PATH nor the interpreter's flags may claim the name.
        let path = PathBuf::from(".").join(path);
        match interpreter {
            Some(interpreter) if !(names_interpreter && is_executable) => {
                let mut launch = interpreter.launch();
                launch.arguments.push(path.into());
                Some(launch)
            }
            _ => names_interpreter.then(|| Launch {
                fix: "make it executable, and see that the interpreter on its first line exists".to_owned(),
                ..Launch::plain(path)
            }),
        }
    }

    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments);
        command.envs(self.defaults.iter().copied().filter(|(name, _)| std::env::var_os(name).is_none()));
        command
    }

    pub(crate) fn failure(&self, module: &str, error: &io::Error) -> Error {
        let cause = format!("the module `{module}` cannot start `{}`: {error}", self.program.display());
        let error = Error::new(cause).within(self.origin);
        if self.fix.is_empty() { error } else { error.with_fix(&self.fix) }
    }
}
