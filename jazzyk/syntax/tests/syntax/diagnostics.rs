//! Each diagnostic as the user sees it.

use jazzyk_syntax::{File, Source};

use crate::support::load;

fn transcript(programs: &[&str]) -> String {
    let shown = programs.iter().map(|program| {
        let rendered = load(program).rendered();
        assert!(!rendered.is_empty(), "{program} has no diagnostic");
        format!("===== source\n{program}\n----- report\n{rendered}\n")
    });
    shown.collect()
}

#[test]
fn queries() {
    let shown = transcript(&[
        "when true print io [{ a }]",
        "when true { skip }",
        "when |=b [{ p }] than skip",
        "when |=b [{ p }], |=b [{ q }] then skip",
        "when true && true then skip; when true || true then skip; when !true then skip",
        "when then skip",
        "when (true then skip",
        "when true) then skip",
        "when true",
        "when |=b (x, Y) [{ p }] then skip; when |=b (X Y) [{ p }] then skip",
        "|=b [{ p }]",
        "add b [{ p }] then skip",
    ]);
    insta::assert_snapshot!(shown);
}

#[test]
fn statements() {
    let shown = transcript(&[
        "print io [{ a }]\nprint io [{ b }]",
        "when true then",
        "when true then skip; else skip",
        "when true then skip, skip else skip",
        "skip;; skip",
        "skip and skip; skip or skip",
        "(skip)",
        "print io [{ a }].",
        "first {}; first skip",
        "exit 256; exit -1; exit(1)",
        "print [{ a }]",
        "print io { a }",
    ]);
    insta::assert_snapshot!(shown);
}

#[test]
fn unknown_words() {
    let shown = transcript(&[
        "wen true then skip",
        "if true then skip",
        "WALK\nprint io [{ a }]",
        "define(`WALK', `skip')WALKK; RUN(1)",
        "WALK; define(`WALK', `skip')",
        "define (`A', `skip')",
    ]);
    insta::assert_snapshot!(shown);
}

#[test]
fn braces_and_formulas() {
    let shown = transcript(&[
        "when true then {\n    when true then {\n        skip\n}",
        "skip }",
        "print io [{ { }]",
        "print io [={ a }]",
        "print io [{ 5\" }], print io [{ 6\" }]",
    ]);
    insta::assert_snapshot!(shown);
}

#[test]
fn characters() {
    let shown = transcript(&[
        "# a comment\nskip",
        "% a comment",
        "skip \u{A0}",
        "exit $1",
        "exit'",
        "declare module b as asp (file = “a.lp”)",
        "declare module b as asp (file = \"a.lp)",
        "skip `/*'",
    ]);
    insta::assert_snapshot!(shown);
}

#[test]
fn headers() {
    let shown = transcript(&[
        "skip;\ndeclare module b as asp\nskip",
        "declare module b as asp;",
        "declar module b as asp",
        "declare b as asp",
        "declare module b as\nprint io [{ a }]",
        "declare module when as asp",
        "declare module b as asp (file = a.lp)",
        "declare module b as asp (a = 1 b = 2)",
        "declare module b as asp (a = 99999999999999999999)",
        "notify b on initialise [{ a }] notify b on start [{ a }]",
        "notify b initialize [{ a }]",
        "notify b on cycle\nprint io [{ a }]",
    ]);
    insta::assert_snapshot!(shown);
}

#[test]
fn layout() {
    let shown =
        transcript(&["when true then skip, exit", "when true then\n    skip\nelse\n    skip,\n    exit"]);
    insta::assert_snapshot!(shown);
}

#[test]
fn unfinished_macros() {
    let shown = transcript(&[
        "define(`A', `skip)",
        "define(`A', `skip'",
        "define(`A', [{ a )",
        "skip /* a",
        "define(‘A’, ‘skip’)",
    ]);
    insta::assert_snapshot!(shown);
}

#[test]
fn chains_of_calls() {
    let shown = transcript(&[
        "define(`INNER', `exit 300')\ndefine(`OUTER', `skip, INNER')\nOUTER; OUTER",
        "define(`R', `ifelse($1, 0, `exit 300', `R(decr($1))')')\nR(5000)",
        "define(`A', `ifelse($1, 0, `exit 300', `B(decr($1))')')\ndefine(`B', `A($1)')\nA(5000)",
        "print io HOST",
    ]);
    insta::assert_snapshot!(shown);
}

#[test]
fn limits() {
    let shown = transcript(&[
        "define(`LOOP', `{ LOOP }')\nLOOP",
        "define(`LOOP', `skip, LOOP')\nLOOP",
        "include(`itself.m4')",
        "format(%99999999s)",
    ]);
    insta::assert_snapshot!(shown);
}

#[test]
fn builtins() {
    let shown = transcript(&[
        "ifdef(a) len(a, b) ifelse(a, b) ifelse(a, b, c, d, e) m4exit(3)",
        "incr(x) decr() eval(1 / 0) eval(2 ** -1) eval(1 +) eval(1, 99) eval(1 += 1)",
        "format(%q %d, x) indir(`nope') builtin(`nope') dumpdef(`nope') debugmode(z) mkstemp(a)",
        "regexp(a, `\\(') patsubst(a, a, `\\1\\') defn(`len', `len') define(defn(`len')) debugfile(a)",
        "regexp(format(%40s), `\\( \\| \\)*\\1x')",
        "substr(é, 1)",
    ]);
    insta::assert_snapshot!(shown);
}

#[test]
fn the_world() {
    insta::assert_snapshot!(transcript(
        &["include(`absent.m4')", "include(`latin1.m4')", "esyscmd(`date')",]
    ));
}

#[test]
fn encodings() {
    let files: [&[u8]; 5] = [
        b"skip\r\n// caf\xE9 au lait",
        b"s\0k\0",
        b"\xFF\xFE\0\0",
        b"\xFF\xFEa\0\0\xD8b\0",
        b"\xFE\xFF\0a\0",
    ];
    let shown = files.map(|bytes| {
        let error = File::decode("agent.jz".into(), bytes).unwrap_err();
        format!(
            "===== source\n{}\n----- report\n{}\n",
            bytes.escape_ascii(),
            Source::default().render(&error, false)
        )
    });
    insta::assert_snapshot!(shown.join("\n"));
}
