//! The `rhai` module.

use std::time::Duration;

use jazzyk_tests::{Jazzyk, Outcome, Signal};

/// Line 2 is `state`, and line 3 is `mst`.
fn program(state: &str, mst: &str) -> String {
    format!("declare module m as rhai\nnotify m on initialize [{{ {state} }}]\n{mst}")
}

fn step(state: &str, mst: &str) -> Outcome {
    Jazzyk::agent(program(state, mst)).args("--steps 1").run()
}

/// Each query's values of `X`, on one line.
fn assert_answers(state: &str, cases: &[(&str, &str)]) {
    let ask = |(query, _): &(&str, &str)| {
        format!("when each query m [{{ {query} }}] then print io [{{ $X }}],\nprint io [{{ --- }}],\n")
    };
    let output = step(state, &cases.iter().map(ask).collect::<String>()).has_status(0).stdout;
    let found: Vec<_> =
        output.split_terminator("---\n").map(|lines| lines.trim().replace('\n', " ")).collect();
    assert_eq!(found.len(), cases.len());
    for ((query, expected), found) in cases.iter().zip(found) {
        assert_eq!(found, *expected, "{query}");
    }
}

/// In each formula, `▸` stands where the error must point.
fn assert_errors(state: &str, frame: &str, status: i32, cases: &[(&str, &str)]) {
    for (formula, message) in cases {
        let mst = frame.replace('…', formula);
        let place = format!("agent.jz:3:{}", mst.chars().position(|c| c == '▸').unwrap() + 1);
        let Outcome { status: found, stderr, .. } = &step(state, &mst.replace('▸', ""));
        let is_right = *found == status && stderr.contains(message) && stderr.contains(&format!("{place}\n"));
        assert!(
            is_right && !stderr.contains("position"),
            "{formula}: not {place}, {message}\n{found}: {stderr}"
        );
    }
}

const QUERY: &str = r#"when query m [{ B = [1] }] and query m [{ … }] then skip"#;
const UPDATE: &str = r#"when query m [{ B = [1] }] then update m [{ … }]"#;

#[test]
fn truth_follows_the_last_value_or_assignment() {
    let true_ones = ["", "true;", "2", "\"\"", "[]", "X = 0;", "if true { X = 0 }", "return 1; false"];
    let more_true_ones = ["try { throw 1 } catch { X = 0 }", "switch 1 { 1 => { X = 0 } }", "X += 0"];
    let false_ones =
        ["false", "false;", "0", "0.0", "()", "let y = 1", "let y; y = 1", "if false { X = 1 }", "return"];
    for (tails, expected) in [(&true_ones[..], "0"), (&more_true_ones, "0"), (&false_ones, "")] {
        let queries: Vec<_> = tails.iter().map(|tail| format!("X = 0; {tail}")).collect();
        assert_answers("", &queries.iter().map(|query| (query.as_str(), expected)).collect::<Vec<_>>());
    }
    assert_answers("", &[("X = false", "false"), ("if false { X = 1 }", "")]);
}

#[test]
fn one_of_backtracks_in_order() {
    assert_answers(
        "let rows = [[1, 2], [], [3]]; fn counter() { let n = 0; || { n += 1; n } }",
        &[
            ("X = one_of([3, 1, 3])", "3 1 3"),
            ("X = one_of([])", ""),
            ("try { X = one_of([]) } catch { X = 9 }", ""),
            ("X = one_of(0..6); X % 2 == 1;", "1 3 5"),
            ("X = one_of(2..=3)", "2 3"),
            ("X = one_of(3..3)", ""),
            ("X = one_of(range(6, 0, -2))", "6 4 2"),
            (
                "X = one_of(9223372036854775806..=9223372036854775807)",
                "9223372036854775806 9223372036854775807",
            ),
            ("A = one_of([1, 2]); C = one_of([10, 20]); X = A + C", "11 21 12 22"),
            ("R = one_of(rows); X = one_of(R)", "1 2 3"),
            ("X = one_of(one_of(rows))", "1 2 3"),
            ("X = [one_of(0..2), one_of(0..2)]", "(0,0) (0,1) (1,0) (1,1)"),
            ("A = one_of(0..2); if A == 0 { X = one_of([5, 6]) } else { X = 7 }", "5 6 7"),
            ("let seen = []; A = one_of(1..4); seen.push(A); X = seen", "(1,) (2,) (3,)"),
            ("let next = counter(); A = one_of(0..3); X = next.call()", "1 1 1"),
            ("let ys = [1, 2, 3]; A = one_of(ys.drain(0..2)); X = [A, ys]", "(1,(3,)) (2,(3,))"),
            ("X = one_of(1..4); if X == 2 { return false } true", "1 3"),
        ],
    );
}

