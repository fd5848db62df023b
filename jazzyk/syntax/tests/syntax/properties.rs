//! Seeded random inputs.

use std::time::Duration;

use jazzyk_syntax::{Diagnostic, File, Limits, Source, Span};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::printer;
use crate::support::{expanded, load, load_with};

const MACRO_PIECES: &str = "define( pushdef( ifelse( defn( indir( shift( substr( translit( patsubst( regexp( \
    format( eval( m4_len( m4wrap( divert( undivert changequote( changecom( include( dnl A A( B `A' `B' 'A' \
    ` ' , , ) ) ) ( $1 $@ $# $0 [{ }] [={ }=] { } \" \\ // /* */ 1 -1 % %*d \\( \\) * é";
const LANGUAGE_PIECES: &str = "declare module as notify on cycle when when each then then else first skip exit \
    and or not true a a b X |= [{x}] [{x}] [{ { { } } ( ) ; ; , , = 7 999 \"s\" \" # @ “ \u{A0}";

fn soup(pieces: &'static str, glue: &'static [&'static str]) -> impl Strategy<Value = String> {
    let piece = (select(pieces.split(' ').collect::<Vec<_>>()), select(glue));
    vec(piece, 0..40).prop_map(|pieces| pieces.into_iter().flat_map(<[&str; 2]>::from).collect())
}

fn call(operators: &'static [&'static str]) -> impl Strategy<Value = String> {
    let modules = select(&["b", "module", "on", "first", "skip"][..]);
    let variables = select(&["", "() ", "(X, Y) "][..]);
    let text = select(&["", " it's ", r#" "}]" "#, " [#{a: len(b)}] ", "`,\n"][..]);
    (select(operators), modules, variables, text).prop_map(|(operator, module, variables, text)| {
        format!("{operator} {module} {variables}[{{{text}}}]")
    })
}

/// Written just as `printer` writes it.
fn query() -> impl Strategy<Value = String> {
    prop_oneof![any::<bool>().prop_map(|value| value.to_string()), call(&["|=", "sense", "each"])]
        .prop_recursive(3, 10, 3, |inner| {
            prop_oneof![
                inner.clone().prop_map(|query| format!("not {query}")),
                (vec(inner, 2..4), select(&[" and ", " or "][..]))
                    .prop_map(|(all, by)| format!("({})", all.join(by))),
            ]
        })
}

fn mst() -> impl Strategy<Value = String> {
    let simple = select(&["skip", "exit 0", "exit 255", "{}"][..]).prop_map(String::from);
    prop_oneof![simple, call(&["add", "notify", "exit"])].prop_recursive(4, 30, 3, |inner| {
        let arm = (select(&["", "each "][..]), query(), inner.clone())
            .prop_map(|(each, query, then)| format!("when {each}{query} then {then}"));
        prop_oneof![
            (vec(inner.clone(), 2..4), select(&[", ", "; "][..]))
                .prop_map(|(all, by)| format!("{{{}}}", all.join(by))),
            vec(inner.clone(), 1..3).prop_map(|all| format!("first {{{}}}", all.join("; "))),
            (vec(arm, 1..3), vec(inner, 0..2))
                .prop_map(|(arms, last)| format!("{{{}}}", [arms, last].concat().join(" else "))),
        ]
    })
}

fn small_limits() -> Limits {
    Limits { source_bytes: 1 << 16, nesting: 20, macro_time: Duration::from_millis(1) }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_expander_never_panics(text in soup(MACRO_PIECES, &["", "", "", " ", "\n"]), closers in 0..6usize) {
        load_with(&(text + &")".repeat(closers)), small_limits()).rendered();
    }

    #[test]
    fn the_parser_never_panics(text in soup(LANGUAGE_PIECES, &[" ", "\n"])) {
        load_with(&text, small_limits()).rendered();
    }

    #[test]
    fn any_bytes_decode_or_render(start in select(vec![&b""[..], b"\xFF\xFE", b"\xFE\xFF"]), rest: Vec<u8>) {
        match File::decode("a.jz".into(), &[start, &rest].concat()) {
            Ok(file) => load_with(&file.text, small_limits()).rendered(),
            Err(error) => Source::default().render(&error, true),
        };
    }

    #[test]
    fn any_span_renders(text in soup(MACRO_PIECES, &["", "\n", "\t"]), start in 0..99u32, end in prop_oneof![0..99u32, any::<u32>()]) {
        for source in [load_with(&text, small_limits()).source, Source::default()] {
            for span in [Span { start, end }, Span { start: end, end: start }] {
                source.render(&Diagnostic::error(span, "here"), false);
                source.position(span);
                source.macro_capturing(span, span);
            }
        }
    }

    #[test]
    fn printed_trees_parse_back(text in mst()) {
        let loaded = load(&text);
        prop_assert_eq!(loaded.rendered(), "");
        prop_assert_eq!(loaded.program.mst.as_ref().map(printer::mst), Some(text));
    }

    #[test]
    fn a_program_survives_being_a_macros_body(text in mst()) {
        prop_assert_eq!(&expanded(&format!("define(`M', `{text}')M")), &text);
        prop_assert_eq!(expanded(&format!("define('M', {{{text}}})M")), format!("{{{text}}}"));
    }

    #[test]
    fn a_program_with_a_hole_never_panics(text in mst(), hole: prop::sample::Index) {
        let mut words: Vec<_> = text.split(' ').collect();
        words.remove(hole.index(words.len()));
        load(&words.join(" ")).rendered();
    }
}
