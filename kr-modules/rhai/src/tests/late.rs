//! Formulas that come while an instance lives.

use jazzyk_sdk::{Role, Value};

use super::rig::{Outcome, Rig};

fn late(rig: &mut Rig, role: Role, text: &str) -> Outcome {
    let formula = rig.add(role, text);
    rig.run(formula, &[1.into(), 2.into()])
}

#[test]
fn a_late_query_has_closures_functions_and_chance() {
    let mut rig = Rig::started(&["let xs = [1, 2];"]);
    for (query, expected) in [
        ("let k = 1; let up = || k += 1; up.call(); X = k + 1", 3),
        ("X = xs.map(|x| x + xs[0])[1]", 3),
        ("fn len(v) { 9 } X = len(xs)", 9),
    ] {
        assert_eq!(
            late(&mut rig, Role::Query, query).values,
            format!("{:?}", [Value::Int(expected)]),
            "{query}"
        );
    }
    let roll = rig.add(Role::Query, "X = rand()");
    let [a, b, c] = [1, 2, 1].map(|draws| {
        rig.draws = draws;
        rig.run(roll, &[0.into(), 0.into()]).values
    });
    assert!(a != b && a == c);
}

#[test]
fn a_late_update_declares_variables_and_redefines_functions() {
    let start = "let xs = [1]; fn size() { 0 } fn measure() { size() }";
    let mut rig = Rig::started(&[start, "print(xs.measure())", "xs[0] = A / 0"]);
    let before = rig.snapshot().unwrap();
    assert_eq!(late(&mut rig, Role::Update, "let A = 4; fn size() { xs.len() + A }").errors, []);
    assert_eq!(rig.update(1), "5");
    assert!(rig.run(2, &[8.into(), 0.into()]).errors[0].cause().contains("8 / 0"));
    assert_eq!(rig.inspect(), "A = 4\nxs = [1]\n");
    rig.restore(&before).unwrap();
    assert_eq!((rig.update(1), rig.inspect()), ("0".to_owned(), "xs = [1]\n".to_owned()));
}

#[test]
fn a_late_update_cannot_undo_what_running_formulas_rely_on() {
    let mut rig = Rig::started(&["const K = 1; fn steady() { 1 }"]);
    for (update, named) in [
        ("let K = 2;", "`K`"),
        ("fn abs(v) { 0 }", "`abs`"),
        ("fn steady() { rand() }", "`steady`"),
        ("let (", "variable"),
        ("missing = 1", "`missing`"),
    ] {
        assert!(late(&mut rig, Role::Update, update).errors[0].cause().contains(named), "{update}");
    }
    assert_eq!(late(&mut rig, Role::Query, "abs(-K) == steady()").answers, 1);
}
