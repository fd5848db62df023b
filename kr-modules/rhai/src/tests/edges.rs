//! Every operator and function on every pair of awkward values.

use jazzyk_sdk::{Role, Value};

use super::generate::ODD_VALUES;
use super::rig::Rig;

const PLAIN_VALUES: &str = r#"0 § 1 § -1 § 2 § 3 § -7 § 64 § 0.0 § 0.5 § -2.5 § 1.0 § 2.0 § -1e-200
    § -1.0 / 0.0
    § 9007199254740992.0 § false § "" § "a" § "é" § "len" § [0] § [0.0 / 0.0] § [1, 2] § #{ a: 0 }
    § #{ a: 0.0 / 0.0 }"#;
const COMPARISONS: [&str; 6] = ["==", "!=", "<", "<=", ">", ">="];
const OPERATORS: [&str; 9] = ["+", "-", "*", "/", "%", "**", "&", "|", "^"];

fn values() -> Vec<&'static str> {
    PLAIN_VALUES.split('§').chain(ODD_VALUES.split('§')).map(str::trim).collect()
}

/// Its second formula sets `a` and `b` to the values whose numbers are `A` and `B`.
fn state() -> Vec<(Role, String)> {
    let state =
        format!("const ALL = [{}]; let a; let b; let c; fn twice(v) {{ v + v }}", values().join(", "));
    vec![(Role::Update, state), (Role::Update, "a = ALL[A]; b = ALL[B]".to_owned())]
}

fn pair(a: usize, b: usize) -> [Value; 2] {
    [a, b].map(|number| Value::Int(number as i64))
}

#[test]
fn both_engines_agree_on_every_pair() {
    let binary = COMPARISONS.iter().chain(&OPERATORS).chain(&["&&", "||", "??", "in"]);
    let mut expressions: Vec<_> = binary.map(|operator| format!("a {operator} b")).collect();
    let functions = ["min", "max", "hypot", "get", "contains", "starts_with", "ends_with"];
    expressions.extend(functions.iter().flat_map(|name| [format!("{name}(a, b)"), format!("a.{name}(b)")]));
    let unary = "abs int to_float sqrt sin cos floor ceiling round len is_empty - !";
    expressions.extend(unary.split(' ').map(|name| format!("{name}(a)")));
    let others = [
        "a[b]",
        "a.len()",
        "a.len",
        "a.is_empty",
        "a.name",
        "a.args",
        "`${a}${b}`",
        "a in 0..b",
        "[a] == [b]",
    ];
    expressions.extend(others.map(str::to_owned));

    let mut texts = state();
    texts.push((Role::Update, "print([c, c.tag])".to_owned()));
    texts.push((Role::Query, "a".to_owned()));
    texts.push((Role::Query, "X = a".to_owned()));
    texts.push((Role::Update, "c = a; c[b] = b".to_owned()));
    texts.extend(expressions.iter().map(|expression| (Role::Update, format!("c = {expression}"))));
    texts.extend(OPERATORS.map(|operator| (Role::Update, format!("c = a; c {operator}= b"))));
    texts.extend(OPERATORS.map(|operator| (Role::Query, format!("let u = a; u {operator}= b; X = u"))));
    let mut rigs = ["auto", "rhai"].map(|engine| Rig::new(engine, 1 << 20, &texts));
    assert!((0..texts.len()).all(|formula| rigs[0].is_valid(formula)));
    let values = values();
    rigs.iter_mut().for_each(|rig| assert_eq!(rig.run(0, &pair(0, 0)).errors, []));
    for (a, b) in (0..values.len()).flat_map(|a| (0..values.len()).map(move |b| (a, b))) {
        let inputs = pair(a, b);
        rigs.iter_mut().for_each(|rig| _ = rig.run(1, &inputs));
        for (formula, (_, text)) in texts.iter().enumerate().skip(3) {
            let [found, expected] = rigs.each_mut().map(|rig| {
                let outcome = rig.run(formula, &inputs);
                (outcome.errors.is_empty().then(|| rig.run(2, &inputs)), outcome)
            });
            assert_eq!(found, expected, "{text}, where a = {} and b = {}", values[a], values[b]);
        }
    }
}

#[test]
fn a_sieve_agrees_with_the_interpreter_on_every_pair() {
    let (mut texts, values) = (state(), values());
    for bound in 0..values.len() {
        texts
            .extend(COMPARISONS.map(|comparison| (Role::Query, format!("a {comparison} ALL[{bound}] && b"))));
    }
    let [mut auto, mut plain] = ["auto", "rhai"].map(|engine| Rig::new(engine, 1 << 20, &texts));
    let sift = auto.sieve((2..texts.len()).collect()).unwrap();
    let truth = values.iter().position(|value| *value == "true").unwrap();
    let mut dropped = 0;
    for (a, value) in values.iter().enumerate() {
        let inputs = pair(a, truth);
        for formula in [0, 1] {
            assert_eq!(auto.run(formula, &inputs), plain.run(formula, &inputs));
        }
        let kept = sift(&auto);
        for guard in (2..texts.len()).filter(|guard| !kept.contains(guard)) {
            let outcome = plain.run(guard, &inputs);
            assert!(
                outcome.answers == 0 && outcome.errors.is_empty(),
                "{}, where a = {value}",
                texts[guard].1
            );
            dropped += 1;
        }
    }
    assert!(dropped * 3 > values.len() * texts.len(), "{dropped}");
}
