//! The trees that programs parse to, whole or broken.

use jazzyk_syntax::ast::{Event, Literal, Mst};

use crate::printer;
use crate::support::load;

fn printed(text: &str) -> String {
    load(text).program.mst.as_ref().map_or("nothing".into(), printer::mst)
}

#[track_caller]
fn assert_trees(cases: &[(&str, &str)]) {
    for (text, tree) in cases {
        let loaded = load(text);
        assert!(!loaded.diagnostics.iter().any(|diagnostic| diagnostic.is_error()), "{}", loaded.rendered());
        assert_eq!(printed(text), *tree);
    }
}

#[test]
fn precedence() {
    assert_trees(&[
        ("", "nothing"),
        ("when true then nop, exit; exit 2,;", "{{{when true then skip}, exit 0}; exit 2}"),
        (
            "when true then when false then skip else exit",
            "{when true then {when false then skip else exit 0}}",
        ),
        ("when true or not true and false then {}", "{when (true or (not true and false)) then {}}"),
        ("first { skip; {skip; exit} }", "first {skip; {skip; exit 0}}"),
        (
            "when each ⊨ b(X,Y)[={ p }=] then a café () [{}]",
            "{when each |= b (X, Y) [{ p }] then a café () [{}]}",
        ),
    ]);
}

#[test]
fn an_else_when_chain_is_flat() {
    let mst = load("when true then skip else when false then skip else exit").program.mst;
    assert!(matches!(mst, Some(Mst::When { arms, otherwise: Some(_) }) if arms.len() == 2));
}

#[test]
fn where_a_formula_ends() {
    for inside in [" let a = [#{x: 1}]; ", r#" "}]" "#, r#" "\"}]" "#, " } ", " 5\"\n", ""] {
        let loaded = load(&format!("a b [{{{inside}}}] // \""));
        let Some(Mst::Update(call)) = &loaded.program.mst else { panic!("{}", loaded.rendered()) };
        assert_eq!((call.formula.text.as_str(), call.formula.span.start), (inside, 6));
    }
}

#[test]
fn most_keywords_are_free_as_names() {
    for word in
        ["declare", "module", "as", "notify", "on", "cycle", "initialize", "each", "first", "skip", "exit"]
    {
        let call = format!("{word} {word} [{{}}]");
        let text = format!(
            "declare module {word} as {word} ({word} = 1, when = true) notify {word} on cycle [{{}}]
             when {call} and |= {word} (X) [{{}}] then {call}"
        );
        assert_trees(&[(&text, &format!("{{when ({call} and |= {word} (X) [{{}}]) then {call}}}"))]);
    }
}

#[test]
fn headers_stand_before_or_after_the_mst() {
    let text =
        r#"declare module a as T (s = "x\"\d", i = -3, f = 1e2, b = false) exit notify a on finalize [{}]"#;
    let program = load(text).program;
    let values: Vec<_> =
        program.declarations[0].settings.iter().map(|setting| setting.value.clone()).collect();
    let text = Literal::String(r#"x"\d"#.into());
    assert_eq!(values, [text, Literal::Int(-3), Literal::Float(100.0), Literal::Bool(false)]);
    assert_eq!(program.notifications[0].event, Event::Finalize);
}

#[test]
fn a_broken_rule_is_dropped_whole() {
    for rule in [
        "when q m [{ X }] { a m [{ X }] }",
        "when q m [{ X }], q m [{ X }] then a m [{ X }]",
        "when q m [{ X }] then a m [{ X }] a m [{ X }]",
        "when q m (x) [{ X }] then { a m [{ X }] }",
        "when q m [{ X }] then { skip } @, a m [{ X }]",
    ] {
        assert_eq!(printed(&format!("exit 1; {rule}; exit 2")), "{exit 1; exit 2}");
        assert_eq!(printed(&format!("when true then {{ {rule} }}")), "{when true then {}}");
        assert_eq!(load(rule).diagnostics.len(), 1, "{}", load(rule).rendered());
    }
}

#[test]
fn nothing_is_left_that_may_rely_on_a_broken_part() {
    for text in ["skip }, skip", "{ skip", "declare module b asp add b [{}]", "include(`absent') skip"] {
        assert_eq!(printed(text), "nothing");
    }
}

#[test]
fn the_layout_warning_judges_the_text_as_written() {
    let macros = "define(`B', `{ skip }')define(`W', `when true then $1')define(`BOTH', `$1, $2')\n";
    let warns = |text: &str| load(&format!("{macros}{text}")).diagnostics.len() == 1;
    for text in [
        "when true then skip, exit",
        "when true then\n  skip,\n  exit",
        "when true then skip,\n               exit",
        "when true then {} else skip, exit",
        "when true then B, B",
        "W(`skip, exit')",
        "define(`C', `skip ; exit')when true then C",
        "define(`R', `when true then skip, exit')R; R",
    ] {
        assert!(warns(text), "{text}");
    }
    for text in [
        "when true then skip,\nexit",
        "when true then\n  skip,\nexit",
        "when true then skip\n, exit",
        "when true then { skip }, exit",
        "{ when true then skip }, exit",
        "{ when true then skip, }",
        "W(skip), exit",
        "W(skip) ; exit",
        "when true then B ; B",
        "define(`C', `{ skip ; exit }')when true then C",
        "BOTH(`when true then skip', exit)",
    ] {
        assert!(!warns(text), "{text}");
    }
}
