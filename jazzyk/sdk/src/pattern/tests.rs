use std::ops::Range;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::parse::{Place, term};
use super::{Key, Matcher, Pattern, Purpose};
use crate::{Result, Value, Variable};

const MAX_NESTING: usize = 20;

/// A place where `B` is bound and `P` is left out of the call's list.
#[derive(Default)]
struct Outputs(Vec<String>);

impl Place for Outputs {
    fn max_nesting(&self) -> usize {
        MAX_NESTING
    }

    fn variable(&self, name: &str) -> Variable {
        match name {
            "B" => Variable::Bound,
            _ if name == "P" || name.starts_with('_') => Variable::Private,
            _ => Variable::Free,
        }
    }

    fn input(&mut self, _: &str, _: Range<usize>) -> usize {
        0
    }

    fn output(&mut self, name: &str, _: Range<usize>) -> usize {
        self.0.iter().position(|known| known == name).unwrap_or_else(|| {
            self.0.push(name.into());
            self.0.len() - 1
        })
    }
}

fn parse(text: &str, purpose: Purpose) -> Result<Pattern> {
    term(text, purpose, &mut Outputs::default())
}

fn value(text: &str) -> Value {
    parse(text, Purpose::Build).unwrap().build(&[&Value::Int(7)]).into_owned()
}

fn answer(pattern: &str, against: &str) -> Option<String> {
    let (pattern, against) = (parse(pattern, Purpose::Query).unwrap(), value(against));
    let arguments = [&Value::Int(7)];
    let mut matcher = Matcher::new(&arguments);
    matcher.matches(&pattern, &against).then(|| {
        assert!(Key::of([&against]).starts_with(&Key::prefix(&pattern, &arguments)));
        matcher.answer().iter().map(Value::to_string).collect::<Vec<_>>().join(" ")
    })
}

#[test]
fn each_form_builds_its_value() {
    for (text, shown) in [
        (" at ( B , -2.5e1, -x, f(), true ) ", "at(7,-25.0,-x,f,true)"),
        ("[(1), (1,), (), [], (1, 2,)]", "(1,(1,),(),(),(1,2))"),
        (r#"{y: B, "a b": "\u00e9\ud83d\ude00\"\n"}"#, r#"{"a b":"é😀\"\n","y":7}"#),
        (r#""game-over"(-9223372036854775808)"#, "game-over(-9223372036854775808)"),
    ] {
        assert_eq!(value(text).to_string(), shown);
    }
}

#[test]
fn matching_binds_outputs_in_order_of_first_mention() {
    for (pattern, against, expected) in [
        ("f(Y, [X, _], Y)", "f(3, (a, b), 3.0)", Some("3 a")),
        ("f(Y, Y)", "f(3, 4)", None),
        ("f(S, T, U, V, W, X, Y, Z, Z)", "f(1, 2, 3, 4, 5, 6, 7, 8, 8)", Some("1 2 3 4 5 6 7 8")),
        ("f(S, T, U, V, W, X, Y, Z, Z)", "f(1, 2, 3, 4, 5, 6, 7, 8, 9)", None),
        ("f(P, P, X)", "f(1, 1, 2)", Some("2")),
        ("f(P, P)", "f(1, 2)", None),
        ("f(_, _)", "f(1, 2)", Some("")),
        ("f(B, 0)", "f(7.0, -0.0)", Some("")),
        ("f(X)", "f(1, 2)", None),
        ("9007199254740993", "9007199254740992.0", None),
        ("9223372036854775807", "9223372036854775808.0", None),
        ("{x: X}", "{y: 1, x: 2}", Some("2")),
        ("{z: _}", "{y: 1}", None),
        ("a", "\"a\"", None),
        ("true", "\"true\"()", Some("")),
    ] {
        assert_eq!(answer(pattern, against).as_deref(), expected, "{pattern} against {against}");
    }
}

#[test]
fn errors_point_at_the_fault() {
    let faults: [(&str, Range<usize>, &str); 11] = [
        ("f(1, g(2) ", 1..2, "never closed"),
        ("f(1 2)", 4..5, "`,` or `)`"),
        ("f(B + 1)", 4..5, "found `+`"),
        ("f(_)", 2..3, "no value"),
        ("f(P)", 2..3, "leaves it out"),
        ("a, b ", 3..4, "second"),
        ("é", 0..2, "expected a term"),
        ("9223372036854775808", 0..19, "too large"),
        ("\"a\\q\"", 2..4, "escape"),
        ("\"\\ud83d\"", 1..3, "four hexadecimal"),
        ("{a: 1, a: 2}", 7..8, "twice"),
    ];
    for (text, range, cause) in faults {
        let error = parse(text, Purpose::Build).unwrap_err();
        assert!(error.cause().contains(cause) && error.range() == Some(range), "{text}: {error:?}");
    }
}

#[test]
fn nesting_is_refused_just_past_the_limit() {
    let nested = |depth| parse(&("[".repeat(depth) + &"]".repeat(depth)), Purpose::Build);
    assert!(nested(MAX_NESTING).is_ok());
    assert!(nested(MAX_NESTING + 1).unwrap_err().cause().contains("more than 20 deep"));
    assert!(nested(1_000_000).is_err());
}

fn values() -> impl Strategy<Value = Value> {
    let leaves = ["1", "1.0", "0", "-0.0", "0.5", "true", "a", "\"a\"", r#""\"\\\n""#].map(value);
    prop::sample::select(leaves.to_vec()).prop_recursive(3, 6, 2, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::list),
            prop::collection::vec(inner.clone(), 0..3).prop_map(|parts| Value::term("a", parts)),
            inner.prop_map(|part| Value::Map([("k", part)].into_iter().collect())),
        ]
    })
}

proptest! {
    #![proptest_config(Config {
        cases: 3000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_shown_value_reads_back(original in values()) {
        prop_assert_eq!(value(&original.to_string()), original);
    }

    #[test]
    fn keys_are_equal_just_where_values_match(a in values(), b in values()) {
        let matches = Matcher::new(&[&a]).matches(&parse("B", Purpose::Query).unwrap(), &b);
        prop_assert_eq!(Key::of([&a]) == Key::of([&b]), matches);
    }

    #[test]
    fn any_text_gives_a_pattern_or_an_error_inside_it(text in r#"[-()\[\]{}:,"\\ _aXue19.é']{0,12}"#) {
        if let Some(range) = parse(&text, Purpose::Query).err().and_then(|error| error.range()) {
            prop_assert!(text.get(range).is_some());
        }
    }
}
