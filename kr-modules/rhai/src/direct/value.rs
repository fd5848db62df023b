//! Values without an owner, and Rhai's operators on them.

use jazzyk_sdk::Value;
use rhai::{Array, Dynamic, ImmutableString};

use super::tree::{Comparison, Operator};
use crate::limits::Limits;
use crate::values::{Term, into_script};

/// Longer strings are left to the interpreter, which appends in place and frees what is used up.
const LONGEST_JOIN: usize = 4096;

/// The wide tag keeps a boolean out of its word, which would make each move of a `Val` stall.
#[derive(Clone, Copy)]
#[repr(u64)]
pub enum Val<'a> {
    Unit,
    Bool(bool),
    Int(i64),
    Float(f64),
    /// Anything else, and also a scalar with a tag, which the cases above would lose.
    Held(&'a Dynamic),
    /// A string or a term that is an input.
    Given(&'a Value),
}

impl<'a> Val<'a> {
    pub fn of(value: &'a Dynamic) -> Val<'a> {
        let held = Val::Held(value);
        if value.tag() != 0 {
            held
        } else if value.is_int() {
            value.as_int().map_or(held, Val::Int)
        } else if value.is_bool() {
            value.as_bool().map_or(held, Val::Bool)
        } else if value.is_float() {
            value.as_float().map_or(held, Val::Float)
        } else if value.is_unit() {
            Val::Unit
        } else {
            held
        }
    }

    #[inline(always)]
    pub fn scalar(self) -> Option<Val<'static>> {
        match self {
            Val::Unit => Some(Val::Unit),
            Val::Bool(truth) => Some(Val::Bool(truth)),
            Val::Int(number) => Some(Val::Int(number)),
            Val::Float(number) => Some(Val::Float(number)),
            Val::Held(_) | Val::Given(_) => None,
        }
    }

    #[inline(always)]
    pub fn to_dynamic(self) -> Dynamic {
        match self {
            Val::Unit => Dynamic::UNIT,
            Val::Bool(truth) => Dynamic::from_bool(truth),
            Val::Int(number) => Dynamic::from_int(number),
            Val::Float(number) => Dynamic::from_float(number),
            Val::Held(value) => value.clone(),
            Val::Given(value) => into_script(value),
        }
    }

    #[inline]
    pub fn number(self) -> Option<f64> {
        match self {
            Val::Int(number) => Some(number as f64),
            Val::Float(number) => Some(number),
            _ => None,
        }
    }

    /// As a query's last value.
    #[inline]
    pub fn is_true(self) -> bool {
        match self {
            Val::Unit => false,
            Val::Bool(truth) => truth,
            Val::Int(number) => number != 0,
            Val::Float(number) => number != 0.0,
            Val::Held(value) => crate::values::is_true(value),
            Val::Given(_) => true,
        }
    }

    pub fn is_string(self) -> bool {
        matches!(self, Val::Given(Value::String(_))) || matches!(self, Val::Held(value) if value.is_string())
    }

    pub fn is_term(self) -> bool {
        self.with_term(|_| Some(())).is_some()
    }

    pub fn is_container(self) -> bool {
        matches!(self, Val::Held(value) if value.is_array() || value.is_map())
    }

    #[inline]
    pub fn with_string<T>(self, then: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        match self {
            Val::Held(value) => then(&value.read_lock::<ImmutableString>()?),
            Val::Given(Value::String(text)) => then(text),
            _ => None,
        }
    }

    pub fn with_term<T>(self, then: impl FnOnce(&jazzyk_sdk::Term) -> Option<T>) -> Option<T> {
        match self {
            Val::Held(value) => then(value.read_lock::<Term>()?.parts()),
            Val::Given(Value::Term(term)) => then(term),
            _ => None,
        }
    }

    /// A string, or a term's text.
    #[inline]
    pub fn with_text<T>(self, then: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        match self {
            Val::Held(value) if !value.is_string() => then(value.read_lock::<Term>()?.text()),
            Val::Given(Value::Term(term)) if term.arguments.is_empty() => then(&term.name),
            Val::Given(Value::Term(term)) => then(&term.to_string()),
            _ => self.with_string(then),
        }
    }

    /// `None` for characters, blobs and other kinds that have rules of their own.
    fn family(self) -> Option<Family> {
        Some(match self {
            Val::Unit => Family::Unit,
            Val::Bool(_) => Family::Bool,
            Val::Int(_) | Val::Float(_) => Family::Number,
            _ if self.is_string() => Family::String,
            Val::Held(value) if value.is_array() => Family::Array,
            Val::Held(value) if value.is_map() => Family::Map,
            _ if self.is_term() => Family::Term,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Family {
    Unit,
    Bool,
    Number,
    String,
    Term,
    Array,
    Map,
}

impl Comparison {
    #[inline(always)]
    pub fn apply(self, a: Val<'_>, b: Val<'_>) -> Option<bool> {
        if let (Val::Int(a), Val::Int(b)) = (a, b) { Some(self.ordered(a, b)) } else { self.other(a, b) }
    }

    #[inline(always)]
    pub fn ordered<T: Ord>(self, a: T, b: T) -> bool {
        (self as u8 >> (a.cmp(&b) as i8 + 1)) & 1 == 1
    }

    fn other(self, a: Val<'_>, b: Val<'_>) -> Option<bool> {
        let is_equal = match (a.family()?, b.family()?) {
            (Family::Number, Family::Number) => return Some(self.floats(a.number()?, b.number()?)),
            (Family::Bool, Family::Bool) => return Some(self.ordered(a.is_true(), b.is_true())),
            (Family::String, Family::String) => {
                return a.with_string(|a| b.with_string(|b| Some(self.ordered(a, b))));
            }
            (a, b) if self.is_order() => return (a != b).then_some(false),
            (Family::Term, Family::Term) => a.with_term(|a| b.with_term(|b| Some(a == b)))?,
            (Family::Term, Family::String) | (Family::String, Family::Term) => {
                a.with_text(|a| b.with_text(|b| Some(a == b)))?
            }
            (Family::Array, Family::Array) | (Family::Map, Family::Map) => containers_equal(a, b)?,
            (a, b) => a == b,
        };
        Some(is_equal == (self == Comparison::Equal))
    }

    /// Rhai forgives a relative difference of one epsilon.
    fn floats(self, a: f64, b: f64) -> bool {
        let scale = if a * b == 0.0 { 1.0 } else { a.abs().max(b.abs()) };
        // The scale is zero only for NaN and zero, which Rhai takes for equal.
        let excess = if scale == 0.0 { 0.0 } else { (a - b) / scale };
        match self {
            Comparison::Equal => excess.abs() <= f64::EPSILON,
            Comparison::Unequal => excess.abs() > f64::EPSILON,
            Comparison::Less => -excess > f64::EPSILON,
            Comparison::AtMost => -excess > -f64::EPSILON,
            Comparison::Greater => excess > f64::EPSILON,
            Comparison::AtLeast => excess > -f64::EPSILON,
        }
    }
}

fn containers_equal(a: Val<'_>, b: Val<'_>) -> Option<bool> {
    fn all(mut verdicts: impl Iterator<Item = Option<bool>>) -> Option<bool> {
        verdicts.find(|verdict| *verdict != Some(true)).unwrap_or(Some(true))
    }
    let (Val::Held(a), Val::Held(b)) = (a, b) else { return None };
    if let (Some(a), Some(b)) = (a.read_lock::<Array>(), b.read_lock::<Array>()) {
        let equal = |(a, b)| Comparison::Equal.apply(Val::of(a), Val::of(b));
        return if a.len() == b.len() { all(a.iter().zip(b.iter()).map(equal)) } else { Some(false) };
    }
    let (a, b) = (a.read_lock::<rhai::Map>()?, b.read_lock::<rhai::Map>()?);
    let equal = |(key, a)| match b.get::<rhai::Identifier>(key) {
        Some(b) => Comparison::Equal.apply(Val::of(a), Val::of(b)),
        None => Some(false),
    };
    if a.len() == b.len() { all(a.iter().map(equal)) } else { Some(false) }
}

impl Operator {
    /// On numbers and booleans.
    #[inline(always)]
    pub fn apply(self, a: Val<'_>, b: Val<'_>) -> Option<Val<'static>> {
        if let (Val::Int(a), Val::Int(b)) = (a, b) {
            self.integers(a, b).map(Val::Int)
        } else {
            self.other(a, b)
        }
    }

    #[inline(always)]
    pub fn integers(self, a: i64, b: i64) -> Option<i64> {
        match self {
            Operator::Add => a.checked_add(b),
            Operator::Subtract => a.checked_sub(b),
            Operator::Multiply => a.checked_mul(b),
            Operator::Divide => a.checked_div(b),
            Operator::Remainder => a.checked_rem(b),
            Operator::Power => a.checked_pow(b.try_into().ok()?),
            Operator::And => Some(a & b),
            Operator::Or => Some(a | b),
            Operator::Xor => Some(a ^ b),
        }
    }

    fn other(self, a: Val<'_>, b: Val<'_>) -> Option<Val<'static>> {
        if let (Val::Bool(a), Val::Bool(b)) = (a, b) {
            return Some(Val::Bool(match self {
                Operator::And => a & b,
                Operator::Or => a | b,
                Operator::Xor => a ^ b,
                _ => return None,
            }));
        }
        let (a, b) = (a.number()?, b.number()?);
        Some(Val::Float(match self {
            Operator::Add => a + b,
            Operator::Subtract => a - b,
            Operator::Multiply => a * b,
            Operator::Divide => a / b,
            Operator::Remainder => a % b,
            Operator::Power => a.powf(b),
            Operator::And | Operator::Or | Operator::Xor => return None,
        }))
    }

    /// On strings.
    pub fn join(self, a: Val<'_>, b: Val<'_>, limits: &Limits) -> Option<Dynamic> {
        let most = limits.size.min(LONGEST_JOIN);
        let join = |a: &str, b: &str| (a.len() + b.len() <= most).then(|| [a, b].concat().into());
        if self == Operator::Add { a.with_string(|a| b.with_string(|b| join(a, b))) } else { None }
    }
}
