//! Encodings, and the way from expanded text back to where it was written.

use jazzyk_syntax::{Diagnostic, File, Span, closest};

use crate::support::load;

#[test]
fn every_encoding_and_line_end_reads_alike() {
    let text = "\u{FEFF}a\r\n⊨\r𝄞\n";
    let utf16 = |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    for bytes in [text.into(), text[3..].into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        assert_eq!(File::decode("a.jz".into(), &bytes).unwrap().text, "a\n⊨\n𝄞\n");
    }
}

#[test]
fn positions_are_exact_through_arguments_calls_and_includes() {
    let loaded = load(
        "include(`lib/moves.m4')define(`SAY', `print io [{ é $1 after }]')\n\
         define(`TWICE', `SAY(substr(`$1', 1)), WALK')\n\
         TWICE(xword), print io [{ HOST }]",
    );
    let position = |wanted| loaded.source.position(loaded.span(wanted, 0)).to_string();
    assert_eq!(position("after"), "agent.jz:1:56");
    assert_eq!(position("ord"), "agent.jz:3:9");
    assert_eq!(position("walk"), "lib/moves.m4:1:48");
    assert_eq!(position("3"), "lib/speed.m4:1:18");
    assert_eq!(position("arena"), "<command line>:1:14");
}

#[test]
fn a_macro_captures_only_what_its_caller_bound() {
    let loaded = load("define(`INNER', `inner')define(`M', `own INNER $1 used')outer M(passed) M()");
    let capturing = |mention, nth, binder| {
        loaded.source.macro_capturing(loaded.span(mention, nth), loaded.span(binder, 0))
    };
    assert_eq!(capturing("used", 0, "outer"), Some("M"));
    assert_eq!(capturing("used", 0, "passed"), Some("M"));
    assert_eq!(capturing("used", 1, "own"), Some("M"));
    assert_eq!(capturing("inner", 0, "own"), Some("INNER"));
    assert_eq!(capturing("used", 0, "own"), None);
    assert_eq!(capturing("used", 0, "inner"), None);
    assert_eq!(capturing("passed", 0, "outer"), None);
}

#[test]
fn a_long_recursion_is_still_the_macros_own() {
    let loaded = load("define(`R', `ifelse($1, 0, bound, `R(decr($1))') used')R(500)");
    for nth in 0..=500 {
        assert_eq!(loaded.source.macro_capturing(loaded.span("used", nth), loaded.span("bound", 0)), None);
    }
}

#[test]
fn a_huge_line_is_cut_and_keeps_its_column() {
    let text = load(&format!("/*{}*/ @ /*{0}*/", "é".repeat(1_000_000))).rendered();
    assert!(text.contains("agent.jz:1:1000006") && text.len() < 600, "{text}");
}

#[test]
fn control_characters_do_not_reach_the_terminal() {
    let loaded = load("a b [{ \x1B[2J \u{9B} \u{202E} }]");
    let error = Diagnostic::error(Span { start: 0, end: 1 }, "\x1B[2J").with_help("\x07");
    let text = loaded.source.render(&error, false);
    assert!(!text.contains(|c: char| c != '\n' && (c.is_control() || c == '\u{202E}')), "{text:?}");
    let coloured = loaded.source.render(&error, true);
    assert!(
        !coloured.contains("\x1B[2J") && coloured.lines().count() == text.lines().count(),
        "{coloured:?}"
    );
}

#[test]
fn slips_find_their_word() {
    let words = ["add", "del", "beliefs", "goals", "Pos", "X"];
    let found =
        ["ad", "belief", "beleifs", "Poss", "GOALS", "x", "Y", "remove"].map(|slip| closest(slip, words));
    let expected = ["add", "beliefs", "beliefs", "Pos", "goals", "X", "", ""];
    assert_eq!(found.map(Option::unwrap_or_default), expected);
}
