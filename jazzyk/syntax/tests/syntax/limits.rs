//! Each limit at its value and past it, and long inputs that are within all of them.

use std::time::Duration;

use jazzyk_syntax::Limits;

use crate::support::{expanded, load, load_with};

const LONG: usize = 100_000;

fn nested(opener: &str, core: &str, closer: &str, depth: usize) -> String {
    opener.repeat(depth) + core + &closer.repeat(depth)
}

#[test]
fn nesting() {
    let programs: [fn(usize) -> String; 8] = [
        |depth| nested("{", "skip", "}", depth),
        |depth| nested("when true then first {", "skip", "}", depth),
        |depth| nested("when true then ", "skip", "", depth),
        |depth| format!("when {} then skip", nested("not ", "true", "", depth)),
        |depth| format!("when {} then skip", nested("(true and ", "true", ")", depth)),
        |depth| format!("define(`I', `$1'){}", nested("I(", "skip", ")", depth)),
        |depth| format!("define(`N', `ifelse($1, 1, skip, `N(decr($1)); skip') ')N({depth})"),
        |depth| format!("exit eval({})", nested("(", "1", ")", depth)),
    ];
    for program in programs {
        assert_eq!(load(&program(1000)).rendered(), "");
        for depth in [1001, LONG] {
            let loaded = load(&program(depth));
            let text = loaded.rendered();
            assert_eq!(loaded.diagnostics.len(), 1, "{text}");
            assert!(
                ["1000", "--max-nesting", "agent.jz:1:"].iter().all(|part| text.contains(part)),
                "{text}"
            );
        }
    }
}

#[test]
fn chains_are_not_nesting() {
    for text in [
        "skip; ".repeat(LONG),
        "when true then skip,\n".repeat(LONG),
        "when true then skip else ".repeat(LONG) + "skip",
        format!("when {} true then skip", "not true and (true) or ".repeat(LONG)),
        format!("indir({}`ifelse', 1, 1, skip)", "`indir', ".repeat(LONG)),
    ] {
        assert_eq!(load(&text).rendered(), "");
    }
}

#[test]
fn a_tail_call_is_not_nesting() {
    let text = format!("define(`UP', `$1 ifelse($1, {LONG}, , `UP(incr($1))')')UP(1)");
    assert_eq!(expanded(&text).split_whitespace().count(), LONG);
}

#[test]
fn a_call_that_repeats_after_a_change_is_not_endless() {
    assert_eq!(expanded("define(`n', 0)define(`L', `define(`n', incr(n))ifelse(n, 99, n, `L')')L"), "99");
    assert_eq!(expanded("define(`A', `a')define(`B', `A A A A')B B"), "a a a a a a a a");
}

#[test]
fn size() {
    let limits = Limits { source_bytes: 1 << 20, ..Limits::default() };
    let fits = |text: &str| {
        let rendered = load_with(text, limits).rendered();
        assert!(
            rendered.is_empty() || (rendered.contains("1 MiB") && rendered.contains("--max-source")),
            "{rendered}"
        );
        rendered.is_empty()
    };
    assert!(fits(&" ".repeat(1 << 20)) && !fits(&" ".repeat((1 << 20) + 1)));
    assert!(fits("format(%1048576s)") && !fits("format(%1048577s)"));
    for text in [
        "define(`L', `L(`$1$1')')L(x)",
        "define(`L', `L($@, $@)')L()",
        "define(`L', `pushdef(`a')L')L",
        "define(`L', `m4wrap(x)L')L",
        "define(`L', `divert($1)format(%999s)L(incr($1))')L(1)",
        "eval(2000000000, 1)",
        "format(%.2000000000f, 1)",
        "patsubst(format(%9999s), ` ', format(%9999s))",
    ] {
        assert!(!fits(text), "{text}");
    }
}

#[test]
fn time() {
    let limits = Limits { macro_time: Duration::from_millis(2), ..Limits::default() };
    let text = load_with("define(`COUNT', `COUNT(incr($1))')COUNT(0)", limits).rendered();
    assert!(["0.002 s", "--max-macro-time", "`COUNT`"].iter().all(|part| text.contains(part)), "{text}");
}

/// Any of these would take minutes if it took quadratic time.
#[test]
fn floods_of_mistakes_are_quick_and_cut_short() {
    for piece in
        ["[{ ", "`[{ a' ", "a b [{ \\\" }],", "`", "skip skip;", "@;", "}", "# a\n", "declare;", "incr(x)"]
    {
        let loaded = load(&piece.repeat(LONG));
        assert!(loaded.diagnostics.len() <= 51 && loaded.rendered().len() < 50_000, "{piece}");
    }
}
