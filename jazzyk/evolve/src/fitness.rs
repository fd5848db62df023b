//! The user's formula over the measures of a run. It is read as in mathematics, where a scripting language would
//! take `1/2` for 0 and `-x^2` for a square.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use jazzyk_syntax::{Diagnostic, File, Place, closest};

/// By kind and then by name, both spelled as variables.
pub(crate) type Measures = BTreeMap<String, BTreeMap<String, f64>>;

pub struct Fitness(Arc<File>);

pub(crate) fn as_variable(name: &str) -> String {
    name.to_lowercase().replace(|it: char| !it.is_alphanumeric(), "_")
}

impl Fitness {
    pub fn new(text: &str) -> Result<Fitness, Diagnostic> {
        let fitness =
            Fitness(Arc::new(File { path: "--fitness".into(), text: text.replace(['\n', '\r'], " ") }));
        Reader { file: &fitness.0, at: 0, depth: 0, values: None }.whole()?;
        Ok(fitness)
    }

    /// What is no finite number, as after a division by 0, is the worst of all.
    pub(crate) fn of(&self, measures: &Measures, own_kind: &str) -> Result<f64, Diagnostic> {
        let (own_kind, mut values) = (as_variable(own_kind), BTreeMap::new());
        for (kind, measures) in measures {
            values.extend(measures.iter().map(|(name, value)| (format!("{kind}.{name}"), *value)));
            values.extend(measures.clone().into_iter().filter(|_| *kind == own_kind));
        }
        let value = Reader { file: &self.0, at: 0, depth: 0, values: Some(&values) }.whole()?;
        Ok(if value.is_finite() { value + 0.0 } else { f64::NEG_INFINITY })
    }
}

type Operation = fn(f64, f64) -> f64;

/// With how tightly each binds. A sign that starts another comes after it.
const OPERATORS: [(&str, u8, Operation); 12] = [
    ("<=", COMPARISON, |a, b| f64::from(a <= b)),
    (">=", COMPARISON, |a, b| f64::from(a >= b)),
    ("==", COMPARISON, |a, b| f64::from(a == b)),
    ("!=", COMPARISON, |a, b| f64::from(a != b)),
    ("<", COMPARISON, |a, b| f64::from(a < b)),
    (">", COMPARISON, |a, b| f64::from(a > b)),
    ("+", 2, |a, b| a + b),
    ("-", 2, |a, b| a - b),
    ("**", POWER, libm::pow),
    ("*", 3, |a, b| a * b),
    ("/", 3, |a, b| a / b),
    ("^", POWER, libm::pow),
];
const COMPARISON: u8 = 1;
const POWER: u8 = 4;
const DEEPEST: usize = 200;

/// Works the formula out as it reads it.
struct Reader<'a> {
    file: &'a Arc<File>,
    at: usize,
    depth: usize,
    /// `None` where only the form is checked.
    values: Option<&'a BTreeMap<String, f64>>,
}

