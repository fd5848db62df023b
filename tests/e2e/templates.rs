//! `jazzyk new`, and the helpers in the SDK that its projects are written with.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use jazzyk_tests::{Jazzyk, Outcome, built, root};

/// A project outside the checkout.
struct Project {
    folder: PathBuf,
    made: Outcome,
}

impl Project {
    /// Below the root of a cargo workspace that does not know it.
    fn new(kind: &str, path: &str) -> Project {
        let jazzyk = Jazzyk::default().file("Cargo.toml", "[workspace]\n").args("new").args(kind).arg(path);
        let made = jazzyk.run().has_status(0);
        Project { folder: made.folder().join(path), made }
    }

    /// Gives its standard output. No compiler may warn.
    #[track_caller]
    fn make(&self, goal: &[&str]) -> String {
        let output = succeed(
            Command::new("make")
                .args(goal)
                .current_dir(&self.folder)
                .env("JAZZYK", built().join("jazzyk"))
                .env("CARGO_TARGET_DIR", self.made.folder().join("elsewhere"))
                .env("CARGO_NET_OFFLINE", "true")
                .env_remove("MAKEFLAGS"),
        );
        assert!(!output.contains("warning"), "{output}");
        output
    }

    /// Builds and tests a module called `My-facts`, and gives its library.
    fn tested_module(language: &str) -> (Project, PathBuf) {
        let project = Project::new(&format!("module --lang {language}"), "some where/My-facts");
        assert!(project.made.stdout.contains("cd 'some where/My-facts'\n    make test"));
        let library = project.folder.join("libjzMy-facts.so");
        if language != "python" {
            project.make(&[]);
            assert!(library.exists());
        }
        let report = project.make(&["test"]);
        assert!(report.contains("ok       two instances") && report.contains(" 0 failed"), "{report}");
        assert!(!report.contains("has no snapshots"), "{report}");
        (project, library)
    }
}

/// Gives its standard output and error.
#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{command:?}:\n{text}");
    text
}

