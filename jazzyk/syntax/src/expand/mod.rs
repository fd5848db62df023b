//! The M4 expander. It keeps its own stacks, so no input can overflow the machine's.

mod builtins;
mod call;
mod delimiters;
mod guard;
mod input;
mod lookahead;
mod output;
mod scan;
mod standalone;
mod table;
mod trace;
mod translator;

use std::path::{Path, PathBuf};
use std::time::Duration;

use foldhash::{HashMap, HashSet};

use self::builtins::Patterns;
use self::delimiters::Delimiters;
use self::guard::Guard;
use self::input::Input;
use self::output::Output;
use self::scan::{Collecting, Context};
use self::table::{Definition, Table};
use self::trace::Tracing;
pub use self::translator::{Decode, LibraryMacro, LoneCall, Notation, Translator};
use crate::diagnostic::Report;
use crate::origin::{FileId, Origin};
use crate::source::{Files, Translated};
use crate::text::Text;
use crate::{Diagnostic, File, Limits, Place, Source, Span};

/// What the expander needs from the world.
pub trait Environment {
    /// The file that `include(name)` means when written in `from`; `Err` is the cause, ready to show.
    fn include(&mut self, name: &str, from: &Path) -> Result<(PathBuf, Vec<u8>), String>;
    /// Runs a command for `syscmd` or `esyscmd`: its standard output and status. `Err` is the cause.
    fn shell(&mut self, command: &str, from: &Path) -> Result<(String, i32), String>;
    /// Output of `errprint`, `dumpdef` and tracing, with its own line ends.
    fn message(&mut self, text: &str);
    /// Time since expansion began.
    fn elapsed(&self) -> Duration;
    /// The notation that a file is in, unless that is Jazzyk. It is translated, whether run or included.
    fn notation(&self, _path: &Path) -> Option<Notation> {
        None
    }
    /// The library that the user gave for notations. `Err` is the cause, ready to show.
    fn library(&mut self) -> Option<Result<(PathBuf, Vec<u8>), String>> {
        None
    }
}

/// Expands the macros in `file`, with `definitions` (name and body) made first.
///
/// After an error the source holds the text made so far, and [`parse`](crate::parse) ignores it.
pub fn expand(
    file: File,
    definitions: &[(String, String)],
    limits: Limits,
    environment: &mut dyn Environment,
) -> (Source, Vec<Diagnostic>) {
    expand_with_appendices(file, Vec::new(), definitions, limits, environment)
}

/// As [`expand`], and then each appendix, which can use the program's macros but is no part of it.
pub fn expand_with_appendices(
    file: File,
    appendices: Vec<File>,
    definitions: &[(String, String)],
    limits: Limits,
    environment: &mut dyn Environment,
) -> (Source, Vec<Diagnostic>) {
    let mut expander = Expander {
        environment,
        limits,
        files: Files::default(),
        included: HashMap::default(),
        report: Report::default(),
        reported: HashSet::default(),
        table: Table::with_builtins(),
        delimiters: Delimiters::default(),
        input: Input::new(),
        context: Context::default(),
        collecting: Vec::new(),
        wrapped: Vec::new(),
        held_bytes: 0,
        output: Output::default(),
        calls: 0,
        guard: Guard::default(),
        tracing: Tracing::default(),
        patterns: Patterns::default(),
        shell_status: 0,
        is_translating: false,
        translated: Translated::default(),
    };
    if expander.run(file, definitions).is_ok() {
        expander.output.undivert_all_at_the_end();
    }
    let mut spans = Vec::new();
    for appendix in appendices {
        let start = expander.output.bytes();
        if expander.report.errors() == 0 && expander.append(appendix).is_ok() {
            expander.output.undivert_all_at_the_end();
        }
        spans.push(Span::new(start, expander.output.bytes()));
    }
    expander.finish(spans)
}

/// Expansion cannot go on. The reason is in the report, unless it is `m4exit(0)`.
struct Stop;

struct Expander<'a> {
    environment: &'a mut dyn Environment,
    limits: Limits,
    files: Files,
    /// So that a file included many times is kept once.
    included: HashMap<PathBuf, FileId>,
    report: Report,
    reported: HashSet<(FileId, u32, String)>,
    table: Table,
    delimiters: Delimiters,
    input: Input,
    /// Of the text that goes to the output. Each call that is collecting arguments has its own.
    context: Context,
    /// The calls whose closing parenthesis is still to come, innermost last.
    collecting: Vec<Collecting>,
    /// What `m4wrap` has saved for the end, and where.
    wrapped: Vec<(Text, input::Home)>,
    /// The bytes in `collecting` and `wrapped`.
    held_bytes: usize,
    output: Output,
    calls: u64,
    guard: Guard,
    tracing: Tracing,
    patterns: Patterns,
    shell_status: i32,
    is_translating: bool,
    translated: Translated,
}

