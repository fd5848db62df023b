//! The example plugin on SQLite.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use jazzyk_tests::{Jazzyk, built, root};
use tempfile::TempDir;

use crate::templates::{succeed, under_valgrind};

/// A copy of the example, built and tested by its own Makefile.
struct Example(TempDir);

impl Example {
    fn new() -> Example {
        let folder = TempDir::new().unwrap();
        for name in ["Makefile", "module.c", "formula.c", "formula.h", "agent.jz", "expected.txt"] {
            fs::copy(root().join("examples/sqlite").join(name), folder.path().join(name)).unwrap();
        }
        let mut make = Command::new("make");
        make.arg("test").current_dir(&folder).env_remove("MAKEFLAGS").env("JAZZYK", built().join("jazzyk"));
        let output = succeed(make.env("JAZZYK_INCLUDE", root().join("jazzyk/sdk/include")));
        assert!(output.contains("6 passed, 0 failed") && !output.contains("warning"), "{output}");
        Example(folder)
    }

    fn library(&self) -> PathBuf {
        self.0.path().join("libjzsqlite.so")
    }

    fn jazzyk(&self, command: &str, program: &str) -> Jazzyk {
        Jazzyk::subcommand(command, program).arg("--module").arg(format!("db={}", self.library().display()))
    }
}

const VALUES: &str = r#"
    update db [{ CREATE TABLE t(v); CREATE TABLE seen(n);
                 CREATE TRIGGER note AFTER INSERT ON t BEGIN INSERT INTO seen VALUES (1); END; ; -- :No
    }],
    when each query rhai [{ V = one_of(["'); DROP TABLE t; --", "", -9007199254740993, 0.5, blob(2, 65), blob(),
                                        true, term("box"), term("null")]) }] then {
        update db [{ INSERT INTO t VALUES ($V) }],
        when not query db [{ SELECT v AS V FROM t }] then print io [{ lost $V }]
    },
    when each query db [{ SELECT v AS V, typeof(v) as Kind, ':No AS No' AS no FROM t AS T ORDER BY rowid }] then
        print io [{ $Kind $V. }],
    when each query db [{ WITH n(i) AS (VALUES (1), (2)) SELECT a.i AS I, CAST(b.i AS INT) AS I FROM n a, n b }]
        and query db [{ SELECT count(*) * :I AS N FROM seen }] then print io [{ $N }],
    exit"#;

/// Each with its status, and what the error says.
const MISTAKES: [(&str, i32, &[&str]); 11] = [
    ("when query db [{ DELETE FROM t }] then skip", 2, &["1:18", "may only SELECT"]),
    (
        "when query db [{ WITH a AS (SELECT 1) DELETE FROM t RETURNING 1 }] then skip",
        2,
        &["1:39", "only SELECT"],
    ),
    ("when query db [{ PRAGMA user_version = 1 }] then skip", 2, &["may only SELECT"]),
    ("when query db [{ SELECT 1; DROP TABLE t }] then skip", 2, &["1:28", "a second"]),
    ("update db [{ DELETE FROM t; SELECT FROM t }]", 2, &["1:36", "syntax error"]),
    ("update db [{ DELETE FROM t WHERE a = :Typo }]", 2, &["1:39", "Typo"]),
    ("update db [{ DELETE FROM t WHERE a = ? }]", 2, &["1:38", "no Jazzyk variable"]),
    ("update db [{ CREATE TABLE t(a); SELECT b FROM t }]", 1, &["1:40", "no such column: b"]),
    ("update db [{ CREATE TABLE t(a UNIQUE); INSERT INTO t VALUES (1), (1) }]", 1, &["1:40", "UNIQUE"]),
    ("when query rhai [{ L = [1] }] then update db [{ SELECT :L }]", 1, &["1:57", "`L` is a list"]),
    ("declare module d as db (file = \"agent.jz\") skip", 1, &["1:32", "not a database"]),
];

#[test]
#[ignore = "needs SQLite: make test-all"]
fn values_are_bound_and_mistakes_are_located() {
    let example = Example::new();
    let lines = "text '); DROP TABLE t; --.\ntext .\ninteger -9007199254740993.\nreal 0.5.\nblob b\"AA\".\n\
                 blob b\"\".\ninteger 1.\ntext box.\nnull null.\n9\n18\n";
    example.jazzyk("run", VALUES).run().prints(lines).has_status(0);
    for (program, status, words) in MISTAKES {
        example.jazzyk("run", program).run().says(words).has_status(status);
    }
}

#[test]
#[ignore = "needs SQLite: make test-all"]
fn the_file_lasts_and_check_leaves_it_alone() {
    let example = Example::new();
    let file = example.0.path().join("kept.db");
    let program = "update db [{ CREATE TABLE IF NOT EXISTS run(n); INSERT INTO run VALUES (1) }],
                   when query db [{ SELECT count(*) AS N FROM run }] then print io [{ $N }], exit";
    let call =
        |command| example.jazzyk(command, program).arg(format!("--set=db.file={}", file.display())).run();
    call("check").has_status(0);
    assert!(!file.exists());
    call("run").prints("1\n");
    call("run").prints("2\n");
}

#[test]
#[ignore = "needs SQLite: make test-all"]
fn an_endless_statement_and_a_wait_for_a_lock_are_interrupted() {
    let example = Example::new();
    for stuck in [
        "update b [{ WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n }]",
        "update a [{ BEGIN EXCLUSIVE }], update b [{ CREATE TABLE t(a) }]",
    ] {
        let program = format!(
            "declare module a as db (file = \"x.db\") declare module b as db (file = \"x.db\")
             notify b on finalize [{{ SELECT nothing_but_finalize() }}] {stuck}"
        );
        let outcome = example.jazzyk("run", &program).args("--max-call-time 0.3").run();
        // A module that had been abandoned would get no notification.
        outcome.says(&["--max-call-time", "nothing_but_finalize"]).has_status(1);
    }
}

#[test]
#[ignore = "needs SQLite and valgrind: make test-all"]
fn it_is_clean_under_valgrind() {
    let example = Example::new();
    let folder = example.0.path();
    let run = |arguments: &str| under_valgrind(folder, &example.library(), arguments);
    let output = run("agent.jz --module sqlite=libjzsqlite.so --set shop.file=shop.db");
    assert_eq!(output, fs::read_to_string(folder.join("expected.txt")).unwrap());
    let refused: Vec<_> = MISTAKES.iter().filter(|it| it.1 == 2).map(|it| it.0).collect();
    let failing = MISTAKES.iter().filter(|it| it.1 == 1).map(|it| (it.0, "error: "));
    for (program, sign) in [(VALUES, "18"), (&refused.join(";\n"), "error: ")].into_iter().chain(failing) {
        fs::write(folder.join("more.jz"), program).unwrap();
        assert!(run("more.jz --module db=libjzsqlite.so").contains(sign));
    }
}
