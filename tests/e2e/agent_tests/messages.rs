//! What a failure and a broken test file look like.

use jazzyk_tests::Jazzyk;

use super::testing;

const GUARD: &str = "declare module body as socket
declare module beliefs as asp
when sense body [{ see(Thing, Far) }] then {
    add beliefs [{ near(Thing, Far) }], act body [{ point(Thing) }], print io [{ a $Thing }]
} else when sense body [{ night }] then exit 4";

#[test]
fn a_failure_says_what_happened() {
    let tests = r#"test "state" {
    assume sense body [{ see(fox, 7) }],
    step 2,
    expect |=beliefs [{ near(fox, D) }] and |=rhai [{ D < 5 }]
}
test "never" { assume sense body [{ see(fox, 7) }], expect never did act body [{ point(X) }] }
test "a slip in a percept" { assume sense body [{ see(fox) }], expect eventually did act body [{ point(fox) }] }
test "exit" { assume sense body [{ night }], expect eventually exit }
test "error" { assume sense body [{ see(fox, 0.5) }], step }"#;
    let outcome = testing(GUARD, tests).run().has_status(1);
    insta::assert_snapshot!(outcome.stdout + &outcome.stderr);
}

#[test]
fn a_mistake_in_a_test_is_located_and_explained() {
    let statements = r#"test "a" { step expect true }
test "b" { step; stp, add beliefs [{ p }], step 0, step 2 seconds, wait 5, given, expect }
test "c" { expect eventualy true, expect true within 2 steps, expect always true for 3, expect never exit }
test "d" { expect true and, expect exit 256 }
test "did" { expect did not act body [{ point(a) }] }
test "d" {},
tset "e" { step }
test f { step }
test "g" seeds none { step }
test "h" { given { skip }
"#;
    let formulas = r#"test "a" {
    assume sense body [{ see(fox, 1 + 2) }], assume sense body [{ see(Thing, 1) }], assume sens body [{ a }],
    assume sense body [{ far = 3 }], assume line io [{ ada }],
    expect did act body [{ piont(fox) }], expect did act body [{ 3 }]
}"#;
    let jazzyk = testing(GUARD, statements)
        .file("b.test.jz", format!("include(`agent.jz')\n{formulas}"))
        .file("c.test.jz", "include(`agent.jz') test \"a\" { expect did add beliefs [{ p }] }")
        .file("d.test.jz", "test \"a\" { expect |=beliefs [{ p }] }")
        .file("e.test.jz", "include(`agent.jz') test \"the others still run\" { step }");
    let outcome = jazzyk.run().has_status(2);
    insta::assert_snapshot!(outcome.stdout + &outcome.stderr);
}

#[test]
fn a_type_in_place_of_the_programs_module_is_an_error() {
    let run = |statement: &str| testing(GUARD, &format!("test \"t\" seeds 1 {{ {statement} }}")).run();
    run("expect not believes asp [{ p }]").has_status(2).says(&["no module `asp`", "mean `beliefs`?"]);
    run("assume sense socket [{ night }]").has_status(2).says(&["agent.test.jz:2:", "mean `body`?"]);
    let own = "declare module notes as asp
        test \"t\" { given add notes [{ p }], expect |=rhai [{ true }] and now clock [{ T }] }";
    assert_eq!(testing(&format!("declare module m as rhai {GUARD}"), own).run().has_status(0).stderr, "");
}

#[test]
fn what_the_program_could_never_match_gets_a_warning() {
    let program = format!("notify io on initialize [{{ hello }}] {GUARD}, log io [{{ one\n two }}]");
    let cases = [
        ("expect not did print io [{ helo }]", true),
        ("expect not did print io [{ b $_ }]", true),
        ("expect not did print io [{ two }]", true),
        ("expect not did log io [{ one\n tow }]", true),
        ("expect not did log io [{ two }] and not did print io [{ a fox }]", false),
        ("expect did print io [{ h${_}l$X }] and not did print io [{ $_ fox }]", false),
        ("assume sense body [{ sea(fox, 1) }]", true),
        ("assume once sense body [{ night; see(fox) }]", true),
        ("assume not sense body [{ nihgt }]", true),
        ("assume sense body [{ night; see(_, [1]) }], assume not sense body [{ _; see(fox, _) }]", false),
    ];
    for (statement, warns) in cases {
        let outcome = testing(&program, &format!("test \"t\" seeds 1 {{ {statement} }}")).run().has_status(0);
        assert_eq!(outcome.stderr.contains("of the program can match this"), warns, "{statement}");
    }
    let scripted = testing("update rhai [{ print(1) }]", "test \"t\" { step, expect did print io [{ 1 }] }");
    assert_eq!(scripted.run().has_status(0).stderr, "");
}

#[test]
fn nesting_has_its_limit() {
    let deep = |open: &str, inner: &str, close: &str| open.repeat(5000) + inner + &close.repeat(5000);
    for statement in [
        format!("given {}", deep("{", "skip", "}")),
        format!("expect {}", deep("(", "true", ")")),
        format!("assume sense body [{{ {} }}]", deep("f(", "x", ")")),
    ] {
        let jazzyk = || -> Jazzyk { testing(GUARD, &format!("test \"t\" seeds 1 {{ {statement} }}")) };
        jazzyk().run().says(&["--max-nesting"]).has_status(2);
        jazzyk().args("--max-nesting 6000").run().has_status(0);
    }
}

#[test]
fn no_damage_to_a_test_file_makes_it_panic() {
    let sound = r#"include(`agent.jz') test "é" seeds 1 {
        assume once sense body [{ see("é\u00e9\"", {k: [-1.5e3, (a,)]}); _ }], world { skip ; skip },
        assume not sense body [{ see(_, f (1)) }], assume line io [{ "é" }], wait 0.1 seconds,
        expect never did print io [{ é${X}$_ $$ }] or did act body [{ point(X) }] for 1 step, expect exit 1 }"#;
    let characters: Vec<_> = sound.chars().collect();
    let mut jazzyk = testing(GUARD, "").file("agent.test.jz", sound);
    for at in 20..characters.len() {
        let rest = &characters[(at + 1 + at % 3 * 4).min(characters.len())..];
        let damaged = String::from_iter(characters[..at].iter().chain(rest));
        jazzyk = jazzyk.file(&format!("{at}.test.jz"), damaged);
    }
    let outcome = jazzyk.args("--seed 1").run().has_status(2);
    assert!(outcome.stdout.contains("agent.test.jz\n  FAILED"), "{}", outcome.stderr);
    assert!(!outcome.stderr.contains("panic"), "{}", outcome.stderr);
}