impl Expander<'_> {
    const PROGRAM: FileId = 0;
    const COMMAND_LINE: FileId = 1;

    fn run(&mut self, file: File, definitions: &[(String, String)]) -> Result<(), Stop> {
        let notation = self.environment.notation(&file.path);
        self.files.add(file);
        self.predefine(definitions);
        match notation {
            Some(notation) => self.translate(Self::PROGRAM, notation),
            None => self.read_through(Self::PROGRAM),
        }
    }

    /// Adds a file that was asked for by name. `Err` is the cause.
    fn keep(&mut self, file: File) -> Result<FileId, String> {
        let known = self.included.get(&file.path).copied();
        if let Some(known) = known.filter(|&known| self.files.get(known).text == file.text) {
            return Ok(known);
        }
        let path = file.path.clone();
        let too_many = || format!("the program includes more than {} different files", FileId::MAX - 1);
        let id = self.files.add(file).ok_or_else(too_many)?;
        self.included.insert(path, id);
        Ok(id)
    }

    fn append(&mut self, file: File) -> Result<(), Stop> {
        let Some(id) = self.files.add(file) else {
            return Err(self.stop(&Origin::default(), "there are too many files", "include fewer"));
        };
        // The program may have ended with `m4exit`, leaving text unread.
        (self.input, self.context) = (Input::new(), Context::default());
        self.collecting.clear();
        // Marks in the new input repeat those of the old.
        self.guard.note_change();
        self.read_through(id)
    }

    fn read_through(&mut self, file: FileId) -> Result<(), Stop> {
        self.open(file)?;
        self.scan_to_the_end()
    }

    fn open(&mut self, file: FileId) -> Result<(), Stop> {
        let start = Origin::start_of(file);
        self.make_room(self.files.get(file).text.len(), &start)?;
        let text = Text::new(self.files.get(file).text.as_bytes(), &start);
        self.input.push_file(text, file, 0);
        Ok(())
    }

    fn scan_to_the_end(&mut self) -> Result<(), Stop> {
        loop {
            self.scan()?;
            if self.wrapped.is_empty() {
                return Ok(());
            }
            for (text, home) in std::mem::take(&mut self.wrapped) {
                self.input.push(text, home, 0);
            }
            self.held_bytes = 0;
        }
    }

    /// The definitions are shown as a file of their own, so that errors can point into them.
    fn predefine(&mut self, definitions: &[(String, String)]) {
        let mut text = String::new();
        for (name, body) in definitions {
            text += &format!("-D {name}=");
            let origin = Origin::start_of(Self::COMMAND_LINE).advanced(text.len());
            let definition =
                Definition::of_text(name.as_bytes(), Text::new(body.as_bytes(), &origin), origin.clone());
            self.table.define(name.as_bytes(), definition);
            text += body;
            text.push('\n');
        }
        self.files.add(File { path: "<command line>".into(), text });
    }

    fn finish(mut self, mut appendices: Vec<Span>) -> (Source, Vec<Diagnostic>) {
        let (bytes, map) = self.output.into_text().into_parts();
        let text = String::from_utf8(bytes).unwrap_or_else(|error| {
            let at = error.utf8_error().valid_up_to();
            if self.report.errors() == 0 {
                let help = "`substr`, `translit`, `patsubst` and `format` count bytes, not characters";
                let error = Diagnostic::error(Span::new(at, at + 1), "a macro cut a character in two");
                self.report.add(error.with_help(help));
            }
            // One byte for each, to keep the map true.
            let chunks = error.as_bytes().utf8_chunks();
            chunks.map(|chunk| chunk.valid().to_owned() + &"?".repeat(chunk.invalid().len())).collect()
        });
        let failed = self.report.errors() > 0;
        // Text that a stop left in a diversion was counted, but is not there.
        for span in &mut appendices {
            *span = Span::new(span.range().start.min(text.len()), span.range().end.min(text.len()));
        }
        let (files, macros, translated) = (self.files, self.table.user_macros(), self.translated);
        (Source { text, appendices, map, files, macros, failed, translated }, self.report.finish())
    }

    /// Reports a problem at `origin`, with the calls that led there, unless it is there already.
    fn report_at(&mut self, origin: &Origin, mut diagnostic: Diagnostic) {
        let is_unread = !diagnostic.is_error() && self.report.has_too_many_warnings();
        if !is_unread && self.reported.insert((origin.file, origin.offset, diagnostic.message.clone())) {
            diagnostic.place = self.files.place(origin);
            diagnostic.notes.extend(self.files.chain(origin));
            self.report.add(diagnostic);
        }
    }

    fn warn(&mut self, origin: &Origin, message: impl Into<String>) {
        self.report_at(origin, Diagnostic::warning(Place::Nowhere, message));
    }

    /// An error after which the rest can still be expanded, for the errors in it.
    fn fail(&mut self, origin: &Origin, message: impl Into<String>) -> Result<(), Stop> {
        self.report_at(origin, Diagnostic::error(Place::Nowhere, message));
        if self.report.has_too_many_errors() { Err(Stop) } else { Ok(()) }
    }

    fn stop(&mut self, origin: &Origin, message: impl Into<String>, help: impl Into<String>) -> Stop {
        self.report_at(origin, Diagnostic::error(Place::Nowhere, message).with_help(help));
        Stop
    }
}

/// Bytes of the user's text, between backticks, for a message.
fn shown(bytes: &[u8]) -> String {
    crate::diagnostic::quoted(&String::from_utf8_lossy(&bytes[..bytes.len().min(400)]))
}

fn starts_word(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'_'
}

fn continues_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// As C has it, which counts the vertical tab.
fn is_space(byte: u8) -> bool {
    byte.is_ascii_whitespace() || byte == 0x0B
}
