//! Snapshots of chosen states. `differential::snapshots` has the random ones.

use jazzyk_sdk::bytes::Writer;

use crate::clauses::Purpose::{Add, Delete};
use crate::differential::mind::{LIMITS, Mind};
use crate::program::Method;
use crate::symbol::Symbol;

fn mind(clauses: &str) -> Mind {
    let mut mind = Mind::new(Method::Auto);
    mind.update(clauses, Add).unwrap();
    mind
}

fn named(name: &str) -> Symbol {
    Symbol::named(name.into())
}

/// A snapshot with one rule or constant of this text.
fn snapshot_of_text(text: &str) -> Vec<u8> {
    let (mut item, mut items, mut whole) = (Writer::default(), Writer::default(), Writer::default());
    items.block(item.text(text).count(0).count(0).as_bytes());
    whole.unsigned(1).count(1).block(&[]).block(items.as_bytes());
    whole.finish()
}

/// Users' checkpoints hold such bytes. Never change them.
const FORMAT_1: &[u8] = b"\x01\x04\x00Y\x11\x0e#const k = 2 .\x00\x00\x19\x161 { p ( 1 .. k ) } 1 .\x00\x00\
    ,#seen ( V0 , I0 ) :- at ( V0 , _ ) .\x01\x0e\x01k\x00\x01\x01k\
    \x04\x01t\x00\x00\x01\x00\x05\x02at\x02\x00\t\x08\x0e\x04hall\x00\x1b\
    \x07\x04open\x03\x01\x0f\x0e\n\x02a\n\x0e\x00\x01\x04\x12\x01f\x02\x02\x06";

