//! Modules in libraries: a C one against the header, and each way that loading or calling one can fail.

use jazzyk_tests::{Jazzyk, built};

fn with_probe_built(jazzyk: Jazzyk, flags: &[&str]) -> Jazzyk {
    jazzyk.build_library("probe", flags);
    jazzyk.args("--module probe=libprobe.so")
}

pub fn with_probe(program: &str) -> Jazzyk {
    with_probe_built(Jazzyk::agent(program), &[])
}

const FAREWELL: &str = "probe finalized\nprobe destroyed\n";

#[test]
fn values_cross_to_and_from_c() {
    with_probe("when |=probe [{ X }] then { print io [{ $X }], show probe [{ X }] }, exit")
        .run()
        .prints(&format!("all(\"é\",b\"\\x00A\",(),{{\"a\":true,\"z\":0.5}})\na\n{FAREWELL}"))
        .has_status(0);
}

#[test]
fn a_module_gets_its_input_each_cycle_and_can_end_the_run() {
    with_probe("when count probe (N) [{ }] then { when query rhai [{ N == 2 }] then quit probe [{ }], print io [{ $N }] }")
        .run()
        .prints(&format!("1\n2\n{FAREWELL}"))
        .says(&["`probe` ended the run: asked to"])
        .has_status(0);
}

#[test]
fn instances_have_their_own_settings_and_end_in_reverse_order() {
    with_probe(r#"declare module a as PROBE (label = "a") declare module b as probe (label = "b") exit 4"#)
        .args("--set b.label=other")
        .run()
        .prints("other finalized\nother destroyed\na finalized\na destroyed\n")
        .has_status(4);
}

#[test]
fn a_module_reads_files_beside_the_file_that_names_them() {
    with_probe("include(`parts/declare.m4') exit")
        .file("parts/declare.m4", r#"declare module p as probe (notes = "notes.txt")"#)
        .file("parts/notes.txt", "\u{feff}one\r\ntwo")
        .run()
        .says(&["last byte", "parts/notes.txt:2:3"])
        .has_status(0);
}

#[test]
fn chance_is_fixed_for_a_step_a_place_and_its_bindings() {
    let program =
        "when each query rhai [{ K = one_of([1, 1, 2]) }] and draw probe [{ X }] then print io [{ $X }],
                   when draw probe [{ X }] then print io [{ $X }]";
    let draws = |seed| with_probe(program).args("--steps 2 --seed").arg(seed).run().has_status(0).stdout;
    let output = draws("1");
    let lines: Vec<_> = output.lines().take(8).collect();
    assert_eq!((lines[0], lines[4]), (lines[1], lines[5]));
    assert_eq!(std::collections::BTreeSet::from_iter(&lines).len(), 6);
    assert_eq!(output, draws("1"));
    assert_ne!(output, draws("2"));
}

#[test]
fn what_a_module_gets_wrong_is_an_error_in_the_run() {
    for (program, cause) in [
        ("when garbage probe [{ X }] then skip", "not UTF-8"),
        ("when cyclic probe [{ X }] then skip", "more than 1000 levels"),
        ("fail probe [{ }]", "failed without saying why"),
    ] {
        with_probe(program).run().prints(FAREWELL).says(&["agent.jz:1:", cause]).has_status(1);
    }
}

#[test]
fn a_missing_library_is_named_with_the_places_tried() {
    let attempt = |library: &str| {
        Jazzyk::agent("skip").arg("--module").arg(library).env("JAZZYK_MODULE_PATH", "a:b").run()
    };
    attempt("x=libnone.so").says(&["cannot find the library `libnone.so`", "`.`, `a`, `b`"]).has_status(2);
    attempt("x=lib/none.so").says(&["cannot find the library `lib/none.so`"]).has_status(2);
}

#[test]
fn a_file_that_is_no_library_is_refused() {
    let whole = std::fs::read(built().join("libjzio.so")).unwrap();
    for content in [&b""[..], &b"not a library\n".repeat(20), &whole[..whole.len() / 2]] {
        let jazzyk = Jazzyk::agent("skip").file("libx.so", content).args("--module x=libx.so");
        jazzyk.run().says(&["cannot load `./libx.so` as a shared library"]).has_status(2);
    }
}

#[test]
fn a_library_that_is_no_module_is_refused() {
    let jazzyk = with_probe_built(Jazzyk::agent("skip"), &["-DNO_ENTRY"]);
    jazzyk.run().says(&["libprobe.so", "not a Jazzyk module", "jazzyk_module"]).has_status(2);
}

#[test]
fn a_newer_interface_is_refused() {
    let jazzyk = with_probe_built(Jazzyk::agent("skip"), &["-DVERSION=2"]);
    jazzyk.run().says(&["libprobe.so", "version 2", "version 1", "upgrade"]).has_status(2);
}

#[test]
fn the_functions_past_the_end_of_a_shorter_table_are_left_out() {
    let jazzyk =
        with_probe_built(Jazzyk::agent("quit probe [{ }]"), &["-DSIZE=offsetof(jz_module, destroy)"]);
    jazzyk.run().prints("probe finalized\n").has_status(0);
}

#[test]
fn a_library_wins_over_a_built_in_and_is_found_on_the_module_path() {
    let listing = Jazzyk::default()
        .file("lib/libmine.so", std::fs::read(built().join("libjzclock.so")).unwrap())
        .env("JAZZYK_MODULE_PATH", "lib")
        .args("modules --module IO=libmine.so")
        .run()
        .has_status(0);
    assert!(
        listing.stdout.contains("io (lib/libmine.so)") && !listing.stdout.contains("io (built in"),
        "{}",
        listing.stdout
    );
}

#[test]
fn a_panic_in_any_call_is_a_located_error_and_the_others_are_finalized() {
    let program = "declare module m as rhai\ndeclare module p as panicky\nnotify m on finalize [{ print(\"bye\") }]\n\
                   when ask p [{ }] then\ntell p [{ }]";
    for (call, line, status) in [
        ("configure", 2, 2),
        ("prepare", 4, 2),
        ("initialize", 2, 1),
        ("cycle", 2, 1),
        ("query", 4, 1),
        ("update", 5, 1),
        ("finalize", 2, 1),
    ] {
        Jazzyk::agent(program)
            .args(&format!("--module panicky=libjzpanicky.so --steps 1 --set p.during={call}"))
            .run()
            .says(&[&format!("the module panicked: lost my head in {call}"), &format!("agent.jz:{line}:")])
            .prints(if status == 1 { "bye\n" } else { "" })
            .has_status(status);
    }
}
