//! The settings that a module declares, and the values that it gets.

use std::path::Path;

use crate::{Origin, Value, raw};

/// Numbered as the kinds of `jz_value`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SettingKind {
    Bool,
    Int,
    /// Takes an integer too.
    Float,
    String,
}

#[repr(C)]
pub struct Setting {
    pub(crate) name: raw::Text,
    pub(crate) kind: u32,
    pub(crate) default: raw::Text,
    pub(crate) help: raw::Text,
}

// SAFETY: it points only to static strings.
unsafe impl Sync for Setting {}

impl Setting {
    pub const fn new(name: &'static str, kind: SettingKind, help: &'static str) -> Setting {
        Setting {
            name: raw::Text::new(name),
            kind: kind as u32,
            default: raw::Text::new(""),
            help: raw::Text::new(help),
        }
    }

    /// The default, written as after `--set MODULE.KEY=`.
    pub const fn with_default(mut self, default: &'static str) -> Setting {
        self.default = raw::Text::new(default);
        self
    }
}

/// What one setting is in one declaration.
#[derive(Clone, Copy, Debug)]
pub struct SettingValue<'a> {
    /// Of the declared kind. `None` if it was not given and has no default.
    pub value: Option<&'a Value>,
    /// What a path in it is relative to.
    pub directory: &'a Path,
    /// Lets an error point at it, and [`Call::read_file`](crate::Call::read_file) find a file beside it.
    pub origin: Origin,
}

impl<'a> SettingValue<'a> {
    pub fn is_true(&self) -> bool {
        self.value == Some(&Value::Bool(true))
    }

    pub fn int(&self) -> Option<i64> {
        if let Value::Int(number) = self.value? { Some(*number) } else { None }
    }

    pub fn float(&self) -> Option<f64> {
        self.value?.as_number()
    }

    pub fn string(&self) -> Option<&'a str> {
        if let Value::String(text) = self.value? { Some(text) } else { None }
    }
}

pub struct Settings<'a>(pub(crate) Vec<(&'a str, SettingValue<'a>)>);

impl<'a> Settings<'a> {
    /// Each with its name, in the order declared.
    pub fn iter(&self) -> impl Iterator<Item = (&'a str, SettingValue<'a>)> {
        self.0.iter().copied()
    }

    /// # Panics
    /// If the module's `About` declares no such setting.
    pub fn get(&self, name: &str) -> SettingValue<'a> {
        match self.0.iter().find(|(declared, _)| *declared == name) {
            Some((_, value)) => *value,
            None => panic!("the module declares no setting `{name}`"),
        }
    }
}
