//! Holds our parser, arithmetic and term order against clingo's.

use jazzyk_sdk::{Origin, Value};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::arithmetic::{Binary, Fault};
use crate::crossing::{to_symbols, to_value};
use crate::evaluate::Bindings;
use crate::symbol::Set;
use crate::syntax::{Mention, Source, Splitter, Statement};

const LIMITS: Limits<'static> = Limits::fixed(100, 10_000);

fn statement(text: &str) -> Result<Option<Statement>> {
    let mut splitter = Splitter::new(Source::new(text, Origin::HERE));
    let tokens = splitter.next_statement(LIMITS)?;
    Ok(tokens.map(|tokens| Statement::new(&splitter.source, tokens, false, |_, _| None)))
}

/// The atoms `v(…)` that clingo derives by one rule.
fn by_clingo(text: &str) -> Set<Symbol> {
    derived(&Rule::new(statement(text).unwrap().unwrap()), &[])
}

fn derived(rule: &Rule, inputs: &[Symbol]) -> Set<Symbol> {
    let rules = [Clause::new(rule, inputs)].into_iter();
    let solved = Solved::from_text(rules, std::iter::empty(), &Map::default(), &Brake::default(), LIMITS);
    let predicate = Predicate { name: "v".into(), arity: 1, negated: false };
    let extension = solved.unwrap().unwrap().extension(&predicate, LIMITS).unwrap();
    extension.facts.into_iter().map(|arguments| predicate.atom(arguments)).collect()
}

fn by_us(fact: &str) -> Result<Set<Symbol>, Fault> {
    let mut values = Vec::new();
    for atom in statement(fact).unwrap().unwrap().parser().fact().unwrap() {
        Bindings::new(LIMITS, &Map::default(), &[]).compounds(&atom, &mut values)?;
    }
    Ok(values.into_iter().collect())
}

fn arithmetic() -> impl Strategy<Value = String> {
    let number = prop_oneof![9 => -4..9, 1 => Just(i32::MIN), 1 => Just(i32::MAX)];
    number.prop_map(|number: i32| number.to_string()).prop_recursive(3, 10, 2, |inner| {
        let operator = prop::sample::select(Binary::SPELLINGS.map(|(mark, _)| mark).to_vec());
        prop_oneof![
            6 => (inner.clone(), operator, inner.clone()).prop_map(|(a, mark, b)| format!("{a} {mark} {b}")),
            1 => inner.clone().prop_map(|a| format!("-({a})")),
            1 => inner.clone().prop_map(|a| format!("~{a}")),
            1 => inner.clone().prop_map(|a| format!("|{a}|")),
            1 => inner.prop_map(|a| format!("({a}; 1..2)")),
        ]
    })
}

fn ground_term() -> impl Strategy<Value = String> {
    let leaves =
        ["#inf", "#sup", "-1", "2", "a", "-a", "b", "()", "\"\"", "\"a\"", "\"é\\n\"", "\"\0\"", "\"\x01\""];
    prop::sample::select(leaves.to_vec()).prop_map(String::from).prop_recursive(2, 6, 2, |inner| {
        (prop::sample::select(vec!["f", "-f", "g", ""]), prop::collection::vec(inner, 1..3)).prop_map(
            |(name, parts)| format!("{name}({}{})", parts.join(","), if name.is_empty() { "," } else { "" }),
        )
    })
}

fn soup() -> impl Strategy<Value = String> {
    let pieces = r#"p(X) q(X,_) -r p ( ) , ; : :- :- . .. not X Y _ 1 0 - / \ | = < { } #count #const #show & "s" % é"#;
    let pieces: Vec<_> = pieces.split(' ').collect();
    prop::collection::vec(prop::sample::select(pieces), 1..9).prop_map(|pieces| pieces.join(" "))
}

#[test]
fn a_term_of_any_name_goes_through_a_rule_unchanged() {
    for name in ["Not valid. a", "not", "--a", "-", "#inf", "#sup", "#count", "a\0b", "1"] {
        let value = Value::list([Value::symbol(name), Value::term(name, [Value::Bool(true)])]);
        let mut splitter = Splitter::new(Source::new("v(X) :- not w(X).", Origin::HERE));
        let tokens = splitter.next_statement(LIMITS).unwrap().unwrap();
        let rule = Rule::new(Statement::new(&splitter.source, tokens, false, |_, _| Some(0)));
        let inputs = to_symbols(&[&value], &[Mention { name: "X".into(), range: 2..3 }]).unwrap();
        assert_eq!(to_value(&derived(&rule, &inputs)[0]), Value::term("v", [value]));
    }
}

proptest! {
    #![proptest_config(Config { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn arithmetic_agrees_with_clingo_unless_we_report_a_fault(term in arithmetic()) {
        let fact = format!("v({term}).");
        let theirs = by_clingo(&fact);
        if let Ok(ours) = by_us(&fact) {
            prop_assert_eq!(ours, theirs);
        }
    }

    #[test]
    fn terms_are_ordered_as_in_clingo_and_come_back_unchanged(a in ground_term(), b in ground_term()) {
        let (left, right) = (by_us(&format!("v({a}).")).unwrap(), by_us(&format!("v({b}).")).unwrap());
        let expected = if left[0] < right[0] { left } else { Set::default() };
        prop_assert_eq!(by_clingo(&format!("v({a}) :- {a} < {b}.")), expected);
    }

    #[test]
    fn clingo_accepts_whatever_we_would_not_ask_it_about(head in soup(), body in soup()) {
        for text in [head.clone(), format!("p(X) :- {body}"), format!("{head} :- q(X,Y)"), format!(":- p(X), {body}")] {
            let Ok(Some(statement)) = statement(&text) else { continue };
            let is_fact = statement.parser().fact().is_some();
            let rule = Rule::new(statement);
            let verdict = |how| check([Clause::new(&rule, &[])], &Map::default(), how, LIMITS);
            prop_assert!(!is_fact || verdict(Check::Syntax).is_ok(), "{text}");
            if let Err(error) = verdict(Check::Safety) {
                prop_assert!(!rule.is_plainly_safe && error.range().is_some(), "{text}: {error:?}");
            }
        }
    }
}

#[test]
fn symbols_that_threads_make_side_by_side_come_back_unchanged() {
    let make = |thread| {
        for index in 0..20_000 {
            let symbol =
                Symbol::function(format!("t{thread}_{index}").into(), false, vec![Symbol::Number(index)]);
            assert_eq!(Reader::default().atom(RawSymbol::new(&symbol).unwrap(), LIMITS), Ok(symbol));
        }
    };
    std::thread::scope(|scope| (0..6).for_each(|thread| _ = scope.spawn(move || make(thread))));
}