#[test]
fn a_snapshot_of_format_1_still_restores() {
    let mut mind = mind("other.");
    mind.restore(FORMAT_1).unwrap();
    assert_eq!(mind.answers("seen(X, Y), at(X, N), t"), ["hall,k,-7"]);
    assert_eq!(mind.answers("-open(A, B, C)"), [r#""a\n",(1,),-f(#inf,#sup)"#]);
    assert_eq!(mind.answers("N = #count { X : p(X) }, not p(3), not other"), ["1"]);
    mind.update_with("seen(X, I) :- at(X, _).", &[named("k")], Delete).unwrap();
    assert!(mind.answers("seen(X, Y)").is_empty());
}

#[test]
fn a_rule_is_one_state_however_it_was_spelt_or_filled_in() {
    let pair = Symbol::function("".into(), false, vec![Symbol::Number(-3), named("home")]);
    let mut filled = mind("#const n = 1. [default]");
    filled.update_with("goal(f(I), Z) :- at(Z), Z<>0.", &[pair], Add).unwrap();
    let mut spelt = mind("goal(f((-3,home)),Place):-at(Place), % far\n Place != 0x0. #const n=1.");
    assert_eq!(filled.snapshot(), spelt.snapshot());
}

#[test]
fn a_bound_value_stays_a_value_whatever_it_looks_like() {
    let deep =
        (0..LIMITS.nesting).fold(named("k"), |inner, _| Symbol::function("f".into(), true, vec![inner]));
    let text = |text: &str| Symbol::String(text.to_owned().into());
    let values =
        [named("k"), named("not"), named("I0"), named("a). b(c"), text("\0\"\\\n\r"), text("é\r%"), deep];
    for value in values.into_iter().chain([Symbol::Number(i32::MIN)]) {
        for method in [Method::Auto, Method::Clingo] {
            let mut first = mind("t.");
            first.prepare("#const k = 1.", Add).unwrap();
            first.update_with("p(I) :- t.", std::slice::from_ref(&value), Add).unwrap();
            let mut second = Mind::new(method);
            second.restore(&first.snapshot()).unwrap();
            assert_eq!(second.snapshot(), first.snapshot());
            assert_eq!(second.inspect().lines().count(), 3, "{value}");
            second.update("#const k = 1.", Add).unwrap();
            assert_eq!(second.answers("p(X)"), [value.to_string()]);
        }
    }
}

#[test]
fn whether_a_query_overflows_does_not_depend_on_the_order_of_facts() {
    for facts in ["p(a, 1). p(a, 2147483647).", "p(a, 2147483647). p(a, 1)."] {
        let mut mind = mind(&format!("q(a; b). {facts}"));
        assert_eq!(mind.answers("p(_, Z), Z * 2 > 0"), [""]);
        assert_eq!(mind.answers("q(X), p(X, Z), Z * 2 > 0"), ["a"]);
        mind.update("p(b, 2147483647).", Add).unwrap();
        for query in ["q(X), p(X, Z), Z * 2 > 0", "p(_, Z), Z * 2 < 0", "p(_, Y), Y * 2 > 0"] {
            assert!(mind.ask(query).unwrap_err().cause().starts_with("integer overflow"), "{query}");
        }
    }
}

#[test]
fn the_operators_of_a_theory_come_back_whole() {
    let mut first = mind(
        "#theory t { e { <=> : 1, binary, left; == : 1, binary, left; - : 2, unary }; &a/0 : e, any }. \
         &a { 1 <=> - -2; x == y } :- q. q.",
    );
    let mut second = Mind::new(Method::Auto);
    second.restore(&first.snapshot()).unwrap();
    assert_eq!(second.answers("q"), [""]);
    assert_eq!(mind(&first.inspect()).snapshot(), first.snapshot());
}

#[test]
fn damage_is_refused_or_harmless_and_a_refusal_changes_nothing() {
    let whole =
        mind("#const k = 2. p(1..k, \"s\"). -q(f(a)). r(X) :- p(X, _), not s(X). { s(1) }.").snapshot();
    let mut mind = mind("p(2, \"s\"). other. u :- other.");
    let before = mind.snapshot();
    for place in 0..whole.len() {
        assert!(mind.restore(&whole[..place]).is_err());
        for mask in [1, 0x20, 0x80] {
            let mut bytes = whole.clone();
            bytes[place] ^= mask;
            if mind.restore(&bytes).is_ok() {
                mind.reasoner.is_consistent(LIMITS).unwrap();
                mind.restore(&before).unwrap();
            }
            assert_eq!(mind.snapshot(), before);
        }
    }
    for text in
        ["#include \"x.lp\".", "#program p.", "a :- b. c :- d.", "", "p(X) :- not q(X).", "#const a = a."]
    {
        assert!(mind.restore(&snapshot_of_text(text)).is_err(), "{text}");
    }
    assert!(mind.restore(&[2, 0]).unwrap_err().cause().contains("format 2"));
    assert_eq!(mind.snapshot(), before);
}

#[test]
fn a_restored_rule_has_its_place_in_the_program_or_else_is_quoted() {
    const FORMULA: &str = "  near(Place, I) :- at(Place).";
    let mut first = Mind::new(Method::Auto);
    first.update_with(FORMULA, &[named("home")], Add).unwrap();
    let blame = |mind: &Mind| mind.reasoner.store.rules()[0].rule.statement.error("wrong");

    let mut same = Mind::new(Method::Auto);
    same.prepare(FORMULA, Add).unwrap();
    same.restore(&first.snapshot()).unwrap();
    assert_eq!((blame(&same).cause(), blame(&same).range()), ("wrong", Some(2..FORMULA.len())));
    assert_eq!(same.inspect(), "near(Place,home) :- at(Place).\n");

    let mut other = Mind::new(Method::Auto);
    other.restore(&first.snapshot()).unwrap();
    let quoting = "wrong, in the restored clause `near(V0,home) :- at(V0).`";
    assert_eq!((blame(&other).cause(), blame(&other).range()), (quoting, None));
}

#[test]
fn rebase_keeps_the_agents_changes_and_the_authors() {
    let mut old =
        mind("#const a = 1. #const b = 1. at(1). kept. cut. lost. p :- kept. q :- kept. r :- kept.");
    let start = old.snapshot();
    old.update("at(1). lost. r :- kept. #const a = 1. #const b = 1.", Delete).unwrap();
    old.update("at(5). both. s :- at(_). #const a = 2. #const b = 2.", Add).unwrap();
    let mut new = mind("#const a = 1. #const b = 3. at(1). kept. both. new. lost. p :- new. r :- kept.");
    new.rebase(&start, &old.snapshot()).unwrap();
    let mut expected = mind("#const a = 2. #const b = 3. at(5). kept. both. new. p :- new. s :- at(_).");
    assert_eq!(new.inspect(), expected.inspect());
    assert_eq!(new.snapshot(), expected.snapshot());
}

#[test]
fn a_rebase_that_would_leave_a_constant_undefined_changes_nothing() {
    let mut old = mind("#const a = 1.");
    let start = old.snapshot();
    old.update("#const b = a + 1. learnt.", Add).unwrap();
    let mut new = mind("t.");
    let error = new.rebase(&start, &old.snapshot()).unwrap_err();
    assert!(error.cause().ends_with("in the restored clause `#const b = a + 1.`"), "{error:?}");
    assert_eq!(new.inspect(), "t.\n");
}

#[test]
fn inspect_lists_the_clauses_and_then_what_surely_follows() {
    let clauses = "far(X):-at(X),\n not -near(X), |X-1|>n. at(10;9). -near(9). #const n=2.";
    let listed = "#const n = 2.\nat(9).\nat(10).\n-near(9).\nfar(X) :- at(X), not -near(X), |X - 1| > n.\n% far(10).\n";
    assert_eq!(mind(clauses).inspect(), listed);
    assert_eq!(mind("a. :- a.").inspect(), "a.\n:- a.\n% there is no answer set\n");
    assert_eq!(mind("a. -a.").inspect(), "a.\n-a.\n% there is no answer set\n");
    assert!(mind("n(0). n(X+1) :- n(X).").inspect().ends_with("n(X).\n% too much follows to be listed\n"));
    let choosing = mind("a. b :- a. {c(1..2)}. d :- c(1).").inspect();
    assert!(choosing.contains("{ c(1..2) }.\n% b.\n% some rules need search"), "{choosing}");
}
