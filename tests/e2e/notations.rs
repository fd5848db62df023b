//! What all notations share, shown on HLBL: the library, places, and every command.

use std::fs;

use jazzyk_tests::{Jazzyk, Outcome, Signal};

const HIERARCHY: &str = "behavior Day
    endswhen is_late
    children Work Rest
    child_resolution ALTERNATE
    finalize sleep
end
behavior Work
    endswhen is_even
    action dig
end
behavior Rest
    endswhen !is_even
    children nap read
    child_resolution RANDOM
end
";

const LIBRARY: &str = "declare module world as rhai (file = \"world.rhai\")
define(`is_late', `query world [{ hour > LAST }]')
define(`is_even', `query world [{ hour % 2 == 0 }]')
define(`SPEND', `update world [{ hour += 1; print(\"$1\") }]')
define(`dig', `SPEND(digs)')
define(`nap', `SPEND(naps)')
define(`read', `SPEND(reads)')
define(`sleep', `print io [{ sleeps }]')
ifdef(`LAST', `', `define(`LAST', 20)')
";

/// The library is in a folder of its own, with a file beside it.
fn files() -> Jazzyk {
    let jazzyk = Jazzyk::default().file("day.hlbl", HIERARCHY);
    jazzyk.file("farm/lib.jz", LIBRARY).file("farm/world.rhai", "let hour = 1;")
}

fn command(name: &str) -> Jazzyk {
    files().arg(name).args("day.hlbl --library farm/lib.jz")
}

fn a_day() -> Outcome {
    let outcome = command("run").args("--seed 5").run().has_status(0);
    let said = &outcome.stdout;
    assert!(said.lines().count() == 21 && said.contains("naps\ndigs") && said.contains("reads"), "{said}");
    outcome
}

#[test]
fn check_runs_nothing_and_the_extension_may_have_any_letter_case() {
    let jazzyk = files().file("DAY.HLBL", HIERARCHY).args("check DAY.HLBL --library farm/lib.jz");
    assert_eq!(jazzyk.run().has_status(0).prints("").stderr, "");
}

#[test]
fn files_are_read_as_people_save_them() {
    let forms: [fn(&str) -> Vec<u8>; 4] = [
        |text| format!("\u{FEFF}{}", text.replace('\n', "\r\n")).into(),
        |text| text.trim_end().replace('\n', "\r").into(),
        |text| text.replace("    ", "\t").replace('\n', " \t\n\n").into(),
        |text| format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    let day = a_day();
    for form in forms {
        let saved = command("run").file("day.hlbl", form(HIERARCHY)).file("farm/lib.jz", form(LIBRARY));
        saved.args("--seed 5").run().has_status(0).prints(&day.stdout);
    }
}

#[test]
fn what_expand_prints_runs_the_same_in_any_folder() {
    // Names that the expander would otherwise take for its own.
    let hierarchy = HIERARCHY.replace("Work", "m4_dnl").replace("Rest", "LAST");
    let expanded = command("expand").file("day.hlbl", hierarchy).run().has_status(0);
    Jazzyk::agent(&expanded.stdout).args("--seed 5").run().has_status(0).prints(&a_day().stdout);
}

#[test]
fn one_file_serves_another_library() {
    let names = "define(`is_late', `believes asp [{ late }]') define(`is_even', `false')
        define(`dig', `{ print io [{ types }], add asp [{ late }] }') define(`sleep', `exit 7')
        define(`nap', `') define(`read', `skip')";
    command("run").file("farm/lib.jz", names).run().has_status(7).prints("types\n");
}

#[test]
fn a_macro_may_have_its_own_name_in_its_formulas() {
    let library = "notify rhai on initialize [{ let is_tired = false; fn walk() { is_tired = true } }]
        define(`TIMES', `m4_ifelse($1, 0, , `x TIMES(m4_decr($1))')')
        define(`SAY', `print io [{ $1 TIMES(2)}]')
        define(`is_tired', `query rhai [{ is_tired }]')
        define(`walk', `update rhai [{ walk() }]')
        define(`stroll', `{ walk, SAY(`stroll') }')";
    let jazzyk = command("run").file("day.hlbl", "behavior R endswhen is_tired action stroll end");
    jazzyk.file("farm/lib.jz", library).run().has_status(0).prints("stroll x x\n");
}

#[test]
fn two_conditions_do_not_join_on_a_variable() {
    let library = "notify asp on initialize [{ cat(tom). dog(rex). }]
        define(`has_cat', `believes asp [{ cat(X) }]') define(`has_dog', `believes asp [{ dog(X) }]')
        define(`wait', `exit 1') define(`name_one', `when believes asp [{ dog(X) }] then print io [{ $X }]')";
    let hierarchy =
        "behavior R startswhen has_cat initialize name_one endswhen has_cat && has_dog action wait end";
    let outcome = command("run").file("day.hlbl", hierarchy).file("farm/lib.jz", library).run();
    assert_eq!(outcome.has_status(0).prints("rex\n").stderr, "");
}

#[test]
fn a_faulty_library_gets_a_located_error() {
    let long_name = "é".repeat(200);
    let cases = [
        (format!("{LIBRARY}print io [{{ hi }}]"), ["farm/lib.jz:10:1", "a library has no rules of its own"]),
        (LIBRARY.replace("hour % 2", "huor % 2"), ["farm/lib.jz:3:", "day.hlbl:8:14"]),
        (LIBRARY.replace("SPEND(digs)", "is_late or is_even"), ["day.hlbl:9:12", "`dig` is a condition"]),
        (LIBRARY.replace("query world [{ hour > LAST }]", ""), ["day.hlbl:2:14", "`is_late` is empty"]),
        (LIBRARY.replace("`sleep'", "`sleeep'"), ["day.hlbl:5:14", "did you mean `sleeep`?"]),
    ];
    for (library, parts) in cases {
        command("check").file("farm/lib.jz", library).run().has_status(2).says(&parts);
    }
    let jazzyk = command("check").file("day.hlbl", HIERARCHY.replace("dig", &long_name));
    let jazzyk = jazzyk.file("farm/lib.jz", format!("{LIBRARY}define(`{long_name}', `true')"));
    jazzyk.run().has_status(2).says(&["day.hlbl:9:12", "is a condition"]);
    files().args("day.hlbl --library none.jz").run().has_status(2).says(&["cannot read `none.jz`"]);
}

#[test]
fn a_library_for_a_program_in_jazzyk_gets_a_warning() {
    Jazzyk::agent("exit").args("--library lib.jz").run().has_status(0).says(&["`lib.jz` is not used"]);
}

#[test]
fn an_error_in_the_run_shows_the_macro_and_the_line_that_named_it() {
    let outcome = command("run").file("farm/lib.jz", LIBRARY.replace("hour += 1", "hour /= 0")).run();
    outcome.has_status(1).says(&["farm/lib.jz:4:", "day.hlbl:9:12", "action dig"]);
}

#[test]
fn the_trace_and_the_profile_point_into_the_users_files() {
    let outcome = command("run").args("--seed 5 --trace=t.txt --profile").run().prints(&a_day().stdout);
    let trace = fs::read_to_string(outcome.folder().join("t.txt")).unwrap();
    for line in trace.lines().filter_map(|line| line.strip_prefix("  ")) {
        assert!(line.starts_with("day.hlbl:") || line.starts_with("farm/"), "{line}");
    }
    for part in ["(from day.hlbl:9:12): do update world", "day.hlbl:3:19: do", "(from day.hlbl:2:14): ask"] {
        assert!(trace.contains(part), "{part}\n{trace}");
    }
    assert!(!trace.contains("query hlbl"), "{trace}");
    outcome.says(&["day.hlbl:9: action dig"]);
}

#[test]
fn a_recording_replays_without_the_files_and_tells_an_edit() {
    let recorded = command("run").args("--record run.jzr").run().has_status(0);
    let said = recorded.stdout.clone();
    let edited = recorded.then().file("day.hlbl", HIERARCHY.replace("action dig", "action nap"));
    let diverged = edited.args("replay run.jzr --program day.hlbl").run().has_status(1).says(&["step 1"]);
    fs::remove_dir_all(diverged.folder().join("farm")).unwrap();
    diverged.then().args("replay run.jzr").run().has_status(0).prints(&said);
}

#[test]
fn a_checkpoint_resumes_in_mid_behaviour() {
    let first = command("run").args("--seed 5 --steps 7 --checkpoint c.jzc").run().has_status(0);
    let before = first.stdout.clone();
    let second = first.then().args("day.hlbl --library farm/lib.jz --resume c.jzc").run().has_status(0);
    assert_eq!(before + &second.stdout, a_day().stdout);
}

#[test]
fn watch_takes_edits_of_the_file_and_of_its_library() {
    let mut running = command("run").args("--watch --rate 200 -D LAST=1000000").spawn();
    let edits = [
        ("day.hlbl", HIERARCHY.replace("action dig", "action digg"), "day.hlbl:9:12", "digs"),
        ("day.hlbl", HIERARCHY.replace("action dig", "action dig finalize sleep"), "takes over", "sleeps"),
        ("farm/lib.jz", LIBRARY.replace("digs", "hoes"), "takes over", "hoes"),
    ];
    assert_eq!(running.next_line(), "digs");
    for (name, text, news, line) in edits {
        fs::write(running.folder().join("draft"), text).unwrap();
        fs::rename(running.folder().join("draft"), running.folder().join(name)).unwrap();
        running.await_error(|said| said.contains(news));
        assert!((0..20_000).any(|_| running.next_line() == line), "it never said {line}");
    }
    running.signal(Signal::INT);
    running.wait().has_status(130);
}

#[test]
fn the_debugger_takes_lines_of_the_users_file() {
    let commands = "break 5\ncontinue\nback\ngoto 1\nwhy 9\nwhy not 5\nask is_even\nshow hlbl\n";
    let said = command("debug").args("--seed 5").input(commands).run().has_status(0).stdout;
    let parts =
        ["step 21", "day.hlbl:9:12: update world", "day.hlbl:5:14: print io", "active = [\"Day\", \"Work\"]"];
    for part in parts {
        assert!(said.contains(part), "{part}\n{said}");
    }
}

#[test]
fn why_and_why_not_give_the_users_conditions_and_little_else() {
    let hierarchy = "behavior Day\nchildren Work Rest end\nbehavior Work\nstartswhen is_late\naction dig end
        behavior Rest action nap end";
    let debugger = command("debug").file("day.hlbl", hierarchy).input("step\nwhy not 4\nwhy 6\ntrace\n");
    let said = debugger.run().has_status(0).stdout;
    for part in ["day.hlbl:2:10: when query world [{ hour > 20 }]\n", "current == \"Rest\" }]\n    held"] {
        assert!(said.contains(part), "{part}\n{said}");
    }
    assert!(!said.contains("HlblMove == moves"), "{said}");
}

#[test]
fn a_test_file_includes_it() {
    let tests = "include(`day.hlbl')
        test \"works first\" { step, expect did print io [{ digs }] and is_even }
        test \"never reads\" { expect never query hlbl [{ current == \"re\" + \"ad\" }] }";
    let outcome = command("test").file("day.test.jz", tests).args("--seeds 3 --coverage").run().has_status(1);
    for part in ["ok      works first", "FAILED  never reads", "day.hlbl:5:14: sleep"] {
        assert!(outcome.stdout.contains(part), "{part}\n{}", outcome.stdout);
    }
    outcome.says(&["jazzyk test day.test.jz --library farm/lib.jz"]);
}

#[test]
fn verify_explores_each_random_pick() {
    let claim = |flag: &str, query: &str| command("verify").args("-D LAST=6").arg(flag).arg(query).run();
    assert!(claim("--eventually", "is_late").has_status(0).stdout.starts_with("holds"));
    let refuted = claim("--always", "query hlbl [{ current != \"re\" + \"ad\" }]").has_status(1);
    assert!(refuted.stdout.contains("(from day.hlbl:13:18): do update world"), "{}", refuted.stdout);
}

#[test]
fn a_team_file_names_it_with_its_library() {
    let team = "lockstep = true
        [[agent]]
        name = \"hand\"
        count = 2
        program = \"../day.hlbl\"
        library = \"lib.jz\"
        define = { LAST = 1 }";
    let outcome = files().file("farm/team.toml", team).arg("farm/team.toml").run().has_status(0);
    let words: Vec<_> = outcome.stdout.lines().filter_map(|line| line.split(' ').next_back()).collect();
    assert_eq!(words, ["digs", "digs", "sleeps", "sleeps"]);
    let broken =
        outcome.then().file("day.hlbl", HIERARCHY.replace("nap", "napp")).args("check farm/team.toml");
    broken.run().has_status(2).says(&["day.hlbl:13:14", "did you mean `nap`?"]);
}

#[test]
fn an_agent_whose_actions_reach_no_update_rests() {
    let library =
        "define(`has_line', `line io [{ L }]') define(`idle', `') define(`greet', `print io [{ hi }]')";
    let hierarchy = "behavior R endswhen has_line action idle finalize greet end";
    let jazzyk = command("run").file("day.hlbl", hierarchy).file("farm/lib.jz", library);
    let mut running = jazzyk.arg("--trace").interactive().spawn();
    running.await_error(|said| said.ends_with("\nrest\n"));
    running.type_in("x\n");
    running.wait().has_status(0).prints("hi\n");
}