/// Runs the binary, and gives what it wrote. There may be no error, and no memory left that the library took.
#[track_caller]
pub fn under_valgrind(folder: &Path, library: &Path, arguments: &str) -> String {
    let mut valgrind = Command::new("valgrind");
    valgrind.args(["--leak-check=full", "--show-leak-kinds=all", "--errors-for-leak-kinds=none"]);
    valgrind.args(["--log-file=valgrind.log", "--fullpath-after=", "--num-callers=40"]);
    let output = valgrind.arg(built().join("jazzyk")).args(arguments.split(' ')).current_dir(folder).output();
    let log = fs::read_to_string(folder.join("valgrind.log")).unwrap();
    let sources = library.parent().unwrap().to_str().unwrap();
    assert!(log.contains("ERROR SUMMARY: 0 errors") && !log.contains(sources), "{log}");
    let output = output.unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

fn with_module(library: &Path, program: &str) -> Jazzyk {
    Jazzyk::agent(program).arg("--module").arg(format!("m={}", library.display())).args("--seed 1")
}

#[test]
fn a_new_agent_passes_its_test_which_can_fail() {
    let project = Project::new("agent", "first one");
    project.make(&["test"]);
    fs::write(project.folder.join("beliefs.lp"), "wanted(tea) :- not hold(tea).").unwrap();
    let mut make = Command::new("make");
    let failed =
        make.arg("test").env("JAZZYK", built().join("jazzyk")).current_dir(&project.folder).output().unwrap();
    assert!(!failed.status.success() && String::from_utf8_lossy(&failed.stderr).contains("fetching the tea"));
}

#[test]
fn the_examples_come_out_of_the_binary() {
    for (example, line) in [("hello", "Hello, world!\n"), ("courier", "delivered the parcel\n")] {
        let project = Project::new(&format!("agent --from {example}"), "copy");
        let run =
            Jazzyk::default().current_dir(&project.folder).args(&format!("{example}.jz --seed 1")).run();
        assert!(run.has_status(0).stdout.contains(line));
        let page = fs::read_to_string(project.folder.join("README.md")).unwrap();
        assert!(!["](../", "agents/", "make demo"].iter().any(|it| page.contains(it)), "{page}");
    }
}

#[test]
fn nothing_is_overwritten_and_nothing_is_half_made() {
    for obstacle in ["m/module.c", "m/include", "m"] {
        let outcome = Jazzyk::default().file(obstacle, "mine").args("new module m --lang c").run();
        let outcome = outcome.says(&[&format!("`{obstacle}` is already there")]).has_status(2);
        assert_eq!(fs::read_to_string(outcome.folder().join(obstacle)).unwrap(), "mine");
        assert!(!outcome.folder().join("m/Makefile").exists());
    }
}

#[test]
fn a_folder_that_exists_gives_its_name_even_as_a_dot() {
    let jazzyk = Jazzyk::default().file("stack/notes.txt", "");
    let folder = jazzyk.folder().join("stack");
    let outcome = jazzyk.current_dir(&folder).args("new module . --lang c").run().has_status(0);
    assert!(fs::read_to_string(outcome.folder().join("stack/Makefile")).unwrap().contains("libjzstack.so"));
}

#[test]
fn a_name_that_cannot_work_is_refused() {
    for name in ["3d", "a b", "a.b", "né", "when", "dnl", "IO", "json", &"a".repeat(250)] {
        let outcome = Jazzyk::default().args("new module --lang python").arg(name).run();
        let outcome = outcome.says(&[&format!("`{name}` cannot name a module")]).has_status(2);
        assert_eq!(outcome.folder().read_dir().unwrap().count(), 0);
    }
}

#[test]
#[ignore = "takes a while: make test-all"]
fn the_python_module_works() {
    Project::tested_module("python");
}

#[test]
#[ignore = "takes a while: make test-all"]
fn the_cpp_module_works() {
    Project::tested_module("cpp");
}

#[test]
fn the_rust_module_is_short_and_safe() {
    let project = Project::new("module", "facts");
    let source = fs::read_to_string(project.folder.join("src/lib.rs")).unwrap();
    let (operators, _) = source.split_once("// For checkpoints").unwrap();
    assert!(operators.lines().count() < 40 && !source.contains("unsafe"));
    succeed(
        Command::new("rustfmt")
            .args(["--check", "--edition=2024", "src/lib.rs"])
            .current_dir(&project.folder),
    );
}

/// One test, so that the SDK is compiled once.
#[test]
#[ignore = "takes a while: make test-all"]
fn the_rust_and_c_modules_work_and_their_patterns_agree() {
    let ((project, rust), (_kept, c)) = (Project::tested_module("rust"), Project::tested_module("c"));
    let (mut answers, mut errors) = (0, 0);
    for seed in 0..30 {
        for program in [matches(seed), mistakes(seed)] {
            let [rust, c] = [&rust, &c].map(|library| with_module(library, &program).run());
            assert_eq!(
                (&rust.stdout, &rust.stderr, rust.status),
                (&c.stdout, &c.stderr, c.status),
                "{program}"
            );
            answers += rust.stdout.lines().count();
            errors += rust.stderr.matches("error: ").count();
        }
    }
    assert!(answers > 2000 && errors > 1000, "only {answers} answers and {errors} errors");

    fs::copy(root().join("tests/fixtures/squares.rs"), project.folder.join("src/lib.rs")).unwrap();
    project.make(&[]);
    let program =
        "when square m [{ of(4, X) }] then print io [{ $X }],\nwhen square m [{ of(Y, 9) }] then skip";
    let outcome = with_module(&rust, program).args("--set m.offset=1").run();
    outcome.prints("17\n").says(&["agent.jz:2:21", "has no value"]).has_status(1);
    passes_the_kit_with_snapshots(&rust);
}

#[test]
#[ignore = "needs valgrind: make test-all"]
fn the_c_module_is_clean_under_valgrind() {
    let (Project { folder, made: _kept }, library) = Project::tested_module("c");
    let run = |file| under_valgrind(&folder, &library, &format!("{file} --module My_facts=libjzMy-facts.so"));
    assert_eq!(run("agent.jz"), fs::read_to_string(folder.join("expected.txt")).unwrap());
    for (program, sign) in [(matches(1), "left"), (mistakes(1), "error: ")] {
        fs::write(folder.join("more.jz"), format!("declare module m as My_facts\n{program}")).unwrap();
        assert!(run("more.jz").contains(sign));
    }
}

#[test]
fn the_headers_compile_cleanly_as_c_and_as_cpp() {
    let include = root().join("jazzyk/sdk/include");
    for (compiler, language, standard) in [("cc", "c", "-std=c11"), ("c++", "c++", "-std=c++17")] {
        for header in ["jazzyk.h", "jazzyk_values.h", "jazzyk_patterns.h", "jazzyk_state.h"] {
            let flags =
                ["-x", language, standard, "-Wall", "-Wextra", "-pedantic", "-Werror", "-fsyntax-only"];
            succeed(Command::new(compiler).args(flags).arg(include.join(header)));
        }
    }
}

#[test]
#[ignore = "takes a while: make test-all"]
fn the_headers_save_load_and_show_every_kind_of_value() {
    let folder = Jazzyk::default();
    let program = folder.folder().join("states");
    let mut compiler = Command::new("c++");
    compiler.args(["-std=c++17", "-Wall", "-Wextra", "-Werror", "-I"]).arg(root().join("jazzyk/sdk/include"));
    succeed(compiler.arg(root().join("tests/fixtures/states.cpp")).arg("-o").arg(&program));
    let shown = r#"at((-9223372036854775808,(true,)),{"a":b"\x00A","é":-0.0},"\"\n",0.1,NaN,box)"#;
    assert_eq!(succeed(&mut Command::new(program)), format!("{shown}\n"));
}

#[test]
#[ignore = "takes a while: make test-all"]
fn a_cpp_module_has_five_methods_and_its_exceptions_are_errors() {
    let folder = Jazzyk::default();
    let library = folder.folder().join("libregister.so");
    let flags = ["-std=c++17", "-Wall", "-Wextra", "-pedantic", "-Werror", "-shared", "-fPIC", "-I"];
    let mut compiler = Command::new("c++");
    compiler
        .args(flags)
        .arg(root().join("jazzyk/sdk/include"))
        .arg(root().join("tests/fixtures/register.cpp"));
    succeed(compiler.arg("-o").arg(&library));

    let program = r#"declare module r as m (first = 3, file = "data")
        when get r (N) [{ }] and square r [{ of(N, X) }] then {
            set r (X) [{ }],
            when not get r (N) [{ }] and kinds r [{ K }] then print io [{ $X $K }]
        }, exit"#;
    let lines = "data\ncycle\n9 (true,0.5,\"é\",b\"\\xc3\\xa9\")\nfinalize\n";
    with_module(&library, program).run().prints(lines).has_status(0);
    for (program, words) in [
        ("raise m [{ my own }]", &["agent.jz:1:15", "not this word", "try another"][..]),
        ("raise m [{ standard }]", &["agent.jz:1:1", "too far"]),
        ("raise m [{ }]", &["no std::exception"]),
        ("when square m [{ of(a, X) }] then skip", &["expected an integer, but the value is a term"]),
        ("when square m [{ of(Y, 4) }] then skip", &["agent.jz:1:18", "has no value"]),
        ("when square m [{ of }] then skip", &["lacks argument 1"]),
    ] {
        with_module(&library, program).run().prints("cycle\nfinalize\n").says(words).has_status(1);
    }
    passes_the_kit_with_snapshots(&library);
}

/// Writes terms, the same for the same seed.
struct Writer(u64);

impl Writer {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }

    /// The choices have `|` between them.
    fn one_of<'a>(&mut self, choices: &'a str) -> &'a str {
        choices.split('|').nth(self.below(choices.split('|').count())).unwrap()
    }

    fn term(&mut self, leaves: &str, depth: usize) -> String {
        let forms = "f(@)|f (@, @,)|\"f\"(@)|-f(@)|[@]|(@)|(@,\u{a0})|(@,\n@)|[@, @]|{k: @}|{\"z\": @, k: @}";
        if depth == 0 || self.below(4) == 0 {
            return self.one_of(leaves).to_owned();
        }
        let mut parts = self.one_of(forms).split('@');
        let first = parts.next().unwrap().to_owned();
        parts.fold(first, |text, part| text + &self.term(leaves, depth - 1) + part)
    }
}

