//! Where the expander differs from GNU M4.

use crate::support::{assert_expansions, expanded};

#[test]
fn comments_are_the_languages_own() {
    assert_expansions(&[
        ("define(`a', `b')# a // a's\n/* a, `a */ a // a", "# b // a's\n/* a, `a */ b // a"),
        ("define(`n', `$#')n(x /* , ) */ y)", "1"),
        (r#"define(`a', `b')"ws://a" "kb/*.a" "\"//a" a"#, r#""ws://b" "kb/*.b" "\"//b" b"#),
        (r#""HOST/x" len(a) [{ HOST }] len(a)"#, r#""ws://arena:9/x" 1 [{ ws://arena:9 }] 1"#),
        ("[{ 7 // 2 }] len(a)", "[{ 7 // 2 }] 1"),
    ]);
}

#[test]
fn a_formula_is_left_alone() {
    let formulas = [
        "[{ list.len() + index(1) + dnl }]",
        "[{ it's 'q', (really }]",
        "[{ print(`n=${n}`) }]",
        r#"[{ [#{x: 1}]; "}]" + len(x) }]"#,
        r#"[={ { " }] len(x) ' }=]"#,
    ];
    let uses = ["§", "define(`A', `§')A", "define('A', '§')A", "define(`A', `$@')A(§)", "ifelse(1, 1, `§')"];
    for formula in formulas {
        for usage in uses {
            assert_eq!(
                expanded(&(usage.replace('§', formula) + " len(ab)")),
                format!("{formula} 2"),
                "in {usage}"
            );
        }
    }
}

#[test]
fn macros_expand_in_a_formula() {
    assert_expansions(&[
        ("define(`MAX', `max($1, $2)')[{ MAX(f(1, 2), a.len()) }]", "[{ max(f(1, 2), a.len()) }]"),
        ("define(`SIZE', `len($1)')[{ SIZE(x) }] SIZE(x)", "[{ len(x) }] 1"),
        ("define(`SAY', `[{ $1 }]')SAY(`len(x), y') SAY(it's)", "[{ len(x), y }] [{ it's }]"),
        ("define(`SAY', `[{ $$1 ${$1} }]')SAY(X)", "[{ $X ${X} }]"),
        ("[{ m4_eval(2 * m4_len(`a, b')) m4_ifdef(`HOST', `yes', `no') }]", "[{ 8 yes }]"),
        ("define(`ALL', `[{ p($@) q(m4_shift($@)) }]')ALL(a, b)", "[{ p(a,b) q(b) }]"),
        ("define(`index', `mine')[{ index }]", "[{ mine }]"),
        ("define(`F', `m4_ifelse(`$1', `', `', `<$1>')')[{ F(it's) F(`${n}`) }]", "[{ <it's> <`${n}`> }]"),
        ("define(`N', `m4_ifelse($1, 0, `z', `s(N(m4_decr($1)))')')[{ N(2) }]", "[{ s(s(z)) }]"),
    ]);
}

#[test]
fn a_formula_wins_over_square_quotes() {
    assert_expansions(&[(
        "changequote([, ])define([A], [p [{ a[0] }]])A [{ x }] [A]",
        "p [{ a[0] }] [{ x }] A",
    )]);
}

#[test]
fn half_a_formula_can_be_quoted() {
    assert_expansions(&[(
        "define(`OPEN', `[{')define(`CLOSE', `}]')OPEN len(x) CLOSE len(x)",
        "[{ len(x) }] 1",
    )]);
}

#[test]
fn apostrophes_quote_an_argument() {
    assert_expansions(&[
        ("define('A', 'one')define('A', 'two, it's')A one", "two, it's one"),
        ("define('F', '<$1|$2>')F('(', ')') F(',', '')", "<(|)> <,|>"),
        ("define('F', '<$1>')define('G', 'F('a, b')')G", "<a, b>"),
        ("define(`F', `<$1>')define(`G', `F('X') F('$1')')G(Y)", "<X> <Y>"),
        ("define(`F', `<$1|$2>')F(', `x')", "<'|x>"),
    ]);
}

#[test]
fn braces_quote_an_argument_and_stay() {
    assert_expansions(&[
        ("define('A', { B, { B } })define('B', 'b')A", "{ b, { b } }"),
        ("define('A', { a, { B, B } })define('B', 'b')define(`F', `$#: $1')F(A, A)", "2: { a, { b, b } }"),
        ("define(`F', `$#')F({, a) F(a {b, c})", "2 2"),
        ("define('A', // why\n { a, b })A", "// why\n { a, b }"),
        (r#"define('A', { /* it's } */ [{ ' }], "}" })A"#, r#"{ /* it's } */ [{ ' }], "}" }"#),
        ("define(`IF', `ifelse(1, 1, `$1')')IF({ /* it's */ len('a b'), b })", "{ /* it's */ 3, b }"),
    ]);
}
