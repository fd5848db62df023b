//! Reads TOML by hand, so that each mistake gets its place and all are shown at once.

use std::cell::RefCell;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jazzyk_syntax::{Diagnostic, File, Place, closest};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

pub(crate) struct Document {
    pub file: Arc<File>,
    diagnostics: RefCell<Vec<Diagnostic>>,
}

/// A value. Where a method gives `None`, it has reported why.
#[derive(Clone)]
pub(crate) struct Item<'a> {
    pub document: &'a Document,
    pub key: &'a str,
    key_range: Range<usize>,
    value: &'a Spanned<DeValue<'a>>,
}

pub(crate) struct Table<'a> {
    pub document: &'a Document,
    /// Of its heading or its braces.
    range: Range<usize>,
    entries: &'a DeTable<'a>,
}

/// What `understand` makes of the file's top table, unless there is an error.
pub(crate) fn read<T>(
    path: &Path,
    bytes: &[u8],
    understand: impl FnOnce(&Table<'_>) -> T,
) -> (Option<T>, Vec<Diagnostic>) {
    let file = match File::decode(path.to_owned(), bytes) {
        Ok(file) => Arc::new(file),
        Err(error) => return (None, vec![error]),
    };
    let document = Document { file, diagnostics: RefCell::default() };
    let understood = match DeTable::parse(&document.file.text) {
        Ok(top) => Some(understand(&Table { document: &document, range: 0..0, entries: top.get_ref() })),
        Err(error) => {
            let range = error.span().unwrap_or(0..0);
            let help = slip_at(&document.file.text, range.start, error.message()).map(str::to_owned);
            document.report(Diagnostic { help, ..Diagnostic::error(document.place(range), error.message()) });
            None
        }
    };
    let mut diagnostics = document.diagnostics.take();
    diagnostics.sort_by_key(|it| if let Place::File(_, range) = &it.place { range.start } else { 0 });
    (understood.filter(|_| !diagnostics.iter().any(Diagnostic::is_error)), diagnostics)
}

fn slip_at(text: &str, offset: usize, message: &str) -> Option<&'static str> {
    let start = text.get(..offset)?.rfind('\n').map_or(0, |end| end + 1);
    let line = text[start..].lines().next()?.trim_start();
    if line.contains(['“', '”', '‘', '’']) {
        Some("use straight quotes, not curly ones")
    } else if text[offset..].starts_with('\u{a0}') {
        Some("this is a no-break space: type an ordinary one")
    } else if line.starts_with("//") {
        Some("a comment starts with `#` here")
    } else if message.contains("escape") {
        Some("write a path with `/`, or put the text in single quotes")
    } else if message.contains("duplicate") && line.starts_with('[') && !line.starts_with("[[") {
        Some("a heading that comes more than once has double brackets")
    } else {
        None
    }
}

impl Document {
    pub fn place(&self, range: Range<usize>) -> Place {
        Place::File(Arc::clone(&self.file), range)
    }

    pub fn report(&self, diagnostic: Diagnostic) {
        self.diagnostics.borrow_mut().push(diagnostic);
    }
}

impl<'a> Table<'a> {
    pub fn place(&self) -> Place {
        self.document.place(self.range.clone())
    }

    /// In the order of the text.
    pub fn items(&self) -> impl Iterator<Item = Item<'a>> + use<'a> {
        let document = self.document;
        self.entries.iter().map(move |(key, value)| Item {
            document,
            key: key.get_ref(),
            key_range: key.span(),
            value,
        })
    }

