//! The expander as a notation's front end sees it.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use super::call::{Argument, Invocation};
use super::input::{Home, Input};
use super::output::Output;
use super::table::Meaning;
use super::{Expander, Stop};
use crate::diagnostic::quoted;
use crate::origin::{FileId, Kind, Origin};
use crate::parse::shape::{self, Shape};
use crate::text::Text;
use crate::{Diagnostic, File, Limits, Place, closest};

/// Makes a file of the bytes that were read from a path, as [`File::decode`] does.
pub type Decode = fn(PathBuf, &[u8]) -> Result<File, Diagnostic>;

/// Another way to write a program.
#[derive(Clone, Copy)]
pub struct Notation {
    pub decode: Decode,
    pub translate: fn(&Arc<File>, &mut Translator<'_, '_>),
}

/// What the library defines a name as.
#[derive(Clone, Debug)]
pub struct LibraryMacro {
    pub name: String,
    /// As written, with its `$1`.
    pub body: String,
    /// The `define`.
    pub place: Place,
    /// The `//` lines right above the `define`, each trimmed and without its slashes.
    pub comments: Vec<(String, Place)>,
}

/// A macro that is one call. Only its module can tell whether that is a query or an update.
#[derive(Clone, Debug)]
pub struct LoneCall {
    pub operator: String,
    pub module: String,
    pub is_condition: bool,
    /// What to report if it is of the other sort.
    pub misuse: Diagnostic,
}

/// Takes Jazzyk text in pieces, each of which stands for a place in the user's own file.
pub struct Translator<'m, 'e> {
    m4: &'m mut Expander<'e>,
    /// What the next piece stands for.
    origin: Origin,
    has_stopped: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Condition,
    Truth,
    Action,
}

impl Expander<'_> {
    pub(super) fn translate(&mut self, file: FileId, notation: Notation) -> Result<(), Stop> {
        let (origin, file) = (Origin::start_of(file).with_kind(Kind::Translated(1)), self.files.shared(file));
        (self.is_translating, self.translated.is_present) = (true, true);
        let mut translator = Translator { m4: self, origin, has_stopped: false };
        (notation.translate)(&file, &mut translator);
        let has_stopped = translator.has_stopped;
        self.is_translating = false;
        if has_stopped { Err(Stop) } else { Ok(()) }
    }

    /// What the input that `start` pushes expands to. The expansion under way is set aside meanwhile.
    fn capture(&mut self, start: impl FnOnce(&mut Self) -> Result<(), Stop>) -> Result<Text, Stop> {
        use std::mem::{replace, take};
        let (input, context) = (replace(&mut self.input, Input::new()), take(&mut self.context));
        let (output, wrapped, errors) =
            (take(&mut self.output), take(&mut self.wrapped), self.report.errors());
        self.guard.note_change();
        let outcome = start(self).and_then(|()| self.scan_to_the_end());
        self.guard.note_change();
        self.collecting.clear();
        self.output.undivert_all_at_the_end();
        (self.input, self.context, self.wrapped) = (input, context, wrapped);
        let text = replace(&mut self.output, output).into_text();
        // A stop with no error is `m4exit(0)`, which ends only this text.
        outcome.or_else(|stop| if self.report.errors() > errors { Err(stop) } else { Ok(()) }).map(|()| text)
    }
}

