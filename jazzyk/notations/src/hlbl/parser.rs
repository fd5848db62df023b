//! From a file to its [`Document`].

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use jazzyk_syntax::{Diagnostic, File, Place, quoted};

use super::MOST_ERRORS;
use super::lexer::Keyword;
use super::reader::{Parsed, Reader};
use super::tree::{Behavior, Document, Name, Resolution};

/// The file's own document, then that of each file that it includes, once. After errors they are not whole.
pub(super) fn parse_with_includes(
    file: &Arc<File>,
    nesting: usize,
    mut include: impl FnMut(&Name, &File) -> Option<Arc<File>>,
) -> (Vec<Document>, Vec<Diagnostic>) {
    let (mut files, mut documents, mut errors) = (vec![Arc::clone(file)], Vec::new(), Vec::new());
    // By text, since one file may have many paths.
    let mut seen = HashSet::from([file.text.clone()]);
    while let Some(file) = files.get(documents.len()).cloned() {
        let (document, mut more) = parse(&file, nesting);
        let included = document.includes.iter().filter_map(|name| include(name, &file));
        files.extend(included.filter(|file| seen.insert(file.text.clone())));
        documents.push(document);
        errors.append(&mut more);
    }
    (documents, errors)
}

fn parse(file: &Arc<File>, nesting: usize) -> (Document, Vec<Diagnostic>) {
    let (document, errors) = (Document::default(), Vec::new());
    let mut parser = Parser { reader: Reader::new(file, nesting), document, errors, last_end: None };
    while parser.goes_on() {
        let item = parser.item();
        parser.recover(item);
    }
    (parser.document, parser.errors)
}

struct Parser<'f> {
    reader: Reader<'f>,
    document: Document,
    errors: Vec<Diagnostic>,
    last_end: Option<Place>,
}

impl Parser<'_> {
    fn goes_on(&self) -> bool {
        !self.reader.is_at_the_end() && self.errors.len() <= MOST_ERRORS
    }

    fn recover(&mut self, outcome: Parsed<()>) {
        if let Err(error) = outcome {
            self.errors.push(*error);
            self.reader.skip_to_a_keyword();
        }
    }

    fn is_at_an_item(&self) -> bool {
        matches!(self.reader.keyword(), Some(Keyword::Behavior | Keyword::Resolution | Keyword::Include))
    }

    fn item(&mut self) -> Parsed<()> {
        let keyword = self.reader.keyword();
        if !self.is_at_an_item() {
            return Err(self.stray());
        }
        self.reader.take();
        if keyword == Some(Keyword::Include) {
            self.document.includes.push(self.reader.path()?);
            return Ok(());
        }
        let name = self.reader.name("a name").unwrap_or_else(|error| {
            self.recover(Err(error));
            Name { text: String::new(), place: Place::Nowhere }
        });
        if keyword == Some(Keyword::Behavior) {
            let (mut behavior, mut given) = (Behavior::named(name.clone()), HashMap::new());
            self.body(&name, |reader| field(reader, &mut behavior, &mut given));
            self.document.behaviors.push(behavior);
        } else {
            let mut resolution = Resolution { name: name.clone(), cases: Vec::new() };
            self.body(&name, |reader| case(reader, &mut resolution));
            self.document.resolutions.push(resolution);
        }
        Ok(())
    }

    /// One error for all that stands between two items.
    fn stray(&mut self) -> Box<Diagnostic> {
        let error = match (self.reader.keyword(), self.last_end.clone()) {
            (Some(_), Some(end)) => {
                let Name { text, place } = self.reader.peek();
                let message = format!("this {} is outside any behaviour or resolution", quoted(&text));
                Diagnostic::error(place, message).with_note(end, "the one before it ends here").into()
            }
            (_, end) => {
                let mut error = self.reader.unexpected("`behavior`, `resolution` or `include`");
                if end.is_some() && !self.reader.starts_line() {
                    error.help.get_or_insert_with(|| "remove it: `end` stands alone".to_owned());
                }
                error
            }
        };
        while !self.reader.is_at_the_end() && !self.is_at_an_item() {
            self.reader.take();
            self.reader.skip_to_a_keyword();
        }
        error
    }

    fn body(&mut self, name: &Name, mut part: impl FnMut(&mut Reader<'_>) -> Parsed<()>) {
        let errors = self.errors.len();
        while self.goes_on() && (!self.is_at_an_item() || self.reader.is_at_a_bare_resolution()) {
            if self.reader.keyword() == Some(Keyword::End) {
                self.last_end = Some(self.reader.take().place);
                return;
            }
            let outcome = part(&mut self.reader);
            self.recover(outcome);
        }
        if self.errors.len() == errors && !name.text.is_empty() {
            let error = Diagnostic::error(name.place.clone(), format!("{} has no `end`", quoted(&name.text)));
            self.errors.push(error.with_help("add `end` after its last line"));
        }
    }
}

