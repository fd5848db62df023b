//! A declaration's settings: defaults, then what the program says, then `--set`.

use std::fmt;
use std::path::PathBuf;

use jazzyk_sdk::host::ModuleType;
use jazzyk_sdk::{Error, Origin, SettingKind, SettingValue, Value};
use jazzyk_syntax::{Diagnostic, Place, Severity, ast};

use super::{Checker, Override, suggestion};
use crate::origins::Text;

pub(super) struct Setting {
    value: Option<Value>,
    directory: PathBuf,
    origin: Origin,
}

impl Setting {
    pub(super) fn borrowed(&self) -> SettingValue<'_> {
        SettingValue { value: self.value.as_ref(), directory: &self.directory, origin: self.origin }
    }
}

impl Override {
    pub fn flag(module: &str, key: &str, value: &str) -> Override {
        let (module, key, value) = (module.to_owned(), key.to_owned(), value.to_owned());
        Override { module, key, value, place: Place::Nowhere, directory: PathBuf::new(), is_general: false }
    }

    pub fn is_for(&self, name: &str, type_name: &str) -> bool {
        self.module == name || self.is_general && self.module.eq_ignore_ascii_case(type_name)
    }

    /// Says which one a message is about, unless its place does.
    pub fn prefix(&self) -> String {
        if matches!(self.place, Place::Nowhere) { format!("{self}: ") } else { String::new() }
    }
}

impl fmt::Display for Override {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "--set {}.{}={}", self.module, self.key, self.value)
    }
}

impl Checker<'_> {
    /// One for each setting of the module. `None` after an error.
    pub(super) fn settings<'o>(
        &mut self,
        name: &ast::Name,
        module: &ModuleType,
        written: &[ast::Setting],
        overrides: impl Iterator<Item = &'o Override>,
    ) -> Option<Vec<Setting>> {
        let errors_before = self.diagnostics.len();
        let declaration = self.origins.add(Text::Setting(name.span));
        let defaults = module.settings.iter().map(|info| Setting {
            value: info.default.as_deref().and_then(|text| setting_value(text, info.kind)),
            directory: self.directory(declaration),
            origin: declaration,
        });
        let mut settings: Vec<_> = defaults.collect();

        for setting in written {
            let Some(index) = self.find_setting(module, &setting.key.text, setting.key.span.into(), "")
            else {
                continue;
            };
            if settings[index].origin != declaration {
                let message = format!("`{}` is set twice", setting.key.text);
                self.diagnostics.push(Diagnostic::error(setting.key.span, message));
            }
            let value = converted(&setting.value, module.settings[index].kind);
            settings[index] = self.given(name, module, index, value, Text::Setting(setting.value_span));
        }
        for set in overrides {
            let Some(index) = self.find_setting(module, &set.key, set.place.clone(), &set.prefix()) else {
                continue;
            };
            let value = setting_value(&set.value, module.settings[index].kind);
            settings[index] = self.given(name, module, index, value, Text::Override(set.clone()));
        }
        (self.diagnostics.len() == errors_before).then_some(settings)
    }

    fn find_setting(&mut self, module: &ModuleType, key: &str, place: Place, prefix: &str) -> Option<usize> {
        let names = module.settings.iter().map(|info| info.name.as_str());
        let index = names.clone().position(|name| name == key);
        if index.is_none() {
            let error = Diagnostic::error(
                place,
                format!("{prefix}the type `{}` has no setting `{key}`", module.name),
            );
            self.diagnostics.push(error.with_help(suggestion(key, "settings", names)));
        }
        index
    }

    /// `value` is `None` where what was given is of the wrong kind.
    fn given(
        &mut self,
        name: &ast::Name,
        module: &ModuleType,
        index: usize,
        value: Option<Value>,
        text: Text,
    ) -> Setting {
        let origin = self.origins.add(text);
        if value.is_none() {
            let info = &module.settings[index];
            let kind = kind_name(info.kind);
            let error = Error::new(format!("`{}` takes {kind}", info.name)).within(origin);
            self.diagnostics.push(self.origins.locate(Severity::Error, &error, name.span, None));
        }
        Setting { value, directory: self.directory(origin), origin }
    }
}

fn converted(literal: &ast::Literal, kind: SettingKind) -> Option<Value> {
    match (literal, kind) {
        (ast::Literal::Bool(truth), SettingKind::Bool) => Some(Value::Bool(*truth)),
        (ast::Literal::Int(number), SettingKind::Int) => Some(Value::Int(*number)),
        (ast::Literal::Int(number), SettingKind::Float) => Some(Value::Float(*number as f64)),
        (ast::Literal::Float(number), SettingKind::Float) => Some(Value::Float(*number)),
        (ast::Literal::String(text), SettingKind::String) => Some(text.as_str().into()),
        _ => None,
    }
}

/// Reads a value as it is written after `--set MODULE.KEY=`.
pub fn setting_value(text: &str, kind: SettingKind) -> Option<Value> {
    match kind {
        SettingKind::Bool => text.parse().ok().map(Value::Bool),
        SettingKind::Int => text.parse().ok().map(Value::Int),
        SettingKind::Float => text.parse().ok().filter(|number: &f64| number.is_finite()).map(Value::Float),
        // A shell may or may not have taken the quotes off.
        SettingKind::String => {
            let unquoted = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
            Some(unquoted.filter(|inner| !inner.contains('"')).unwrap_or(text).into())
        }
    }
}

/// What a setting of this kind takes, for messages.
pub fn kind_name(kind: SettingKind) -> &'static str {
    match kind {
        SettingKind::Bool => "`true` or `false`",
        SettingKind::Int => "a whole number",
        SettingKind::Float => "a number",
        SettingKind::String => "a string in double quotes",
    }
}