impl Translator<'_, '_> {
    pub fn limits(&self) -> Limits {
        self.m4.limits
    }

    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.m4.report.add(diagnostic);
    }

    /// Whether there has been an error, after which no text is run.
    pub fn has_failed(&self) -> bool {
        self.m4.report.errors() > 0
    }

    /// Whether a limit was passed, or there are more errors than are shown. All further work is in vain.
    pub fn has_stopped(&self) -> bool {
        self.has_stopped || self.m4.report.has_too_many_errors()
    }

    /// Another file of the user's, named at `place` and found as `include` finds it. The same path gives the
    /// same `Arc`. `None` after an error.
    pub fn read(&mut self, name: &str, place: &Place, decode: Decode) -> Option<Arc<File>> {
        let id = self.find(name, place, decode)?;
        Some(self.m4.files.shared(id))
    }

    /// Reads the library that the user gave, and says whether there is one. Its declarations and
    /// notifications join the text.
    pub fn load_library(&mut self) -> bool {
        let Some(found) = self.m4.environment.library() else { return false };
        match self.add(found, &Place::Nowhere, File::decode) {
            Some(file) => self.load(file),
            None => self.has_stopped = true,
        }
        true
    }

    /// Reads a library that is named at `place` and found as `include` finds it, such as a standard one.
    pub fn load_library_named(&mut self, name: &str, place: &Place) {
        match self.find(name, place, File::decode) {
            Some(file) => self.load(file),
            None => self.has_stopped = true,
        }
    }

    /// The names of all macros but the built-in ones, sorted.
    pub fn macro_names(&self) -> Vec<Arc<str>> {
        self.m4.table.user_macros()
    }

    pub fn has_macro(&self, name: &str) -> bool {
        self.m4.table.user_macro(name).is_some()
    }

    pub fn find_macro(&self, name: &str) -> Option<LibraryMacro> {
        let found = self.m4.table.user_macro(name)?;
        let place = self.m4.files.place(&found.site);
        let body = String::from_utf8_lossy(found.body.bytes()).into_owned();
        Some(LibraryMacro { name: name.to_owned(), body, comments: comments_above(&place), place })
    }

    /// What follows stands for this place, which is in a file that the translator gave.
    pub fn at(&mut self, place: &Place) -> &mut Self {
        if let Place::File(file, range) = place
            && let Some(id) = self.m4.files.id_of(file)
        {
            let mut lengths = (0..=range.len().try_into().unwrap_or(u8::MAX)).rev();
            let is_whole = |&length: &u8| file.text.is_char_boundary(range.start + usize::from(length));
            let length = lengths.find(is_whole).unwrap_or(0);
            self.origin = Origin::start_of(id).advanced(range.start).with_kind(Kind::Translated(length));
        }
        self
    }

    /// Adds Jazzyk as it is: no macro in it is expanded.
    pub fn write(&mut self, text: &str) -> &mut Self {
        self.append(&Text::new(text.as_bytes(), &self.origin), 0..text.len());
        self
    }

    /// Adds any text as a comment, and a line end.
    pub fn comment(&mut self, text: &str) -> &mut Self {
        self.write(&format!("// {}\n", text.replace(char::is_control, " ")))
    }

    /// Adds what the library's macro gives, as one atom of a query. Nothing in an argument is taken for a
    /// macro, a quote or a comma, however often the macro passes it on.
    pub fn condition(&mut self, name: &str, arguments: &[&str]) -> &mut Self {
        self.call(name, arguments, Sort::Condition);
        self
    }

    /// As [`Translator::condition`], but it binds no variable, so two macros that use `X` do not join on it.
    pub fn truth(&mut self, name: &str, arguments: &[&str]) -> &mut Self {
        self.call(name, arguments, Sort::Truth);
        self
    }

    /// As [`Translator::condition`], for one simple mst.
    pub fn action(&mut self, name: &str, arguments: &[&str]) -> &mut Self {
        self.call(name, arguments, Sort::Action);
        self
    }

    /// Drops all text so far, for a front end that writes something other than Jazzyk.
    pub fn clear(&mut self) {
        self.m4.output = Output::default();
    }

    fn call(&mut self, name: &str, arguments: &[&str], sort: Sort) {
        let is_condition = sort != Sort::Action;
        let Some(expansion) = self.expansion(name, arguments, is_condition) else { return };
        let text = String::from_utf8_lossy(expansion.bytes());
        let (shape, range) = shape::of_macro(&text, is_condition);
        let (open, close) = match (shape, is_condition) {
            (Shape::Call { operator, module }, _) => {
                if self.m4.translated.called.insert((name.to_owned(), is_condition)) {
                    let misuse = self.misuse(name, is_condition);
                    self.m4.translated.lone_calls.push(LoneCall { operator, module, is_condition, misuse });
                }
                ("", "")
            }
            (Shape::Query, false) | (Shape::Mst, true) => {
                let misuse = self.misuse(name, is_condition);
                return self.report_once(misuse);
            }
            (Shape::Empty, true) => {
                let error =
                    Diagnostic::error(self.place(), format!("the condition {} is empty", quoted(name)));
                let error =
                    self.with_definition(error, name).with_help("define it as a query, such as `true`");
                return self.report_once(error);
            }
            (Shape::Block, false) => ("", ""),
            (_, true) => ("(", ")"),
            (_, false) => ("{ ", " }"),
        };
        let mut words = text[range.clone()].split(|it: char| !it.is_alphanumeric() && it != '_');
        if sort == Sort::Truth && words.any(|word| word.starts_with(char::is_uppercase)) {
            self.write("not not ");
        }
        self.write(open).append(&expansion, range);
        self.write(close);
    }

    fn expansion(&mut self, name: &str, arguments: &[&str], is_condition: bool) -> Option<Text> {
        if self.has_stopped() {
            return None;
        }
        let definition =
            self.m4.table.get(name.as_bytes()).filter(|it| matches!(it.meaning, Meaning::Macro(_)));
        let Some(definition) = definition.cloned() else {
            let error = self.unknown(name, &self.place(), if is_condition { "condition" } else { "action" });
            self.report_once(error);
            return None;
        };
        self.m4.calls += 1;
        let argument =
            |text: &&str| Argument { text: Text::new(text.as_bytes(), &self.origin), builtin: None };
        let invocation = Invocation {
            id: self.m4.calls,
            name: name.as_bytes().to_vec(),
            site: self.origin.clone(),
            home: Home { file: self.origin.file, offset: self.origin.offset },
            depth: 0,
            arguments: arguments.iter().map(argument).collect(),
        };
        let expansion = self.m4.capture(|m4| m4.invoke(definition, invocation)).ok();
        self.has_stopped |= expansion.is_none();
        expansion
    }

    /// The error for a name that the library lacks. `sort` is "condition", say.
    pub fn unknown(&self, name: &str, place: &Place, sort: &str) -> Diagnostic {
        let names = self.macro_names();
        let help = match closest(name, names.iter().map(|name| &**name)) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None if names.is_empty() => "give the file that defines it with --library FILE.jz".to_owned(),
            None => format!("add it to the library: define(`{name}', `…')"),
        };
        Diagnostic::error(place.clone(), format!("the library has no {sort} {}", quoted(name)))
            .with_help(help)
    }

    fn misuse(&self, name: &str, is_condition: bool) -> Diagnostic {
        let (found, wanted, form) = match is_condition {
            true => ("an action", "a condition", "a query"),
            false => ("a condition", "an action", "an update, a rule or a block"),
        };
        let message = format!("{} is {found}, but {wanted} is needed here", quoted(name));
        let error = Diagnostic::error(self.place(), message);
        self.with_definition(error, name).with_help(format!("{wanted} is a macro for {form}"))
    }

    fn with_definition(&self, error: Diagnostic, name: &str) -> Diagnostic {
        let place = self.find_macro(name).map_or(Place::Nowhere, |found| found.place);
        error.with_note(place, "it is defined here")
    }

    fn place(&self) -> Place {
        self.m4.files.place(&self.origin)
    }

    /// One place may be translated several times.
    fn report_once(&mut self, error: Diagnostic) {
        if self.m4.reported.insert((self.origin.file, self.origin.offset, error.message.clone())) {
            self.report(error);
        }
    }

    fn append(&mut self, text: &Text, range: Range<usize>) {
        self.has_stopped = self.has_stopped || self.m4.make_room(range.len(), &self.origin).is_err();
        if let Some(output) = self.m4.output.current().filter(|_| !self.has_stopped) {
            output.append_range(text, range.start.min(text.len())..range.end.min(text.len()));
        }
    }

    fn find(&mut self, name: &str, place: &Place, decode: Decode) -> Option<FileId> {
        let from = match place {
            Place::File(file, _) => file.path.clone(),
            _ => self.m4.files.get(self.origin.file).path.clone(),
        };
        let found = self.m4.environment.include(name, &from);
        self.add(found, place, decode)
    }

    fn add(
        &mut self,
        found: Result<(PathBuf, Vec<u8>), String>,
        place: &Place,
        decode: Decode,
    ) -> Option<FileId> {
        let refusal = |cause| Diagnostic::error(place.clone(), cause);
        let file = found.map_err(refusal).and_then(|(path, bytes)| decode(path, &bytes));
        let id = file.and_then(|file| self.m4.keep(file).map_err(refusal));
        id.map_err(|error| self.report(error)).ok()
    }

    /// Keeps only the headers of its text, since the rest is the space between its definitions.
    fn load(&mut self, file: FileId) {
        let Ok(expansion) = self.m4.capture(|m4| m4.open(file)) else { return self.has_stopped = true };
        let text = String::from_utf8_lossy(expansion.bytes());
        match shape::of_library(&text) {
            Ok(headers) => {
                for header in headers {
                    self.append(&expansion, header);
                    self.write("\n");
                }
            }
            Err((offset, error)) => {
                self.m4.report_at(&expansion.map().origin(offset).unwrap_or_default(), error);
                self.has_stopped = true;
            }
        }
    }
}

fn comments_above(place: &Place) -> Vec<(String, Place)> {
    let Place::File(file, range) = place else { return Vec::new() };
    let mut end = file.text.get(..range.start).and_then(|before| before.rfind('\n')).unwrap_or(0);
    let mut comments = Vec::new();
    for line in file.text[..end].rsplit('\n') {
        let Some(comment) = line.trim_start().strip_prefix("//") else { break };
        let rest = comment.trim_start_matches('/').trim_start();
        let (start, text) = (end - rest.len(), rest.trim_end());
        comments.push((text.to_owned(), Place::File(Arc::clone(file), start..start + text.len())));
        end = end.saturating_sub(line.len() + 1);
    }
    comments.reverse();
    comments
}