const COMMON: &str = "1|1.0|true|true()|a";
const RARE: &str = r#"0|-0.0|0.1|12.5e-1|1E+2|1e-400|0.000000000000000000001e21|007|9007199254740993|9007199254740992.0|-9223372036854775808|9223372036854775807|9223372036854775808.0|-a|_a'|false|"true"()|a()|"a"|""|"é\u00e9\u20AC\ud83d\ude00\u0041"|"\"\\\/\n\t"|()|[]|{}"#;

/// An agent that stores terms, and prints what patterns find among them.
fn matches(seed: u64) -> String {
    let (mut writer, mut program) = (Writer(seed), String::new());
    for index in 0..60 {
        let term = writer.term(if index % 3 == 0 { RARE } else { COMMON }, 2);
        writeln!(program, "add m [={{ {term} }}=],").unwrap();
    }
    for index in 0..40 {
        let pattern = writer.term(&format!("X|X|Y|_|_A|B|{}", if index % 4 == 0 { RARE } else { COMMON }), 2);
        let shown =
            ["X", "Y"].map(|name| if pattern.contains(name) { format!("${name}") } else { String::new() });
        let query = format!("query rhai [{{ B = 1.0 }}] and holds m [={{ {pattern} }}=]");
        writeln!(program, "when each {query} then print io [{{ {index} {} }}],", shown.join(" ")).unwrap();
    }
    let doomed = writer.term("_|_|_A|1", 2);
    format!(
        "{program}del m [={{ {doomed} }}=], when each holds m [{{ X }}] then print io [{{ left $X }}], exit"
    )
}

