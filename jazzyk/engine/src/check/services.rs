//! One call into a module during the check, and what the module may ask meanwhile.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jazzyk_sdk::host::{Failed, Level, Services};
use jazzyk_sdk::{Error, Host, Origin, Variable};
use jazzyk_syntax::{Diagnostic, File, Severity, Span};

use super::Checker;
use super::scope::{Binding, is_variable};
use crate::origins::{Text, part};

#[derive(Clone, Copy)]
pub(super) struct Asking<'a> {
    pub span: Span,
    pub formula: Option<Span>,
    pub is_query: bool,
    pub listed: Option<&'a [&'a str]>,
    /// A bound variable to pass off as free. It makes the call a trial, which reports nothing.
    pub hidden: Option<&'a str>,
}

impl Asking<'_> {
    pub fn about(span: Span) -> Self {
        Asking { span, formula: None, is_query: false, listed: None, hidden: None }
    }
}

/// What a module said of a formula's variables.
#[derive(Default)]
pub(super) struct Mentions {
    /// Each with its slot.
    pub inputs: Vec<(Binding, usize)>,
    pub outputs: Vec<Binding>,
    pub is_volatile: bool,
}

struct Session<'a, 'c> {
    checker: &'a mut Checker<'c>,
    asking: Asking<'a>,
    mentions: Mentions,
    said: Vec<Diagnostic>,
}

impl Checker<'_> {
    /// `None` once there is an error that explains why not.
    pub(super) fn ask<T>(
        &mut self,
        asking: Asking<'_>,
        call: impl FnOnce(&Host, &mut dyn Services) -> Result<T, Failed>,
    ) -> Option<(T, Mentions)> {
        if self.gave_up {
            return None;
        }
        let host = self.surroundings.host().clone();
        self.surroundings.enter(asking.span);
        let mut session = Session { checker: self, asking, mentions: Mentions::default(), said: Vec::new() };
        let outcome = call(&host, &mut session);
        let Session { mentions, mut said, .. } = session;
        let interruption = self.surroundings.leave();

        if let (Err(Failed), Some(why)) = (&outcome, interruption) {
            self.gave_up = true;
            self.diagnostics.push(self.origins.locate(Severity::Error, &why, asking.span, None));
            return None;
        }
        let has_error = said.iter().any(Diagnostic::is_error);
        if outcome.is_err() && !has_error {
            said.push(Diagnostic::error(asking.span, "the module refused this without saying why"));
        }
        if asking.hidden.is_none() {
            self.diagnostics.append(&mut said);
        }
        Some((outcome.ok().filter(|_| !has_error)?, mentions))
    }

    /// What a path in this text is relative to.
    pub(super) fn directory(&self, origin: Origin) -> PathBuf {
        let file = match self.origins.get(origin) {
            Some(Text::Formula { formula: span, .. } | Text::Setting(span)) => {
                return self.source.folder(*span).to_owned();
            }
            Some(Text::File(file)) => &file.path,
            Some(Text::Override(set)) => return set.directory.clone(),
            Some(Text::Gone) | None => Path::new(""),
        };
        file.parent().unwrap_or(Path::new("")).to_owned()
    }
}

impl Session<'_, '_> {
    fn mention(&self, name: &str, range: Range<usize>) -> Binding {
        let span = self.asking.formula.map_or(self.asking.span, |formula| part(formula, range));
        Binding { name: name.to_owned(), span }
    }

    fn load(&mut self, path: PathBuf, beside: Origin) -> Option<Origin> {
        let identity = self.checker.surroundings.identify(&path);
        if let Some(&origin) = self.checker.file_origins.get(&identity) {
            return Some(origin);
        }
        let bytes = self.checker.surroundings.read(&path);
        let bytes =
            bytes.map_err(|cause| self.report(Level::Error, Error::new(cause).within(beside))).ok()?;
        let file = File::decode(path, &bytes).map_err(|error| self.said.push(error)).ok()?;
        let origin = self.checker.origins.add(Text::File(Arc::new(file)));
        self.checker.file_origins.insert(identity, origin);
        Some(origin)
    }
}

impl Services for Session<'_, '_> {
    fn report(&mut self, level: Level, error: Error) {
        let severity = if level == Level::Error { Severity::Error } else { Severity::Warning };
        let diagnostic = self.checker.origins.locate(severity, &error, self.asking.span, self.asking.formula);
        match level {
            Level::Trace if self.asking.hidden.is_some() => {}
            Level::Trace => self.checker.remarks.push(diagnostic),
            Level::Error | Level::Warning => self.said.push(diagnostic),
        }
    }

    fn read_file(&mut self, path: &str, beside: Origin) -> Option<(&str, Origin)> {
        let holder = match beside {
            Origin::HERE => self.checker.origins.add(Text::Setting(self.asking.span)),
            other => other,
        };
        let origin = self.load(self.checker.directory(holder).join(path), beside)?;
        match self.checker.origins.get(origin)? {
            Text::File(file) => {
                self.checker.fingerprint.absorb_value(&file.text.as_str().into());
                Some((&file.text, origin))
            }
            _ => None,
        }
    }

    fn variable(&mut self, name: &str) -> Variable {
        if !is_variable(name) || self.asking.listed.is_some_and(|listed| !listed.contains(&name)) {
            Variable::Private
        } else if self.checker.scope.slot(name).is_some() && self.asking.hidden != Some(name) {
            Variable::Bound
        } else {
            Variable::Free
        }
    }

    fn input(&mut self, name: &str, range: Range<usize>, fix: &str) {
        let mention = self.mention(name, range);
        match (self.variable(name), self.checker.scope.slot(name)) {
            (Variable::Bound, Some(slot)) => self.mentions.inputs.push((mention, slot)),
            (Variable::Private, _) if self.asking.listed.is_some() => {
                let error =
                    Diagnostic::error(mention.span, format!("`{name}` is not shared with this formula"));
                self.said.push(error.with_help("add it to the list of variables before the formula"));
            }
            _ => self.said.push(self.checker.scope.unbound_error(name, mention.span, fix)),
        }
    }

    fn output(&mut self, name: &str, range: Range<usize>) {
        let mention = self.mention(name, range);
        if self.asking.is_query && self.variable(name) == Variable::Free {
            self.mentions.outputs.push(mention);
        } else {
            let message =
                format!("the module would bind `{name}`, but only a query binds, and only free variables");
            self.said.push(Diagnostic::error(mention.span, message));
        }
    }

    fn mark_volatile(&mut self) {
        self.mentions.is_volatile = true;
    }
}