#[test]
fn terms_are_their_text_and_keep_their_parts() {
    assert_answers(
        r#"let t = term("at", term("box"), "s", [1, 2]); let b = term("box"); let m = #{ box: 7 };"#,
        &[
            ("X = t", r#"at(box,"s",(1,2))"#),
            (
                r#"X = [b == "box", "box" == b, b != "box", b == "bo", b == 1, b == term("box")]"#,
                "(true,true,false,false,false,true)",
            ),
            (r#"X = `${b} ${[b]} ${#{ k: b }}` + b + (b + "!")"#, r#"box [box] #{"k": box}boxbox!"#),
            (
                r#"X = ["box" in [b], b in ["box"], [1, b].index_of("box"), ["a"].index_of(b), [b] == ["box"]]"#,
                "(true,true,1,-1,true)",
            ),
            (
                "X = [t.name, t.args.len(), t.args[0], t.args.pop(), type_of(t)]",
                r#"("at",3,box,(1,2),"term")"#,
            ),
            (r#"X = switch b { "box" => 1, _ => 2 }"#, "1"),
            ("X = [m[b], b in m, m.get(b)]", "(7,true,7)"),
            (r#"X = term("f", 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12)"#, "f(1,2,3,4,5,6,7,8,9,10,11,12)"),
            ("X = #{ k: b }.to_json()", r#"{"k":"box"}"#),
            ("X = ['c', blob(2, 65), #{ k: 1.5 }, 0]", r#"("c",b"AA",{"k":1.5},0)"#),
        ],
    );
}

#[test]
fn float_functions_take_integers() {
    assert_answers(
        "",
        &[
            (
                "X = [sqrt(16), hypot(3, 4.0), atan(0, 1), log(100), exp(0), floor(3), 2.is_nan]",
                "(4.0,5.0,0.0,2.0,1.0,3.0,false)",
            ),
            ("X = [int(2.5), int(-2.5), int(2.4), int(7), 2.6.int()]", "(3,-3,2,7,3)"),
        ],
    );
}

/// The rewritten tree must mean what Rhai's own does.
#[test]
fn the_language_is_rhai() {
    assert_answers(
        r#"let xs = [3, 1, 2]; let m = #{ a: #{ b: [4, 5] }, none: (), get2: |k| this.a[k] }; let s = "héllo";
           const MAX = 3; fn top() { global::MAX + MAX } fn int.twice() { this * 2 } fn add(a, b) { a + b }"#,
        &[
            (
                "X = [xs[-1], xs[xs[1]], m.a.b[xs[1]], m[\"a\"].b[0], xs.len, len(xs), s[1], s[1..3], 5[0]]",
                r#"(2,1,5,4,3,3,"é","él",true)"#,
            ),
            ("X = [m.none?.x.y ?? 1, m.none?.len().abs() ?? 2, m.none?[0] ?? 3, m?.a.b.len()]", "(1,2,3,2)"),
            ("X = m.get2(\"b\")[1] + top() + 2.twice()", "15"),
            ("X = xs.map(|x| x * xs[0]).filter(|x| x > MAX).reduce(add, 0)", "15"),
            ("X = [add.curry(1).call(2), call(Fn(\"add\"), 3, 4), xs.map(|| this + 1)[0]]", "(3,7,4)"),
            ("let t = 0; xs.for_each(|| t += this); X = t", "6"),
            ("let t = s; t[0] = 'J'; t += 1; let b = blob(2); b[1] += 65; X = [t, b[1]]", r#"("Jéllo1",65)"#),
            (
                "let ys = xs; ys.sort(|a, b| b - a); push(ys, 0); call(Fn(\"push\"), ys, 9); X = [ys, xs]",
                "((3,2,1,0,9),(3,1,2))",
            ),
            ("let c = m; c.a.b[0] *= 2; c.more = 1; X = [c.a.b[0], m.a.b[0], \"more\" in m]", "(8,4,false)"),
            ("let k = 1; let f = |a| |b| a + b + k; k = 10; X = f.call(2).call(3)", "15"),
            (
                r#"X = ["a b,c".split(), "a,b,c".split(',', 2), "a,b".split_rev(","), s.split(1)]"#,
                r#"(("a","b,c"),("a","b,c"),("b","a"),("h","éllo"))"#,
            ),
            ("let xs = 1; { let xs = 2; } X = loop { break xs }", "1"),
            ("X = 0; for (x, i) in xs { X += x * i } true", "5"),
            ("fn helper(n) { n + xs[0] } X = helper(1)", "4"),
            ("X = [is_def_var(\"xs\"), is_def_var(\"ys\"), is_def_fn(\"helper\", 1)]", "(true,false,false)"),
            (
                "try { xs[9] } catch (e) { X = e.message }",
                "index 9 is out of bounds for an array of length 3",
            ),
            ("X = parse_json(`{\"a\": [1, -2.5]}`).a", "(1,-2.5)"),
        ],
    );
}

const STATE: &str = "let n = 1; let xs = [2, 1]; let s = \" a\"; let m = #{ grid: [[0]], bump: || this.grid += 1 }; \
    let tick = { let c = 0; || { c += 1; c } }; let nested = { let c = 0; || (|| c += 1).call() }; const K = [1]; \
    fn set_n() { n = 2 } fn grow() { this.push(1) } fn deep() { this.grid[0].grow() } fn zero() { this = 0 }";

#[test]
fn no_query_changes_the_state() {
    let attempts = [
        "xs.push(3)",
        "push(xs, 3)",
        "xs.sort()",
        "xs.take()",
        "s.trim()",
        "m.set(\"new\", 1)",
        "m.grid[0].clear()",
        "set_n()",
        "xs.grow()",
        "m.deep()",
        "n.zero()",
        "m.bump()",
        "tick.call()",
        "nested.call()",
        "xs.for_each(|| this += 1)",
        "xs.map(zero)",
        "xs.map(\"zero\")",
        "xs.retain(|x| x > 1)",
        "xs.call(Fn(\"push\"), 1)",
        "call(Fn(\"push\"), xs, 1)",
        "(|| xs.pop()).call()",
        "try { xs.pop() } catch { }",
        "try { [1].map(|x| set_n()) } catch { }",
        "[1, 2].dedup(|a, b| set_n())",
    ];
    let show = "notify m on finalize [{ print([n, xs, s, m.grid, m.len(), tick.call()]) }]\n";
    for attempt in attempts {
        step(STATE, &format!("{show}when query m [{{ {attempt}; true }}] then exit 7"))
            .has_status(1)
            .says(&["a query cannot change the state"])
            .prints("[1, [2, 1], \" a\", [[0]], 2, 1]\n");
    }
}

#[test]
fn check_finds_misused_names() {
    assert_errors(
        STATE,
        QUERY,
        2,
        &[
            ("▸n = 2", "would change `n`"),
            ("▸m.more = 1", "would change `m`"),
            ("(|| ▸m.grid[0][0] += 1).call()", "would change `m`"),
            ("▸B = 2", "already bound"),
            ("▸B += 2", "already bound"),
            ("▸B.a = 2", "already bound"),
            ("Y = ▸Y + 1", "`Y`"),
            ("▸Y += 1", "`Y`"),
            ("`é${▸Y}` == \"\"", "`Y`"),
            ("xs.map(|x| ▸Y)", "`Y`"),
            ("▸tikc.call()", "did you mean `tick`?"),
            ("▸y = 1", "start its name with a capital"),
            ("▸set_m()", "did you mean `set_n`?"),
            ("▸tick()", "tick.call"),
            ("fn f() { ▸B } f()", "pass it as an argument"),
            ("xs.map(|x| ▸one_of(xs))", "function or a closure"),
            ("1 + ▸* 2", "`*`"),
        ],
    );
    assert_errors(
        STATE,
        UPDATE,
        2,
        &[
            ("▸Y = 1", "an update cannot bind"),
            ("▸K = 1", "constant"),
            ("n = ▸one_of(xs)", "this is an update"),
            ("▸sleep(1)", "start clock"),
            ("▸timestamp()", "now clock"),
            ("▸eval(\"n = 2\")", "never run as code"),
            ("▸import \"x\" as x", "setting `file`"),
            ("▸set_n!()", "leave out the `!`"),
        ],
    );
}

#[test]
fn errors_in_the_run_are_located() {
    assert_errors(
        STATE,
        QUERY,
        1,
        &[
            ("if false { ▸Y = 1 } true", "skipped its assignment to `Y`"),
            ("if false { Y = 1 } ▸Y", "its assignment was skipped"),
            ("▸Y = [()]", "`Y` cannot leave the script, because it holds `()`"),
            ("▸Y = tick", "function pointer"),
            ("\"é\" == m.▸grod", "did you mean `grid`?"),
            ("m[▸\"zzz\"] ?? 1", "no field \"zzz\""),
            ("B.▸push(1)", "already bound"),
            ("Y = ▸one_of(1)", "needs an array or a range, not an integer"),
            ("▸int(0.0 / 0.0)", "NaN"),
            ("▸int(1e19)", "64-bit"),
            ("▸term(\"a). b(\")", "cannot be the name of a term"),
            ("xs.map(|x| x ▸/ 0)", "division by zero"),
            ("if ▸n { 1 }", "not an integer"),
            ("xs ▸- 1", "`-` does not take an array and an integer"),
            ("[term(\"b\"), term(\"a\")].▸sort()", "give a comparison"),
            ("[1, \"a\"].▸sort()", "give a comparison"),
            ("let y = 9223372036854775807; y ▸+= 1", "overflow"),
            ("xs.▸lne()", "did you mean `len`?"),
        ],
    );
    assert_errors(
        STATE,
        UPDATE,
        1,
        &[
            ("K.▸push(1)", "constant"),
            ("const C = #{}; C.▸set(\"a\", 1)", "constant"),
            ("m.▸count += 1", "no field \"count\""),
            ("▸later += 1; let later = 0", "no value yet"),
            ("xs.sort(|a, b| a.▸size)", "an integer has no field `size`"),
            ("xs.▸for_each(|| { this = 0; xs.push(1) })", "both as `this` and as `xs`"),
            ("let t = \"a\"; t[0].▸make_upper()", "cannot be changed in place"),
            ("Fn(\"sleep\").▸call(9)", "not available"),
            ("▸parse_json(`{\"a\": rand()}`)", "not a JSON object"),
            ("▸throw #{ code: 4 }", "{\"code\":4}"),
        ],
    );
}

#[test]
fn a_script_file_is_found_beside_the_program_and_holds_its_errors() {
    let run = |script: &str| {
        let program = "declare module m as rhai (file = \"s.rhai\") notify m on initialize [{ let d = 0; }]
            when query m [{ X = f(MAX) }] then print io [{ $X }], exit";
        Jazzyk::default().file("in/agent.jz", program).file("in/s.rhai", script).arg("in/agent.jz").run()
    };
    run("const MAX = 3;\nfn f(N) { N + d }").has_status(0).prints("3\n");
    run("const MAX = 3;\nfn f(n) { n / d }").has_status(1).says(&["s.rhai:2:13", "division by zero"]);
    run("const MAX = 3;\nfn f(n) { n + MAXX }").has_status(2).says(&["s.rhai:2:15", "did you mean `MAX`?"]);
    run("const MAX = ;").has_status(2).says(&["s.rhai:1:13"]);
}

#[test]
fn chance_follows_the_seed_and_differs_from_item_to_item() {
    let mst = "when each query m [{ I = one_of(0..3); X = roll() }] then print io [{ $X }]";
    let run = |seed| {
        let agent = Jazzyk::agent(program("fn roll() { rand(1..7) }", mst));
        agent.args("--steps 200 --seed").arg(seed).run().has_status(0).stdout
    };
    let rolls = run("1");
    assert!(rolls == run("1") && rolls != run("2"));
    assert!(('1'..='6').all(|face| (60..140).contains(&rolls.matches(face).count())), "{rolls}");
    let rolls: Vec<_> = rolls.lines().collect();
    assert!(rolls.chunks(3).filter(|step| step[0] == step[1]).count() < 60);
}

/// Were any of these to copy or walk the state, this would take hours.
#[test]
fn cost_does_not_grow_with_the_state() {
    let state = "let xs = []; xs.pad(200000, 1); let w = #{ grid: [xs, xs], size: || this.grid[0].len() }; let n = 0;
        fn at(x, y) { w.grid[y][x] } fn first() { this.grid[0][0] } fn mark() { this.grid[1][5] += 1; n += 1 }";
    let mst = r#"notify m on finalize [{ print([xs.len(), w.grid[1][5]]) }]
        when each query m [{
            let ys = xs; I = one_of(0..100000);
            at(I, 1) + w.first() + ys[I] + len(xs) + w.size() > 0 && "grid" in w && xs.some(|x| x == 1)
        }] then update m [{ xs.push(I); w.mark() }]"#;
    step(state, mst).has_status(0).prints("[300000, 100001]\n");
    step(state, "when each query m [{ X = one_of(xs.map(|x, i| i)); X > 199998 }] then print io [{ $X }]")
        .prints("199999\n");
}

/// As above.
#[test]
fn a_query_does_not_copy_what_it_names_whole() {
    let state = "let xs = []; xs.pad(200000, 1); let w = #{ grid: [xs, xs] }; const KS = xs;
        fn zero() { 0 } fn head(list) { list[zero()] } fn corner(rows) { let row = rows[1]; head(row) }";
    for query in [
        "head(xs) == 1 && corner(w.grid) == 1",
        "let rows = w.grid; rows[1][I] == 1",
        "let sum = 0; for row in w.grid { for x in row { sum += x; break } } sum == 2",
        "J = one_of(xs); true",
        "1 in xs && xs != w.grid && w.grid[0] != []",
    ] {
        let mst = format!(
            "notify m on finalize [{{ print(n) }}]
            when each query m [{{ I = one_of(0..30000) }}] and not not query m [{{ I >= 0 && {{ {query} }} }}]
            then update m [{{ n += head(KS) }}]"
        );
        step(&format!("let n = 0; {state}"), &mst).has_status(0).prints("30000\n");
    }
}

#[test]
fn a_local_that_stands_for_the_state_is_still_a_value_of_its_own() {
    assert_answers(
        "let grid = [[[1]], [[2]]]; fn spoil(rows) { rows[0] = 0; rows } fn same(rows) { rows }",
        &[
            ("X = [spoil(grid)[0], same(grid) == grid, grid[0][0][0]]", "(0,true,1)"),
            ("let g = grid; g.push(3); X = [g.len(), grid.len(), type_of(g)]", r#"(3,2,"array")"#),
            ("let g = grid; let f = || g.pop(); f.call(); X = [g.len(), grid.len()]", "(1,2)"),
            ("X = []; for row in grid { row[0] = 5; X += row } X += [grid[1][0][0]]", "(5,5,2)"),
            ("let g = grid; X = grid.map(|row| g.len() + grid.len())", "(4,4)"),
        ],
    );
}

#[test]
fn the_trace_says_what_is_left_to_the_interpreter() {
    let mst =
        "when query m [{ n < 1 }] then update m [{ n += 1; while false {} }], update m [{ print(n) }], exit";
    let trace = |more: &str| {
        let agent = Jazzyk::agent(program("let n = 0;", mst)).arg("--trace").args(more);
        let stderr = agent.run().has_status(0).prints("1\n").stderr;
        stderr.lines().filter(|line| line.contains("left to Rhai")).map(str::to_owned).collect::<Vec<_>>()
    };
    let remarks = trace("");
    assert!(
        remarks.len() == 2 && remarks[0].contains("a loop") && remarks[1].contains("`print`"),
        "{remarks:?}"
    );
    let remarks = trace("--set m.engine=rhai");
    assert!(remarks.len() == 4 && remarks.iter().all(|remark| remark.contains("`engine`")), "{remarks:?}");
    limited("--set m.engine=fast", "").has_status(2).says(&["no engine \"fast\"", "\"auto\""]);
}

#[test]
fn a_seeded_run_is_the_same_with_either_engine() {
    let rule = |k: usize| {
        let update = format!("s = (s + abs(A)) % 8; print({k}); if s == 0 {{ s = rand(0..8) }}");
        format!(
            "when query m [{{ A = {k} - 3; s == {} }}] then {{ update m [{{ s = max(s, 0) }}], update m [{{ {update} }}] }};\n",
            k % 8
        )
    };
    let source = program("let s = 0;", &(0..24).map(rule).collect::<String>());
    let run = |engine| {
        let arguments = format!("--steps 500 --seed 3 --set m.engine={engine}");
        Jazzyk::agent(source.clone()).args(&arguments).run().has_status(0).stdout
    };
    let fired = run("auto");
    assert!(fired.lines().count() == 500 && fired == run("rhai"));
}

#[test]
fn endless_scripts_are_stopped_and_cannot_catch_that() {
    for script in
        ["loop {}", "loop { try { [1].map(|x| { loop {} }) } catch {} }", "[1, 2].dedup(|a, b| { loop {} })"]
    {
        let agent = Jazzyk::agent(program(
            "",
            &format!("update m [{{ {script} }}] notify m on finalize [{{ print(1) }}]"),
        ));
        agent
            .args("--max-call-time 0.1")
            .run()
            .has_status(1)
            .says(&["agent.jz:3:", "--max-call-time"])
            .prints("1\n");
    }
    let mst = "when each query m [{ X = one_of(0..9223372036854775807); false }] then skip";
    let mut agent = Jazzyk::agent(program("print(1)", mst)).spawn();
    agent.next_line();
    std::thread::sleep(Duration::from_millis(50));
    agent.signal(Signal::INT);
    agent.wait().has_status(130);
}

fn limited(settings: &str, script: &str) -> Outcome {
    Jazzyk::agent(program(script, "exit")).args(settings).run()
}

#[test]
fn values_cannot_grow_without_end() {
    for script in [
        r#"let s = "x"; loop { s += s }"#,
        r#"let s = "x"; loop { s = s + s }"#,
        r#"let s = "x"; loop { s = `${s}${s}` }"#,
        r#"let s = "xx"; loop { s.replace("x", s) }"#,
        r#"let s = ""; s.pad(9223372036854775807, "ab")"#,
        r#"let s = ""; s.pad(90000, "x"); s.split("")"#,
        "let a = []; loop { a.push(1) }",
        "let a = []; a.pad(9223372036854775807, 0)",
        "let a = []; loop { a = [a, a] }",
        "let a = [[]]; let b = blob(50000); loop { a.push(b) }",
        "let m = #{}; for i in 0..999999999 { m[`${i}`] = i }",
        "blob(9223372036854775807)",
        "let b = blob(90000); let a = []; a.pad(5000, 0); a.map(|x, i| if i < 3 { b } else { throw i })",
        r#"let t = 1; loop { t = term("f", t, t) }"#,
        "fn f(a) { f([a, a]) } try { f(1) } catch {}",
    ] {
        limited("--set m.max_size=100000", script).has_status(1).says(&[
            "agent.jz:2:",
            "100000 bytes",
            "max_size",
        ]);
    }
    for script in [
        "let a = []; loop { a = [take(a)] }",
        "let m = #{}; fn dig() { this.a = #{ a: #{} }; this.a.a.dig() } m.dig()",
        "let a = []; loop { let b = []; b.push(a); a = b }",
        "let a = #{}; loop { let b = #{}; b.x = a; a = b }",
        r#"let t = 1; loop { t = term("f", t) }"#,
        "let f = || 1; loop { let g = f; f = || g }",
        "let f = || 1; loop { f = f.curry(f.name.len()); f = Fn(\"len\").curry(f) }",
    ] {
        limited("", script).has_status(1).says(&["agent.jz:2:", "1000 levels", "--max-nesting"]);
    }
}

#[test]
fn each_limit_holds_at_its_value_and_no_further() {
    for (extra, status) in [(0, 0), (1, 1)] {
        limited("--set m.max_size=100", &format!("let s = \"\"; s.pad({}, 'x')", 100 + extra))
            .has_status(status);
        limited("", &format!("fn f(n) {{ if n > 1 {{ f(n - 1) }} }} f({})", 2000 + extra)).has_status(status);
        limited("", &format!("let a = 0; for i in 0..{} {{ a = [a] }}", 1000 + extra)).has_status(status);
    }
    limited("", "fn f() { [1].map(|x| f()) } f()").has_status(1).says(&["agent.jz:2:"]);
    limited("--set m.max_calls=99999999", "fn f() { f() } f()").has_status(1).says(&["stack is full"]);
    limited("--set m.max_calls=0", "").has_status(2).says(&["1 or more"]);
    limited("--set m.max_depth=99999999", "").has_status(2).says(&["--max-nesting"]);
}

#[test]
fn deep_scripts_run_or_are_refused_at_every_depth() {
    let shapes = [
        ("(", "1", ")"),
        ("[", "1", "][0]"),
        ("{", "1", "}"),
        ("-", "n", ""),
        ("n + ", "1", ""),
        ("abs(", "1", ")"),
        ("", "n", ".abs()"),
        ("`${", "n", "}`"),
        ("|| ", "n", ""),
        ("if n < 0 { 1 } else ", "{ 2 }", ""),
        ("", "m", "?.a"),
        ("", "m", "?[0]"),
    ];
    for (before, middle, after) in shapes {
        let run = |depth| {
            let script = format!("{}{middle}{}", format!("{before} ").repeat(depth), after.repeat(depth));
            Jazzyk::agent(program("let n = 1; let m;", &format!("update m [={{ {script} }}=], exit"))).run()
        };
        run(200).has_status(0);
        for depth in [450, 950, 1950] {
            let Outcome { status, stderr, .. } = &run(depth);
            assert!(
                *status == 0 || stderr.contains("max_depth"),
                "{before}{middle}{after} {depth}: {stderr}"
            );
        }
        run(50_000).has_status(2).says(&["max_depth"]);
    }
}
