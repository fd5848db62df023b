//! `assume` and `did`, for each kind of body and for `io`.

use std::io::ErrorKind;
use std::net::TcpListener;

use super::{judge, judge_with, testing};

#[test]
fn socket_has_percepts_events_and_actions() {
    judge(
        "declare module body as socket declare module other as socket
         notify body on initialize [{ hello }]
         when each sense body [{ see(Kind, {far: Far}) }] then act body [{ point(Kind, [Far, 2]) }],
         when each sense body (N) [{ pair(N, Same, Same) }] then act other [{ twins(N) }],
         when each sense body [{ bump }] then print io [{ ouch }]",
        &[
            ("expect did act body [{ hello }], step, expect not did act body [{ _ }]", true),
            (
                "assume sense body [{ see(\"a;b\", {far: 1, x: 0}) }], step 2,
              expect did act body [{ point(\"a;b\", (1.0, _)) }]",
                true,
            ),
            (
                "assume sense body [{ see(a, {far: 1}) }], step,
              expect did act body [{ point(\"a\", _) }]",
                true,
            ),
            ("assume sense other [{ see(a, {far: 1}) }], step, expect did act body [{ _ }]", false),
            (
                "assume sense body [{ see(a, {far: 1}); see(b, {far: 7}) }], step,
              expect did act body [{ point(a, _); point(K, [F, _]) }]
              and |=rhai [{ K == \"b\" && F == 7 }]",
                true,
            ),
            (
                "assume sense body [{ see(a, {far: 1}); see(b, {far: 7}) }], step,
              expect did act body [{ point(b, _); point(a, _) }]",
                false,
            ),
            (
                "assume sense body [{ see(a, {far: 1}); see(b, {far: 7}) }],
              assume not sense body [{ see(a, _) }], step,
              expect did act body [{ point(b, _) }] and not did act body [{ point(a, _) }]",
                true,
            ),
            ("assume sense body [{ see(_, {far: 1}) }], step", false),
            (
                "assume sense body [{ pair(1, a, a); pair(2, a, b) }], step,
              expect did act other [{ twins(1) }] and not did act other [{ twins(2) }]
              and not did act body [{ _ }]",
                true,
            ),
            (
                "assume once sense body [{ bump; bump }], step, expect did print io [{ ouch\nouch }],
              expect never did print io [{ ouch }]",
                true,
            ),
            ("assume sense body [{ bump; bump }], step, expect did print io [{ ouch\nouch }]", false),
            ("assume once sense body [{ bump }], expect always did print io [{ ouch }] for 2 steps", false),
            ("assume once sense body [{ bump }], step 3, expect did print io [{ ouch }]", true),
        ],
    );
}

#[test]
fn socket_has_values_as_they_are_on_the_wire() {
    judge(
        r#"declare module body as socket
           when sense body [{ see(guard) }] and |=rhai [{ D = "left" }] then act body [{ run(D) }],
           when sense body [{ hold(box(C)) }] then act body [{ drop(at(C, 2)) }],
           when sense body [{ got(X) }] and |=rhai [{ K = type_of(X) }] then act body [{ kind(K) }],
           when sense body [{ split(N) }] and |=rhai [{ X = [1.0 / N] }] then act body [{ part(X) }],
           when sense body [{ obey(X) }] then act body [{ X }]"#,
        &[
            (r#"assume sense body [{ see("guard") }], step, expect did act body [{ run(left) }]"#, true),
            (r#"assume sense body [{ see("Guard") }], step, expect did act body [{ run(_) }]"#, false),
            (
                r#"assume sense body [{ hold(["box", red]) }], step,
                   expect did act body [{ drop([at, "red", 2]) }] and did act body [{ drop(at(red, _)) }]"#,
                true,
            ),
            ("assume sense body [{ got(box(red)) }], step, expect did act body [{ kind(array) }]", true),
            (
                r#"assume sense body [{ see(guard) }], assume not sense body [{ see("guard") }], step,
                   expect did act body [{ _ }]"#,
                false,
            ),
            ("assume sense body [{ split(2.0) }], step", true),
            ("assume sense body [{ split(0.0) }], step", false),
            ("assume sense body [{ obey(stop) }], step, expect did act body [{ stop }]", true),
            ("assume sense body [{ obey(3) }], step", false),
        ],
    );
    judge(
        r#"declare module body as nexuiz when |=rhai [{ Way = "forward" }] then act body [{ move Way 200 }]"#,
        &[("expect never did act body [{ move forward _ }]", false)],
    );
}

#[test]
fn what_is_done_on_initialize_is_judged_with_the_first_step() {
    judge(
        "notify io on initialize [{ secret }] notify rhai on initialize [{ let seen = 0; }] skip",
        &[
            ("expect never did print io [{ secret }]", false),
            ("expect eventually did print io [{ secret }] within 1 step", true),
            ("expect always did print io [{ secret }] for 2 steps", false),
            ("step, expect never did print io [{ secret }]", true),
            (
                "world when did print io [{ secret }] then update rhai [{ seen += 1 }],
                 expect always |=rhai [{ seen == 1 }] for 3 steps",
                true,
            ),
        ],
    );
}

#[test]
fn urbi_has_readings_and_nothing_connects() {
    let world = TcpListener::bind("127.0.0.1:0").unwrap();
    world.set_nonblocking(true).unwrap();
    let address = world.local_addr().unwrap();
    judge(
        &format!(
            "declare module body as urbi (address = \"{address}\")
             declare module arm as socket (address = \"{address}\")
             when query body [{{ Place = gps.val; /* close */ touch.val }}]
             then update body [{{ go(Place); wait(200ms), }}]
             else when query body [{{ Global.charge > 0.2 }}]
             then update body [{{ wheel.speed = f(1 + 2); wheel.speed=-5 }}]"
        ),
        &[
            (
                "assume query body [{ gps.val = [1, 2]; touch.val = 1 }], step,
                 expect did update body [{ go([1, 2]); wait(200 ms) }]",
                true,
            ),
            (
                "assume query body [{ gps.val = 1; touch.val = 1; touch.val = 0 }], step,
                 expect did update body [{ go(_) }]",
                false,
            ),
            (
                "assume query body [{ gps.val = 1; touch.val; gps.val = 2 }],
                 expect always did update body [{ go(2) }] for 9 steps",
                true,
            ),
            (
                "assume query body [{ gps.val = 1; touch.val = 1 }], assume not query body [{ gps.val }],
                 step, expect did update body [{ _ }]",
                false,
            ),
            (
                "assume query body [{ Global.charge>0.2 }], step,
                 expect did update body [{ wheel.speed = V }] and |=rhai [{ V == -5 }]",
                true,
            ),
            ("assume query body [{ Global.charge > 0.2 }], expect always did update body [{ _ }] for 2 steps,
              assume not query body [{ _ }], expect never did update body [{ _ }] for 2 steps", true),
        ],
    );
    assert_eq!(world.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn nexuiz_has_rows_of_words() {
    judge(
        "declare module body as nexuiz (address = \"127.0.0.1:9\")
         when sense body [{ eye health _ _ _ Yaw }] and sense body [{ sonar walk Yaw 100 _ clear }]
         then { act body [{ turn to Yaw }], act body [{ move forward 200 }] }",
        &[
            (
                "assume sense body [{ eye health mega 1 300 90 0 1 -2 3; sonar walk _ _ 100 clear 0 }],
                 step, expect did act body [{ turn to 90; move forward _ }]",
                true,
            ),
            (
                "assume sense body [{ eye health mega 1 300 90; sonar walk 0 _ 100 clear 0 }], step,
                 expect did act body [{ turn to _ }]",
                false,
            ),
            (
                "assume sense body [{ eye health mega 1 300 90; sonar walk _ _ 100 clear 0 }], step,
                 expect did act body [{ move forward }]",
                false,
            ),
            (
                "assume sense body [{ eye health mega 1 300 90; sonar walk _ _ 100 clear 0 }],
              expect always did act body [{ _ }] for 1 step,
              assume not sense body [{ _ }], expect never did act body [{ _ }] for 1 step",
                true,
            ),
        ],
    );
}

#[test]
fn a_users_own_body_is_stood_in_for_and_never_initialized() {
    let source = r#"#include "jazzyk.h"
        #include <stdlib.h>
        static const jz_operator queries[] = {{JZ_TEXT("sees"), JZ_TEXT("")}, {JZ_TEXT("hears"), JZ_TEXT("")}};
        static const jz_operator updates[] = {{JZ_TEXT("go"), JZ_TEXT("")}};
        static bool prepare(jz_call *call, void *c, const jz_formula *formula, void **handle) {
            for (size_t at = 0; at < formula->text.size; at++) {
                jz_text name = {formula->text.data + at, 1}, none = {0};
                uint32_t kind = call->services->variable(call, name);
                if (kind == JZ_FREE) call->services->output(call, name, at, at + 1);
                if (kind == JZ_BOUND) call->services->input(call, name, at, at + 1, none);
            }
            return true;
        }
        static bool initialize(jz_call *call, const void *c, void **instance) { abort(); }
        static bool operate(jz_call *call, void *i, const void *h, const jz_value *const *a) { abort(); }
        static const jz_module module = {
            .version = JZ_VERSION, .size = sizeof(jz_module), .type_name = JZ_TEXT("rover"), .flags = JZ_BODY,
            .queries = queries, .query_count = 2, .updates = updates, .update_count = 1,
            .prepare = prepare, .initialize = initialize, .query = operate, .update = operate};
        const jz_module *jazzyk_module(void) { return &module; }"#;
    let cases = [
        ("assume hears rover [{ bell @ 3 }], step, expect did go rover [{ to: 3 }]", true),
        ("assume sees rover [{ bell @ 3 }], step, expect did go rover [{ to: _ }]", false),
    ];
    judge_with("when hears rover [{ bell@X }] then go rover [{ to:$X }]", &cases, |jazzyk| {
        let jazzyk = jazzyk.file("rover.c", source).args("--module rover=./rover.so");
        let mut cc = std::process::Command::new("cc");
        cc.args(["-shared", "-fPIC", "-o", "rover.so", "rover.c", "-I"]).current_dir(jazzyk.folder());
        assert!(cc.arg(jazzyk_tests::root().join("jazzyk/sdk/include")).status().unwrap().success());
        jazzyk
    });
}

#[test]
fn io_reads_what_is_assumed_and_its_lines_are_matched_whole() {
    let program = "when line io [{ L }] then { print io [{ Hello, $L! $$5 }], next io [{ }] }
        else when terminal io [{ }] then { log io [{ tty }], update rhai [{ print(\"a\\n  b\") }] }";
    let cases = [
        ("expect never did print io [{ $_ }] for 2 steps", true),
        ("step, given print io [{ the test's own }], expect did print io [{ $_ }]", false),
        (
            "assume line io [{ \"Ada\", \"Bo\" }], step 2,
             expect did print io [{ Hello, Ada! $$5\n Hello, ${_}! $5 }]",
            true,
        ),
        (
            "assume line io [{ \"Ada\", \"Bo\" }], step 2,
             expect did print io [{ Hello, Bo$_\n Hello, Ada$_ }]",
            false,
        ),
        ("assume line io [{ \"Ada\" }], step, expect did print io [{ Hello, Ada! }]", false),
        (
            "assume line io [{ \"Ada\" }], step, expect did print io [{ Hello, $N! $_ }]
             and |=rhai [{ N == \"Ada\" }]",
            true,
        ),
        (
            "assume line io [{ \"Ada\" }], step, expect |=rhai [{ N = \"$_\" }]
             and did print io [{ Hello, $N! $_ }]",
            false,
        ),
        ("assume terminal io [{ }], step, expect did log io [{ tty }] and did print io [{ b }]", true),
        ("assume terminal io [{ }], step, expect did print io [{ tty }]", false),
    ];
    judge_with(program, &cases, |jazzyk| jazzyk.input("not for the test\n"));
    let quiet = testing("print io [{ loud }], log io [{ loud }]", "test \"t\" { step }").run().has_status(0);
    assert!(!quiet.stdout.contains("loud") && quiet.stderr.is_empty());
}
