//! Reads a TOML table key by key, with errors that point at the value.

use std::ops::Range;

use jazzyk_sdk::{Error, Result};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::space::{Point, Quantity};

type Item<'a> = Spanned<DeValue<'a>>;

pub struct Table<'a> {
    entries: &'a DeTable<'a>,
    pub range: Range<usize>,
}

/// "Did you mean", or else all that there is to choose from.
pub fn advice<'a>(word: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    const MOST_SHOWN: usize = 20;
    let distance = |other: &str| strsim::osa_distance(&word.to_lowercase(), &other.to_lowercase());
    let near = known.clone().filter(|other| word.len().max(other.len()) < 100);
    match near.map(|other| (distance(other), other)).min().filter(|(far, _)| *far <= 1 + word.len() / 5) {
        Some((_, other)) => format!("did you mean `{other}`?"),
        None => {
            let names: Vec<_> = known.take(MOST_SHOWN).map(|other| format!("`{other}`")).collect();
            format!("there are {}", names.join(", "))
        }
    }
}

fn number_in(item: &Item<'_>) -> Option<f64> {
    match item.get_ref() {
        DeValue::Integer(it) => i64::from_str_radix(it.as_str(), it.radix()).ok().map(|whole| whole as f64),
        DeValue::Float(it) => it.as_str().parse().ok(),
        _ => None,
    }
}

pub fn point_in(item: &Item<'_>, quantity: &Quantity) -> Option<Point> {
    let [x, y] = &item.get_ref().as_array()?[..] else { return None };
    Some(Point::new(number_in(x)?, number_in(y)?)).filter(|it| quantity.admits(it.x) && quantity.admits(it.y))
}

impl<'a> Table<'a> {
    /// Fails if it has a key that is not among `keys`.
    pub fn new(entries: &'a DeTable<'a>, range: Range<usize>, keys: &[&str]) -> Result<Table<'a>> {
        match entries.keys().find(|key| !keys.contains(&&**key.get_ref())) {
            Some(key) => Err(Error::new(format!("the map has no key `{}` here", key.get_ref()))
                .at(key.span())
                .with_fix(advice(key.get_ref(), keys.iter().copied()))),
            None => Ok(Table { entries, range }),
        }
    }

    /// `rule` says what the value must be, for the case that `read` refuses it.
    pub fn get<T>(
        &self,
        key: &str,
        rule: &str,
        read: impl FnOnce(&'a Item<'a>) -> Option<T>,
    ) -> Result<Option<T>> {
        let refusal = || self.error(key, format!("`{key}` must be {rule}"));
        self.entries.get(key).map(|item| read(item).ok_or_else(refusal)).transpose()
    }

    pub fn error(&self, key: &str, cause: impl Into<String>) -> Error {
        Error::new(cause).at(self.entries.get(key).map_or(self.range.clone(), Spanned::span))
    }

    pub fn text(&self, key: &str) -> Result<Option<&'a str>> {
        self.get(key, "text in quotes", |item| item.get_ref().as_str().filter(|text| !text.is_empty()))
    }

    pub fn flag(&self, key: &str) -> Result<Option<bool>> {
        self.get(key, "true or false", |item| item.get_ref().as_bool())
    }

    pub fn number(&self, key: &str, quantity: &Quantity) -> Result<Option<f64>> {
        self.get(key, quantity.rule, |item| number_in(item).filter(|&number| quantity.admits(number)))
    }

    pub fn whole(&self, key: &str, most: u64) -> Result<Option<u64>> {
        let fits = |number: &f64| number.fract() == 0.0 && (0.0..=most as f64).contains(number);
        let rule = format!("a whole number from 0 to {most}");
        self.get(key, &rule, |item| number_in(item).filter(fits).map(|number| number as u64))
    }

    pub fn point(&self, key: &str, quantity: &Quantity) -> Result<Option<Point>> {
        self.get(key, &format!("[X, Y], each {}", quantity.rule), |item| point_in(item, quantity))
    }

    /// The tables `[[key]]`, each of which may have these keys.
    pub fn tables(&self, key: &str, keys: &[&str]) -> Result<Vec<Table<'a>>> {
        let found = self.get(key, &format!("a list of tables, each under a line [[{key}]]"), |item| {
            let items = item.get_ref().as_array()?.iter();
            items.map(|it| Some((it.get_ref().as_table()?, it.span()))).collect::<Option<Vec<_>>>()
        })?;
        found.into_iter().flatten().map(|(entries, range)| Table::new(entries, range, keys)).collect()
    }
}