/// A program with as many broken formulas as `check` shows.
fn mistakes(seed: u64) -> String {
    let pieces = "(|)|[|]|{|}|,|:|\"|\\|\\u|\\ud83d|\\u+123|-|+|$|.|'|é|\u{2003}|\n|e|1e999|X(|k: 1, k|\
                  9223372036854775808|-9223372036854775809|_|X|a b|";
    let mut writer = Writer(seed);
    let rules = (0..45).map(|index| {
        let mut text: Vec<char> =
            writer.term(if index % 2 == 0 { RARE } else { "X|_|_A|a" }, 2).chars().collect();
        let at = writer.below(text.len() + 1);
        let end = [at, text.len().min(at + 1), text.len()][writer.below(3)];
        text.splice(at..end, writer.one_of(pieces).chars());
        let text = if index == 0 { "[".repeat(1001) } else { String::from_iter(text) };
        writer
            .one_of("add m @|del m @|add m () @|when holds m @ then skip")
            .replace('@', &format!("[={{{text} }}=]"))
    });
    rules.collect::<Vec<_>>().join(";\n")
}

#[track_caller]
fn passes_the_kit_with_snapshots(library: &std::path::Path) {
    let report = Jazzyk::default().args("modules --test").arg(library).run().has_status(0).stdout;
    let optional = ["rebase", "inspection", "replay"].map(|check| format!("skipped  {check}:"));
    let mut skipped = report.lines().filter(|line| line.starts_with("skipped"));
    assert!(skipped.all(|line| optional.iter().any(|start| line.starts_with(start))), "{report}");
}