    pub fn get(&self, key: &str) -> Option<Item<'a>> {
        self.items().find(|item| item.key == key)
    }

    /// `owner` is this table in words, and `example` a line that would do.
    pub fn require(&self, key: &str, owner: &str, example: &str) -> Option<Item<'a>> {
        // A misspelt key has its own error.
        let is_misspelt = || self.items().any(|item| closest(item.key, [key]).is_some());
        let item = self.get(key);
        if item.is_none() && !is_misspelt() {
            let error = Diagnostic::error(self.place(), format!("{owner} has no `{key}`"));
            self.document.report(error.with_help(format!("add a line such as `{example}`")));
        }
        item
    }

    /// Reports all other keys.
    pub fn allow_only(&self, keys: &[&str], owner: &str) {
        self.allow_only_advising(keys, owner, |_| None);
    }

    /// As [`Table::allow_only`], where `advice` knows better what some keys are meant for.
    pub fn allow_only_advising(&self, keys: &[&str], owner: &str, advice: impl Fn(&str) -> Option<String>) {
        for item in self.items().filter(|item| !keys.contains(&item.key)) {
            let help = advice(item.key).unwrap_or_else(|| match closest(item.key, keys.iter().copied()) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => format!("the keys are `{}`", keys.join("`, `")),
            });
            let error = Diagnostic::error(item.key_place(), format!("{owner} takes no `{}`", item.key));
            self.document.report(error.with_help(help));
        }
    }
}

impl<'a> Item<'a> {
    pub fn place(&self) -> Place {
        self.document.place(self.value.span())
    }

    pub fn key_place(&self) -> Place {
        self.document.place(self.key_range.clone())
    }

    /// Reports that its key takes something else.
    pub fn refuse<T>(&self, wanted: &str) -> Option<T> {
        self.document.report(Diagnostic::error(self.place(), format!("`{}` takes {wanted}", self.key)));
        None
    }

    pub fn raw(&self) -> &'a DeValue<'a> {
        self.value.get_ref()
    }

    pub fn text(&self) -> Option<&'a str> {
        self.raw().as_str().or_else(|| self.refuse("a string in quotes"))
    }

    /// Relative to the file.
    pub fn path(&self) -> Option<PathBuf> {
        let folder = self.document.file.path.parent().unwrap_or(Path::new(""));
        let name = self.raw().as_str().filter(|name| !name.is_empty());
        Some(folder.join(name.or_else(|| self.refuse("a file's name in quotes"))?))
    }

    pub fn truth(&self) -> Option<bool> {
        self.raw().as_bool().or_else(|| self.refuse("`true` or `false`"))
    }

    /// Reports nothing.
    pub fn as_integer(&self) -> Option<i64> {
        self.raw().as_integer().and_then(|it| i64::from_str_radix(it.as_str(), it.radix()).ok())
    }

    /// Reports nothing.
    pub fn as_number(&self) -> Option<f64> {
        let float = || self.raw().as_float()?.as_str().parse().ok().filter(|it: &f64| it.is_finite());
        self.as_integer().map(|whole| whole as f64).or_else(float)
    }

    pub fn whole<T: TryFrom<i64>>(&self) -> Option<T> {
        self.as_integer()
            .and_then(|it| it.try_into().ok())
            .or_else(|| self.refuse("a whole number, 0 or more"))
    }

    pub fn positive(&self) -> Option<f64> {
        self.as_number().filter(|number| *number > 0.0).or_else(|| self.refuse("a number above 0"))
    }

    /// A string, number or boolean, as it would be written on a command line.
    pub fn plain(&self) -> Option<String> {
        match self.raw() {
            DeValue::String(text) => Some(text.to_string()),
            DeValue::Boolean(truth) => Some(truth.to_string()),
            DeValue::Float(number) => Some(number.as_str().trim_start_matches('+').to_owned()),
            _ => self
                .as_integer()
                .map(|it| it.to_string())
                .or_else(|| self.refuse("a string, a number or a boolean")),
        }
    }

    pub fn table(&self) -> Option<Table<'a>> {
        let entries = self.raw().as_table().or_else(|| self.refuse("a table, such as { key = value }"))?;
        Some(Table { document: self.document, range: self.value.span(), entries })
    }

    /// Those of an array, or else itself.
    pub fn each(&self) -> Vec<Item<'a>> {
        match self.raw().as_array() {
            Some(values) => values.iter().map(|value| Item { value, ..self.clone() }).collect(),
            None => vec![self.clone()],
        }
    }
}
