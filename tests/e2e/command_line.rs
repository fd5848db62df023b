//! Commands, flags and statuses.

use jazzyk_tests::Jazzyk;

const COIN: &str = "print io [{ heads }] ; print io [{ tails }]";

#[test]
fn run_is_the_default_command_and_flags_go_anywhere() {
    let run = |arguments| {
        Jazzyk::default().file("a.jz", "print io [{ hi }]").args(arguments).run().prints("hi\nhi\n")
    };
    for arguments in [
        "a.jz --steps 2",
        "run a.jz --steps 2",
        "--steps 2 a.jz",
        "run --steps=2 --trace a.jz",
        "a.jz --steps 9 --steps 2",
    ] {
        run(arguments).has_status(0);
    }
}

#[test]
fn a_wrong_call_has_status_2() {
    for (arguments, cause) in [
        ("", "Usage"),
        ("none.jz", "cannot read `none.jz`"),
        (".", "cannot read `.`"),
        ("a.jz --steps many", "--steps"),
        ("chek a.jz", "did you mean `check`"),
        ("a.jz --trace out.txt", "--trace=FILE"),
        ("--steps 1 run a.jz", "before any flag"),
        ("a.jz --rate 0", "--rate"),
        ("a.jz --module asp", "TYPE=LIBRARY"),
        ("a.jz --set file=x", "MODULE.KEY=VALUE"),
        ("a.jz --trace=no/such/folder", "cannot write the trace"),
        ("a.jz --trace=./a.jz", "it is the program"),
    ] {
        Jazzyk::default().file("a.jz", "exit").args(arguments).run().says(&[cause]).prints("").has_status(2);
    }
}

#[test]
fn the_program_may_come_from_standard_input() {
    Jazzyk::default().arg("-").input("print io [{ hi }], exit 3").run().prints("hi\n").has_status(3);
    Jazzyk::default().args("check -").input("\nprint oi [{ hi }]").run().says(&["<stdin>:2:7"]).has_status(2);
}

#[test]
fn check_runs_and_connects_nothing() {
    let program = r#"declare module body as socket (address = "exec:touch started")
                     notify rhai on initialize [{ print("ran") }] act body [{ go }]"#;
    let outcome = Jazzyk::subcommand("check", program).run().prints("").has_status(0);
    assert!(outcome.stderr.is_empty() && !outcome.folder().join("started").exists());
}

#[test]
fn expand_prints_text_that_need_not_parse() {
    let jazzyk = Jazzyk::subcommand("expand", "define(`A', `then B')A A\n").args("-D B=}");
    jazzyk.run().prints("then } then }\n").has_status(0);
}

#[test]
fn include_looks_beside_the_file_then_in_each_folder_then_in_the_library() {
    let expand = |files: &[&str]| {
        let jazzyk = Jazzyk::default().file("agent/a.jz", "include(`bdi.m4')`'ifdef(`TRIGGER', `library')");
        let jazzyk =
            files.iter().fold(jazzyk, |jazzyk, folder| jazzyk.file(&format!("{folder}/bdi.m4"), folder));
        jazzyk.args("expand agent/a.jz -I one -Itwo").run().has_status(0)
    };
    expand(&["agent", "one", "two"]).prints("agent");
    expand(&["one", "two"]).prints("one");
    expand(&["two"]).prints("two");
    expand(&["."]).prints("library");
}

#[test]
fn the_shell_needs_permission() {
    let program = "print io [{ m4_esyscmd(echo hi) }], exit";
    Jazzyk::agent(program).run().says(&["agent.jz:1:13", "--allow-shell"]).has_status(2);
    Jazzyk::agent(program).arg("--allow-shell").run().prints("hi\n").has_status(0);
}

#[test]
fn a_path_in_set_is_relative_to_the_current_folder() {
    Jazzyk::default()
        .file(
            "agent/a.jz",
            "declare module b as asp (file = \"none.lp\") when |=b [{ p(X) }] then print io [{ $X }], exit",
        )
        .file("facts.lp", "p(1).")
        .args("agent/a.jz --set b.file=facts.lp")
        .run()
        .prints("1\n");
}

#[test]
fn a_seed_gives_the_same_run_on_any_machine() {
    let outcome = Jazzyk::agent(COIN).args("--seed 1 --steps 12").run();
    insta::assert_snapshot!(outcome.stdout.replace('\n', " "), @"tails heads heads tails heads heads heads heads heads tails tails tails");
}

#[test]
fn the_seed_shown_with_an_error_repeats_the_run() {
    let program = format!(
        "notify rhai on initialize [{{ let n = 0; }}] {{ {COIN} }}, update rhai [{{ n += 1; if n == 40 {{ throw 1 }} }}]"
    );
    let [first, other] = [(); 2].map(|()| Jazzyk::agent(&program).run().says(&["at step 40"]).has_status(1));
    let seed = first.stderr.split("--seed ").nth(1).unwrap().split_whitespace().next().unwrap();
    Jazzyk::agent(&program).arg("--seed").arg(seed).run().prints(&first.stdout);
    assert_ne!(first.stdout, other.stdout);
}

#[test]
fn the_trace_shows_queries_answers_and_updates_with_their_lines() {
    let program = "declare module b as asp
notify b on initialize [{ item(key). item(gem). hold(gem). }]
define(`TAKE', `add b [{ hold($1) }]')
first {
    when |=b [{ item(X) }] and not |=b [{ hold(X) }] then TAKE(X) ;
    skip
}";
    let to_error = Jazzyk::agent(program).args("--seed 1 --trace").run().prints("");
    insta::assert_snapshot!(to_error.stderr);
    let to_file = Jazzyk::agent(program).args("--seed 1 --trace=log").run();
    assert_eq!(
        std::fs::read_to_string(to_file.folder().join("log")).unwrap() + &to_file.stderr,
        to_error.stderr
    );
}

#[test]
fn modules_lists_each_type_with_its_operators_and_settings() {
    let listing = Jazzyk::default().arg("modules").run().has_status(0).stdout;
    for part in [
        "asp (built in)",
        "sure_believes or |=",
        "socket (built in, a body)",
        "lockstep = false",
        "rhai",
        "clock",
    ] {
        assert!(listing.contains(part), "{part} is not in\n{listing}");
    }
}

#[test]
fn the_man_page_and_completions_cover_every_command() {
    let page = Jazzyk::default().arg("manual").run().has_status(0).stdout;
    for part in [".TH jazzyk 1", "jazzyk new module", r"\-\-keep\-going", r"\-\-lang", ".SH STATUS"] {
        assert!(page.contains(part), "{part} is not in\n{page}");
    }
    for shell in ["bash", "zsh", "fish"] {
        let script = Jazzyk::default().arg("completions").arg(shell).run().has_status(0).stdout;
        assert!(script.contains("keep-going") && script.contains("expand"), "{shell}");
    }
}

#[test]
fn a_program_means_the_same_however_it_was_saved() {
    let clean = "// é\ndefine(`HI', `print io [{ one\ntwo é }]')dnl\nHI,\nexit\n";
    let utf16 = |order: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{clean}").encode_utf16().flat_map(order).collect::<Vec<_>>()
    };
    for saved in [
        format!("\u{feff}{clean}").into_bytes(),
        clean.replace('\n', "\r\n").into_bytes(),
        clean.replace('\n', "\r").into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        Jazzyk::agent(&saved).run().prints("one\ntwo é\n").has_status(0);
        Jazzyk::agent("include(`part')").file("part", &saved).run().prints("one\ntwo é\n").has_status(0);
    }
}
