//! The `asp` module.

use std::collections::BTreeSet;

use jazzyk_tests::Jazzyk;

fn agent(rest: &str) -> Jazzyk {
    Jazzyk::agent(format!("declare module b as asp\n{rest}"))
}

#[test]
fn a_file_includes_others_beside_itself_and_sees_the_initial_constants() {
    let program = "declare module b as asp (file = \"kb/main.lp\")
notify b on initialize [{ #const n = 2. }]
del b [{ p(1). hidden(Y) :- p(Y). }],
when each |=b [{ q(X), not hidden(X) }] then print io [{ $X }],
exit";
    Jazzyk::agent(program)
        .file("kb/main.lp", "#include \"more/rules.lp\". p(1..n)")
        .file("kb/more/rules.lp", "#include \"../main.lp\". q(X) :- p(X). hidden(X) :- p(X).")
        .run()
        .has_status(0)
        .prints("2\n");
}

#[test]
fn check_points_into_an_included_file() {
    Jazzyk::subcommand("check", "add asp [{ #include \"kb.lp\". }]")
        .file("kb.lp", "p(1).\n% é\nq(X) :- not p(X).\n")
        .run()
        .has_status(2)
        .says(&["kb.lp:3:3", "'X' is unsafe"]);
}

#[test]
fn an_add_that_fails_changes_nothing() {
    let rest = "notify b on initialize [{ zero(0). }]
first {
    when |=b [{ not tried(1), zero(Z) }] then { add b [{ tried(1) }], add b [{ p. r :- p. q(1/Z). }] };
    when |=b [{ not tried(2), zero(Z) }] then { add b [{ tried(2) }], add b [{ p. q(X) :- zero(X*Z). }] };
    when |=b [{ not p, not r, not q(_) }] then print io [{ unchanged }]
}";
    let outcome = agent(rest).args("--keep-going --steps 3").run();
    outcome.has_status(1).prints("unchanged\n").says(&["1 / 0", "'X' is unsafe"]);
}

#[test]
fn each_spell_with_no_answer_set_gets_one_warning() {
    let rest = "notify b on initialize [{ :- bad. p :- undefined. }]
add b [{ bad }],
when |=b [{ p }] or poss_believes b [{ p }] or consistent b [{ }] then exit 9,
del b [{ bad }],
when not consistent b [{ }] then exit 9,
add b [{ :- not p. }],
when |=b [{ p }] or consistent b [{ }] then exit 9,
exit";
    let outcome = agent(rest).run().has_status(0).says(&["agent.jz:3:", "agent.jz:7:"]);
    assert_eq!(outcome.stderr.matches("no answer set").count(), 2);
    assert!(!outcome.stderr.contains("does not occur"));
}

#[test]
fn endless_work_is_stopped_and_the_module_goes_on() {
    let grounding = "p(0). p(X+1) :- p(X).";
    let solving = "1 { in(P,1..19) } 1 :- P = 1..20. :- in(P,H), in(Q,H), P < Q.";
    for endless in [grounding, solving] {
        let rest = format!(
            "declare module flag as asp
first {{
    when |=flag [{{ not tried }}] then {{
        add flag [{{ tried }}], add b [{{ {endless} }}], when consistent b [{{ }}] then exit 9
    }};
    del b [{{ {endless} }}], add b [{{ q :- not r. }}], when |=b [{{ q }}] then print io [{{ alive }}]
}}"
        );
        let outcome = agent(&rest).args("--max-call-time 0.5 --keep-going --steps 2").run();
        outcome.has_status(1).prints("alive\n").says(&["--max-call-time"]);
    }
}

#[test]
fn terms_nest_up_to_the_limit() {
    let nested = |depth: usize| format!("{}1{}", "f(".repeat(depth), ")".repeat(depth));
    let chain = |length: usize| format!("1{}", "+1".repeat(length));
    let bars = |depth: usize| format!("{}1{}", "|1;".repeat(depth), "|".repeat(depth));
    let program = |term: &str| {
        format!("add b [{{ p({term}). q({term}) :- p(_). }}],\nwhen |=b [{{ p(X), q(X) }}] then exit 7")
    };
    for term in [nested, chain] {
        agent(&program(&term(1000))).run().has_status(7);
    }
    for term in [nested, chain, bars] {
        for depth in [1001, 200_000] {
            agent(&program(&term(depth))).run().has_status(2).says(&["1000", "--max-nesting"]);
        }
    }
    let derived =
        "add b [{ n(0,z). n(I+1,s(X)) :- n(I,X), I < 5000. }],\nwhen |=b [{ n(5000,X) }] then exit 7";
    agent(derived).run().has_status(1).says(&["1000", "--max-nesting"]);
}

#[test]
fn a_join_over_many_facts_finds_every_answer() {
    let rest = "notify b on initialize [{ p(1..20000). q(X,f(X+1)) :- p(X). }]
when each |=b [{ p(X) }] and |=b [{ q(X,f(Y)) }] then add b [{ r(Y) }],
when each |=b [{ r(X), not p(X) }] then print io [{ $X }],
exit";
    agent(rest).run().has_status(0).prints("20001\n");
}

/// An answer set: a bit for each of `p(0..3)` and `q(0..3)`.
type World = u8;

fn holds(world: World, predicate: usize, argument: usize) -> bool {
    argument < 4 && world >> (4 * predicate + argument) & 1 == 1
}

/// Each literal, and its truth for X and Y.
type Literal = (&'static str, fn(World, usize, usize) -> bool);
const LITERALS: [Literal; 9] = [
    ("q(X)", |world, x, _| holds(world, 1, x)),
    ("not q(X)", |world, x, _| !holds(world, 1, x)),
    ("p(Y)", |world, _, y| holds(world, 0, y)),
    ("not p(Y+1)", |world, _, y| !holds(world, 0, y + 1)),
    ("not not q(Y)", |world, _, y| holds(world, 1, y)),
    ("p(_)", |world, _, _| world & 15 != 0),
    ("not q(_)", |world, _, _| world >> 4 == 0),
    ("X < Y", |_, x, y| x < y),
    ("p(X)", |world, x, _| holds(world, 0, x)),
];

/// The program is made to have just the chosen worlds, so the expected answers follow by definition.
#[test]
fn answers_follow_from_the_optimal_answer_sets() {
    let mut seed = 1u64;
    let mut below = |bound: usize| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) as usize % bound
    };
    for _ in 0..25 {
        let worlds: Vec<(World, usize)> = (0..=below(4)).map(|_| (below(256) as World, below(2))).collect();
        let mut rest = format!("add b [{{ d(0..3). 1 {{ w(0..{}) }} 1.\n", worlds.len() - 1);
        for (index, &(world, cost)) in worlds.iter().enumerate() {
            rest += &format!(":~ w({index}). [{cost}]\n");
            for bit in (0..8).filter(|bit| world >> bit & 1 == 1) {
                rest += &format!("{}({}) :- w({index}).\n", ["p", "q"][bit / 4], bit % 4);
            }
        }
        rest += "}],\n";
        let least = worlds.iter().map(|(_, cost)| *cost).min();
        let optimal = worlds.iter().filter(|(_, cost)| Some(*cost) == least);

        let mut expected = String::new();
        for query in 0..20 {
            let literals: Vec<_> = (0..=below(3)).map(|_| LITERALS[below(LITERALS.len())]).collect();
            let (is_sure, shares_y) = (below(2) == 0, below(2) == 0);
            let answers = optimal.clone().map(|&(world, _)| -> BTreeSet<_> {
                let pairs = (0..16).map(|pair| (pair / 4, pair % 4));
                let true_pairs = pairs.filter(|&(x, y)| literals.iter().all(|(_, holds)| holds(world, x, y)));
                true_pairs.map(|(x, y)| if shares_y { format!("{x} {y}") } else { x.to_string() }).collect()
            });
            for answer in answers.reduce(|a, b| if is_sure { &a & &b } else { &a | &b }).unwrap() {
                expected += &format!("{query}: {answer}\n");
            }
            let operator = if is_sure { "sure_believes" } else { "poss_believes" };
            let (list, shown) = if shares_y { ("X, Y", "$X $Y") } else { ("X", "$X") };
            let body = literals.iter().map(|(text, _)| *text).collect::<Vec<_>>().join(", ");
            rest += &format!(
                "when each {operator} b ({list}) [{{ d(X), d(Y), {body} }}] then print io [{{ {query}: {shown} }}],\n"
            );
        }
        agent(&(rest + "exit")).run().has_status(0).prints(&expected);
    }
}

#[test]
fn the_trace_says_where_a_rule_goes_once_and_again_when_that_changes() {
    let rest = "notify b on initialize [{ q(X) :- p(X). }]
add b [{ p(1) }], when |=b [{ q(1) }] then add b [{ p(2) }],
when |=b [{ q(2) }] then add b [{ { p(3) }. }],
when poss_believes b [{ q(3) }] then exit 7";
    let outcome = agent(rest).args("--trace").run().has_status(7).says(&["agent.jz:2:", "it is a choice"]);
    assert_eq!(outcome.stderr.matches("without clingo").count(), 1);
    assert_eq!(outcome.stderr.matches("it reads p/1, which needs search").count(), 1);
    let outcome = agent(rest).args("--trace --set b.engine=clingo").run().has_status(7).says(&["`engine`"]);
    assert!(!outcome.stderr.contains("without clingo"));
}

#[test]
fn a_long_chain_of_strata_follows_a_change() {
    let rules: String = (0..30_000).map(|index| format!("s{} :- not s{index}.\n", index + 1)).collect();
    let program = "declare module b as asp (file = \"chain.lp\")
when |=b [{ not s30000 }] then add b [{ s0 }], when |=b [{ s30000 }] then exit 7";
    Jazzyk::agent(program).file("chain.lp", &rules).args("--steps 1").run().has_status(7);
}

/// A bound variable keeps a guard out of the sieve.
#[test]
fn sifting_guards_does_not_change_a_seeded_run() {
    let run = |extra: &str| {
        let rule = |index: usize| {
            let atoms = [
                format!("state({index})"),
                format!("near({index},_)"),
                format!("flag{index}"),
                "state(k)".into(),
            ];
            let (atom, next) = (&atoms[index % 4], (index + 4) % 40);
            format!(
                "when poss_believes b [{{ {atom}{extra} }}] then {{ print io [{{ {index} }}], del b [{{ state({index}) }}], add b [{{ state({next}) }}] }}"
            )
        };
        let rules: Vec<_> = (0..40).map(rule).collect();
        let rest = format!(
            "notify b on initialize [{{ one(1). state(0;4;8). near(X+1,a) :- state(X). {{ flag2 }} :- state(4). }}]
when |=b [{{ one(I) }}] then {{ {}; when |=b [{{ state(9){extra} }}] then add b [{{ #const k = 9. }}] }}",
            rules.join(";\n")
        );
        agent(&rest).args("--seed 5 --steps 300").run().has_status(0).stdout
    };
    let sifted = run("");
    assert!(sifted.lines().collect::<BTreeSet<_>>().len() > 5);
    assert_eq!(sifted, run(", I = 1"));
}

fn warnings_of(rest: &str) -> String {
    Jazzyk::subcommand("check", format!("declare module b as asp (file = \"kb.lp\")\n{rest}"))
        .file("kb.lp", "door(hall, yard). { locked(D) } :- door(D, _).")
        .run()
        .has_status(0)
        .stderr
}

#[test]
fn check_names_the_predicate_that_a_query_probably_means() {
    for (query, place, asked, meant) in [
        ("door(A, B), not lokced(A)", "2:29", "lokced/1", "locked/1"),
        ("door(A)", "2:13", "door/1", "door/2"),
        ("N = #count { P : carying(P) }", "2:30", "carying/1", "carrying/1"),
        ("-visted(1; 2)", "2:14", "-visted/1", "-visited/1"),
    ] {
        let said =
            warnings_of(&format!("when |=b [{{ {query} }}] then add b [{{ carrying(1). -visited(1). }}]"));
        let wanted =
            [format!("agent.jz:{place}"), format!("makes `{asked}` true"), format!("mean `{meant}`?")];
        assert!(wanted.iter().all(|words| said.contains(words)), "{said}");
    }
}

#[test]
fn check_says_nothing_of_a_predicate_that_can_hold_or_is_like_no_other() {
    for rest in [
        "when |=b [{ docked(_) }] then add b [{ docked(1) | docked(2) :- door(_, _). }]",
        "notify b on cycle [{ #external docked(1). }] when |=b [{ docked(_) }] then exit",
        "notify b on initialize [{ #defined docked/1. }] when |=b [{ docked(_) }] then exit",
        "when |=b [{ docked(_) }] then exit; when |=b [{ door(Fact, _) }] then add b [{ Fact }]",
        "when |=b [{ docked(_) }] then add b [{ #include \"kb.lp\". }]",
        "when |=b [{ not raining, not stage2, door(docked(1), _) }] then add b [{ stage1 }]",
    ] {
        assert_eq!(warnings_of(rest), "", "{rest}");
    }
}