impl<'a> Reader<'a> {
    fn rest(&mut self) -> &'a str {
        let rest = self.file.text[self.at..].trim_start();
        self.at = self.file.text.len() - rest.len();
        rest
    }

    fn takes(&mut self, sign: &str) -> bool {
        let is_next = self.rest().starts_with(sign);
        self.at += if is_next { sign.len() } else { 0 };
        is_next
    }

    fn error(&self, range: Range<usize>, message: String, help: impl Into<String>) -> Diagnostic {
        Diagnostic::error(Place::File(Arc::clone(self.file), range), message).with_help(help)
    }

    fn expected(&mut self, what: &str) -> Diagnostic {
        let length = self.rest().chars().next().map_or(0, char::len_utf8);
        let help = "write a formula such as 'delivered - 0.1 * bumps'";
        self.error(self.at..self.at + length, format!("expected {what}"), help)
    }

    fn whole(&mut self) -> Result<f64, Diagnostic> {
        let value = self.expression(0)?;
        if self.rest().is_empty() { Ok(value) } else { Err(self.expected("an operator, such as `+` or `*`")) }
    }

    /// Up to an operator that binds less tightly than `least`.
    fn expression(&mut self, least: u8) -> Result<f64, Diagnostic> {
        self.depth += 1;
        if self.depth > DEEPEST {
            return Err(self.expected(&format!("a formula that nests at most {DEEPEST} deep")));
        }
        let mut value = if self.takes("-") { -self.expression(POWER)? } else { self.operand()? };
        // `a < b < c` is `a < b` and `b < c`.
        let mut compared = None;
        loop {
            let rest = self.rest();
            let next = OPERATORS.iter().find(|(sign, ..)| rest.starts_with(sign));
            let Some(&(sign, binding, operation)) = next.filter(|(_, binding, _)| *binding >= least) else {
                break;
            };
            self.at += sign.len();
            let right = self.expression(POWER.min(binding + 1))?;
            value = compared.map_or_else(|| operation(value, right), |left| value * operation(left, right));
            compared = (binding == COMPARISON).then_some(right);
        }
        self.depth -= 1;
        Ok(value)
    }

    fn operand(&mut self) -> Result<f64, Diagnostic> {
        if self.takes("(") {
            let value = self.expression(0)?;
            return if self.takes(")") { Ok(value) } else { Err(self.expected("`)`")) };
        }
        let (rest, start) = (self.rest(), self.at);
        let word_end = |from: usize| {
            let length = rest[from..].find(|it: char| !it.is_alphanumeric() && !"_.".contains(it));
            length.map_or(rest.len(), |length| from + length)
        };
        let is_number = rest.starts_with(|it: char| it.is_ascii_digit() || it == '.');
        let mut word = &rest[..word_end(0)];
        if is_number && word.ends_with(['e', 'E']) && rest[word.len()..].starts_with(['-', '+']) {
            word = &rest[..word_end(word.len() + 1)];
        }
        if word.is_empty() {
            return Err(self.expected("a number or a measure"));
        }
        self.at += word.len();
        let (range, name) = (start..self.at, word.to_lowercase());
        if is_number {
            let help = "write a product with `*`, and a number as 0.5";
            word.parse().map_err(|_| self.error(range, format!("`{word}` is no number"), help))
        } else if self.takes("(") {
            self.call(&name, range)
        } else {
            self.measure(&name, range)
        }
    }

    fn call(&mut self, name: &str, range: Range<usize>) -> Result<f64, Diagnostic> {
        let mut arguments = vec![self.expression(0)?];
        while self.takes(",") {
            arguments.push(self.expression(0)?);
        }
        if !self.takes(")") {
            return Err(self.expected("`)`"));
        }
        Ok(match (name, &arguments[..]) {
            ("abs", &[x]) => x.abs(),
            ("sqrt", &[x]) => x.sqrt(),
            ("exp", &[x]) => libm::exp(x),
            ("ln", &[x]) => libm::log(x),
            // Rust's own would pass over what is no number, and so reward a division of 0 by 0.
            ("min" | "max", [_, _, ..]) if arguments.iter().any(|it| it.is_nan()) => f64::NAN,
            ("min", [_, _, ..]) => arguments.iter().copied().fold(f64::INFINITY, f64::min),
            ("max", [_, _, ..]) => arguments.iter().copied().fold(f64::NEG_INFINITY, f64::max),
            _ => {
                let help = "there are abs(x), sqrt(x), exp(x), ln(x), min(x, y, …) and max(x, y, …)";
                return Err(self.error(
                    range,
                    format!("there is no function `{name}` with these arguments"),
                    help,
                ));
            }
        })
    }

    fn measure(&self, name: &str, range: Range<usize>) -> Result<f64, Diagnostic> {
        let Some(values) = self.values else { return Ok(1.0) };
        let british =
            || values.get(&name.replace("polarization", "polarisation").replace("traveled", "travelled"));
        values.get(name).or_else(british).copied().ok_or_else(|| {
            let names = values.keys().map(String::as_str);
            let own: Vec<_> = names.clone().filter(|name| !name.contains('.')).collect();
            let help = match closest(name, names) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => {
                    format!("the measures are {}; another type's are written TYPE.measure", own.join(", "))
                }
            };
            self.error(range, format!("there is no measure `{name}`"), help)
        })
    }
}
