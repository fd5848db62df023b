//! What GNU M4 does too.

use jazzyk_syntax::Limits;

use crate::support::{World, assert_expansions, expand_in};

#[test]
fn quotes_and_rescanning() {
    assert_expansions(&[
        ("define(`a', `b')define(`b', `c')a `a' ``a''", "c a `a'"),
        ("define(`half', `do')define(`door', `open')half()or", "open"),
        ("define(`f', `<$1>')f(  x ) f((1, 2)) f (x)", "<x > <(1, 2)> <> (x)"),
        ("define(`f', `old')f(define(`f', `new'))f", "oldf"),
        ("changequote(<<, >>)<<len(a)>> `x' changequote`x'", "len(a) `x' x"),
        ("changequote()`x'", "`x'"),
        ("define(`a', `b')changecom(`%')a // a % a\na", "b // b % a\nb"),
        ("a dnl gone\nb dnl", "a b "),
    ]);
}

#[test]
fn parameters() {
    assert_expansions(&[
        ("define(`n', `$#')n n() n(,)", "0 1 2"),
        ("define(`x', `X')define(`f', `$* $@')f(`x', y)", "X,y x,y"),
        ("define(`f', ``$0' $10 $11 $ $a')f(1,2,3,4,5,6,7,8,9,ten)", "f ten  $ $a"),
        ("shift(a, `b, c', d)", "b, c,d"),
    ]);
}

#[test]
fn builtins_that_need_arguments_are_text_without_them() {
    assert_expansions(&[(
        "define index len format shift eval include",
        "define index len format shift eval include",
    )]);
}

#[test]
fn definitions() {
    assert_expansions(&[
        ("pushdef(`a', 1)pushdef(`a', 2)define(`a', 3)a popdef(`a')a popdef(`a')a", "3 1 a"),
        ("pushdef(`a', 1)pushdef(`a', 2)undefine(`a')ifdef(`a', yes, no)", "no"),
        ("define(`size', defn(`len'))undefine(`len')size(abc) len(abc) builtin(`len', abc)", "3 len(abc) 3"),
        ("define(`a', `b $1')define(`b', `c')defn(`a')", "b $1"),
        ("define(`odd name', `<$1>')indir(`indir', `odd name', x)", "<x>"),
        ("ifdef(`__gnu__', yes) m4_len(ab) m4_ifelse(a, a, b)", "yes 2 b"),
        ("ifelse(a comment)ifelse(a, b, 1, c, c, 2, 3) ifelse(a, b, 1, 2) ifelse(a, b, 1)", "2 2 "),
    ]);
}

#[test]
fn diversions_and_the_end() {
    assert_expansions(&[
        ("divert(2)two divert(1)one divert(-1)lost divert`'divnum ", "0 one two "),
        ("divert(1)kept divert(0)undivert(1)undivert(1)end", "kept end"),
        ("m4wrap(`first ')m4wrap(`last ', `m4wrap(`again')')body ", "body last  first again"),
        ("m4wrap(`lost')divert(1)lost divert(0)kept m4exit lost", "kept "),
    ]);
}

#[test]
fn strings() {
    assert_expansions(&[
        ("len(`') len(é) index(banana, nan) index(banana, x) index(é!, !)", "0 2 2 -1 2"),
        ("substr(banana, 2) substr(banana, 1, 3) <substr(banana, 9)substr(banana, -1)>", "nana ana <>"),
        ("translit(a-cab, a-c, C-A) translit(banana, an) translit(a-b, b-, 12)", "C-ACB b a21"),
    ]);
}

#[test]
fn arithmetic() {
    assert_expansions(&[
        ("incr(2147483647) decr(0)", "-2147483648 -1"),
        ("eval(1 + 2 * 3 ** 2) eval(2 ** 3 ** 2) eval(-7 / 2) eval(-7 % 2) eval(1 << 33)", "19 512 -3 -1 2"),
        ("eval(!0 + ~0) eval(1 < 2 == 1) eval(6 & 3 | 8 ^ 1) eval(0 && 1 / 0)", "0 1 11 0"),
        ("eval(0x1F + 010 + 0b11 + 0r3:12 + 0r1:0111) eval(65536 * 65536)", "50 0"),
        ("eval(255, 16) eval(-5, 2, 6) eval(3, 1) eval(7, , 3)", "ff -000101 111 007"),
    ]);
}

#[test]
fn format() {
    assert_expansions(&[
        ("format(`%5d|%-5d|%05d|%+d|%.3d|%*d', 1, 2, -3, 4, 5, 3, 6)", "    1|2    |-0003|+4|005|  6"),
        ("format(`%#x %X %#o %u %c %.2s %%', 255, 255, 8, -1, 65, abc)", "0xff FF 010 4294967295 A ab %"),
        ("format(`%f %.1e %g %g %G', 1.5, 1250, 0.00001, 100000, inf)", "1.500000 1.2e+03 1e-05 100000 INF"),
        ("format(`%a %.1A %g', 3, 1.999, 0x1.8p1)", "0x1.8p+1 0X2.0P+0 3"),
    ]);
}

#[test]
fn patterns() {
    assert_expansions(&[
        (r"regexp(`go to room', `\<r') regexp(abc, x)", "6 -1"),
        (r"regexp(`key=value', `\(\w+\)=\(.*\)', `\2:\1:\&')", "value:key:key=value"),
        (r"regexp(abc, `a\|ab', `\&') regexp(`a(b)+', `(b)[+]') regexp(noon, `\(.\)\1')", "ab 1 1"),
        (r"patsubst(abc, `b*', -) patsubst(`a  b', ` +') patsubst(`a b', `\b', |)", "-a--c- ab |a| |b|"),
        ("patsubst(`a\nb', `^', >) patsubst(`a]-', `[^]-]', x)", ">a\n>b x]-"),
    ]);
}

#[test]
fn files() {
    assert_expansions(&[
        ("include(`lib/moves.m4')WALK", "act body [{ walk(3) }]"),
        ("include(`lib/load.m4')LOAD(`where.m4')", "\nwhere.m4:2"),
        ("sinclude(`absent.m4')undivert(`where.m4')", "\n__file__:__line__"),
        ("define(`here', `__line__')\nhere(\n) __file__", "\n2 agent.jz"),
    ]);
}

#[test]
fn only_esyscmd_is_scanned_again() {
    let mut world = World::default();
    world.allows_shell = true;
    let (source, _) =
        expand_in(&mut world, "sysval syscmd(`LEN(A)') esyscmd(`LEN(A)') sysval", Limits::default());
    assert_eq!(source.text(), "0 len(a) 1 7");
}

#[test]
fn messages_and_traces() {
    let mut world = World::default();
    let text =
        "define(`f', `<$1>')errprint(a, `b\n')dumpdef(`len', `f')traceon(`f')f debugmode(aeq)f(x)traceoff f";
    expand_in(&mut world, text, Limits::default());
    assert_eq!(world.messages, "a b\nf:\t<$1>\nlen:\t<len>\nm4trace: -1- f\nm4trace: -1- f(`x') -> `<x>'\n");
}
