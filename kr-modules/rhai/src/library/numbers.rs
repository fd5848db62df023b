//! Float functions on integers, `int`, and chance.

use std::ops::{Range, RangeInclusive};

use rhai::{Array, Dynamic, Engine};

use crate::Outcome;
use crate::explain::complaint;
use crate::run::random;

pub fn register(engine: &mut Engine) {
    float_functions(engine);
    engine.register_fn("int", int).register_get("int", |number: &mut f64| int(*number));
    engine.register_fn("int", |number: i64| number).register_get("int", |number: &mut i64| *number);

    engine.register_fn("rand", || random(|random| random.bits() as i64));
    engine.register_fn("rand", between);
    engine.register_fn("rand", |range: RangeInclusive<i64>| between(*range.start(), *range.end()));
    engine.register_fn("rand", |range: Range<i64>| {
        if range.is_empty() { Err(empty_range()) } else { between(range.start, range.end - 1) }
    });
    engine.register_fn("rand_float", fraction);
    engine.register_fn("rand_bool", || fraction() < 0.5);
    engine.register_fn("rand_bool", |probability: f64| fraction() < probability);
    engine.register_fn("rand_bool", |probability: i64| fraction() < probability as f64);
    engine.register_fn("sample", |items: &mut Array| -> Dynamic {
        items.get(below(items.len())).cloned().unwrap_or_default()
    });
    engine.register_fn("shuffle", |items: &mut Array| {
        (1..items.len()).rev().for_each(|last| items.swap(last, below(last + 1)));
    });
}

type Unary<T> = (&'static str, fn(f64) -> T);
type Binary = (&'static str, fn(f64, f64) -> f64);

fn float_functions(engine: &mut Engine) {
    let functions: [Unary<f64>; 18] = [
        ("sin", f64::sin),
        ("cos", f64::cos),
        ("tan", f64::tan),
        ("sinh", f64::sinh),
        ("cosh", f64::cosh),
        ("tanh", f64::tanh),
        ("asin", f64::asin),
        ("acos", f64::acos),
        ("atan", f64::atan),
        ("asinh", f64::asinh),
        ("acosh", f64::acosh),
        ("atanh", f64::atanh),
        ("sqrt", f64::sqrt),
        ("exp", f64::exp),
        ("ln", f64::ln),
        ("log", f64::log10),
        ("to_radians", f64::to_radians),
        ("to_degrees", f64::to_degrees),
    ];
    for (name, function) in functions {
        engine.register_fn(name, move |number: i64| function(number as f64));
    }
    // These are properties too.
    let parts: [Unary<f64>; 4] =
        [("floor", f64::floor), ("ceiling", f64::ceil), ("round", f64::round), ("fraction", f64::fract)];
    for (name, function) in parts {
        engine.register_fn(name, move |number: i64| function(number as f64));
        engine.register_get(name, move |number: &mut i64| function(*number as f64));
    }
    for (name, truth) in [("is_nan", false), ("is_finite", true), ("is_infinite", false)] {
        engine.register_fn(name, move |_: i64| truth).register_get(name, move |_: &mut i64| truth);
    }
    let uniform: fn(f64, f64) -> f64 = |low, high| low + (high - low) * fraction();
    let pairs: [Binary; 4] =
        [("atan", f64::atan2), ("hypot", f64::hypot), ("log", f64::log), ("rand_float", uniform)];
    for (name, function) in pairs {
        engine.register_fn(name, move |a: f64, b: f64| function(a, b));
        engine.register_fn(name, move |a: i64, b: f64| function(a as f64, b));
        engine.register_fn(name, move |a: f64, b: i64| function(a, b as f64));
        engine.register_fn(name, move |a: i64, b: i64| function(a as f64, b as f64));
    }
}

pub fn rounded(number: f64) -> Option<i64> {
    let rounded = number.round();
    // `i64::MAX as f64` is 2^63, the first float that does not fit.
    (i64::MIN as f64..i64::MAX as f64).contains(&rounded).then_some(rounded as i64)
}

fn int(number: f64) -> Outcome<i64> {
    rounded(number).ok_or_else(|| complaint(format!("`int` cannot round {number:?} to a 64-bit integer"), ""))
}

fn fraction() -> f64 {
    random(|random| random.fraction())
}

fn below(bound: usize) -> usize {
    random(|random| random.below(bound as u64)) as usize
}

fn between(low: i64, high: i64) -> Outcome<i64> {
    if low > high {
        return Err(empty_range());
    }
    let offset = random(|random| match high.abs_diff(low).checked_add(1) {
        Some(count) => random.below(count),
        None => random.bits(),
    });
    Ok(low.wrapping_add_unsigned(offset))
}

fn empty_range() -> Box<rhai::EvalAltResult> {
    complaint("`rand` was given an empty range", "`a..b` leaves `b` out, and `a..=b` takes it in")
}

#[cfg(test)]
mod tests {
    use super::int;

    #[test]
    fn int_rounds_halves_away_from_zero_and_refuses_what_does_not_fit() {
        let rounded =
            [2.5, -2.5, 2.4, i64::MIN as f64, i64::MAX as f64, f64::NAN].map(|number| int(number).ok());
        assert_eq!(rounded, [Some(3), Some(-3), Some(2), Some(i64::MIN), None, None]);
    }
}