/// Takes the next token, and refuses it.
fn refusal(reader: &mut Reader<'_>, wanted: &str, help: &str) -> Box<Diagnostic> {
    let mut error = reader.unexpected(wanted);
    error.help.get_or_insert_with(|| help.to_owned());
    reader.take();
    error
}

fn field(
    reader: &mut Reader<'_>,
    behavior: &mut Behavior,
    given: &mut HashMap<Keyword, Place>,
) -> Parsed<()> {
    if reader.keyword() == Some(Keyword::Resolution) {
        return Err(refusal(
            reader,
            "a field or `end`",
            "write `child_resolution` or `following_resolution`",
        ));
    }
    let Some(keyword) = reader.keyword().filter(|it| !matches!(it, Keyword::Cond | Keyword::Choice)) else {
        let help = "a behaviour has `startswhen`, `endswhen`, `children`, `child_resolution`, `following`, \
                    `following_resolution`, and one name each for `action`, `initialize` and `finalize`";
        return Err(refusal(reader, "a field or `end`", help));
    };
    let word = reader.take();
    if let Some(earlier) = given.insert(keyword, word.place.clone()) {
        let help = match keyword {
            Keyword::StartsWhen | Keyword::EndsWhen => "join the two with `||` or `&&`",
            Keyword::Children | Keyword::Following => "join the two lists",
            _ => "remove one",
        };
        let error = Diagnostic::error(word.place, format!("this behaviour has {} twice", quoted(&word.text)));
        return Err(error.with_note(earlier, "the first is here").with_help(help).into());
    }
    match keyword {
        Keyword::StartsWhen => behavior.starts_when = Some(reader.condition()?),
        Keyword::EndsWhen => behavior.ends_when = Some(reader.condition()?),
        Keyword::Children => behavior.children.names = reader.names()?,
        Keyword::Following => behavior.following.names = reader.names()?,
        Keyword::ChildResolution => behavior.children.resolution = Some(reader.name("a resolution")?),
        Keyword::FollowingResolution => behavior.following.resolution = Some(reader.name("a resolution")?),
        Keyword::Initialize => behavior.initialize = Some(reader.function("an action")?),
        Keyword::Finalize => behavior.finalize = Some(reader.function("an action")?),
        _ => behavior.action = Some(reader.function("an action")?),
    }
    Ok(())
}

fn case(reader: &mut Reader<'_>, resolution: &mut Resolution) -> Parsed<()> {
    const SHAPE: &str = "a resolution is made of pairs: `cond CONDITION` and `choice BEHAVIOR`; \
                         the last may have `cond true`";
    let cond = reader.peek().place;
    let condition = match reader.keyword() {
        Some(Keyword::Cond) => {
            reader.take();
            reader.condition()
        }
        _ => Err(refusal(reader, "`cond` or `end`", SHAPE)),
    };
    if condition.is_err() {
        reader.skip_to_a_keyword();
    }
    match reader.keyword() {
        Some(Keyword::Choice) => _ = reader.take(),
        None if !reader.is_at_the_end() => return Err(refusal(reader, "`choice`", SHAPE)),
        _ => {
            return condition
                .and(Err(Diagnostic::error(cond, "this `cond` has no `choice`").with_help(SHAPE).into()));
        }
    }
    let choice = reader.name("the name of a behaviour");
    resolution.cases.push((condition?, choice?));
    Ok(())
}
