//! A state carried over an edit.

use super::rig::Rig;

/// The `new` program, with the state in which all of the `old` one's updates have left it.
fn edit(old: &[&str], new: &[&str]) -> Result<Rig, String> {
    let mut rig = Rig::started(old);
    let start = rig.snapshot()?;
    (1..old.len()).for_each(|formula| _ = rig.update(formula));
    let edited = Rig::started(new);
    let before = edited.snapshot();
    edited.rebase(&start, &rig.snapshot()?).inspect_err(|_| assert_eq!(edited.snapshot(), before))?;
    Ok(edited)
}

#[test]
fn what_the_agent_changed_stays_and_the_rest_is_as_edited() {
    for (old, change, new, expected) in [
        ("let a = 0; let b = 0;", "a = 5", "let b = 2; let a = 1; let c = 3;", "a = 5; b = 2; c = 3"),
        ("const K = 1; let gone = 0;", "gone = 1", "const K = 2;", "K = 2"),
        ("let a = 0;", "a = 5", "const a = 1;", "a = 1"),
        ("const K = 1;", "const K = 5;", "const K = 1;", "K = 5"),
        ("const K = 1;", "const K = 5;", "const K = 2;", "K = 2"),
        ("let a = [1, 2];", "a[0] = 5", "let a = [1, 3];", "a = [5, 2]"),
        ("let a = 0.0 / 0.0; let b = 0.0;", "b = -0.0", "let a = 1; let b = 1;", "a = 1; b = -0.0"),
        (
            "let m = #{ x: 0, top: 1, old: 1, cut: 1, in1: #{ y: 0 } };",
            "m.x = 5; m.seen = 1; m.remove(\"cut\"); m.in1.y = 5",
            "let m = #{ x: 9, top: 2, cut: 2, fuel: 3, in1: #{ y: 0, z: 1 } };",
            "m = #{fuel: 3, in1: #{y: 5, z: 1}, seen: 1, top: 2, x: 5}",
        ),
    ] {
        let shown = edit(&[old, change], &[new]).unwrap().inspect();
        assert_eq!(shown.trim_end().replace('\n', "; "), expected, "{old} {change} {new}");
    }
}

#[test]
fn a_variable_that_an_update_declared_stays_while_one_does() {
    let mut rig = edit(&["", "const a = 1; let b = 2;"], &["", "let a = 0;", "a += 1"]).unwrap();
    rig.update(2);
    assert_eq!(rig.inspect(), "a = 2\n");
}

#[test]
fn edited_functions_take_hold() {
    let (first, show) = ("fn f() { 1 } fn g() { 1 }", "print([f(), g()])");
    let old = [first, "fn g() { 2 }"];
    for (later, expected) in [
        (&["fn g() {\n 2 // moved\n }", "fn g() { 3 }"][..], "[7, 2]"),
        (&["fn g() { 4 }"], "[7, 4]"),
        (&[], "[7, 1]"),
    ] {
        let new = [&["fn f() { 7 } fn g() { 1 }", show], later].concat();
        assert_eq!(edit(&old, &new).unwrap().update(1), expected);
    }
    assert!(edit(&old, &[first, "fn g() { 3 }", "fn g() { 4 }"]).err().unwrap().contains("`g`"));
}

#[test]
fn closures_go_on_sharing_what_they_shared() {
    let old = "let n = 0; let get = || n; let robot = #{ x: 0, step: || this.x += 1 };
        let up; let read; let alias; { let own = 0; up = || own += 1; read = || own; }";
    let new = old.replace("|| n", "|| n * 10").replace("x += 1", "x += 100");
    let show = "n += 1; robot.step(); alias.call(); print([get.call(), robot.x, read.call()])";
    for (change, expected) in [("", "[60, 101, 1]"), ("up.call()", "[60, 101, 2]")] {
        let mut rig = edit(&[old, "n = 5; robot.step(); alias = up", change], &[&new, show]).unwrap();
        assert_eq!(rig.update(1), expected);
    }
    let error = edit(&["let jobs = [];", "jobs.push(|| 1)"], &["let jobs = [];", "jobs.push(|| 2)"]).err();
    assert!(error.unwrap().contains("`jobs`"));
}
