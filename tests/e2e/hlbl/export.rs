//! `jazzyk export`, as a user would build it.

use std::path::Path;
use std::process::Command;

use jazzyk_tests::{Jazzyk, root};

/// Builds `program` in the folder.
pub fn compile(folder: &Path, arguments: &[&str]) {
    let mut compiler = Command::new("g++");
    compiler.current_dir(folder).args(["-Wall", "-Wextra", "-Werror", "-o", "program"]).args(arguments);
    let output = compiler.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// What the export prints, linked with `main`, on a stack of 256 KiB.
fn output(hierarchy: &str, model: &str, main: &str, flags: &[&str]) -> String {
    let export =
        Jazzyk::default().file("h.hlbl", hierarchy).file("main.cpp", main).args("export h.hlbl --cpp");
    let outcome = export.arg(model).run().has_status(0);
    std::fs::write(outcome.folder().join("h.cpp"), &outcome.stdout).unwrap();
    compile(outcome.folder(), &[flags, &["-pedantic", "h.cpp", "main.cpp"]].concat());
    let mut shell = Command::new("sh");
    let output =
        shell.current_dir(outcome.folder()).args(["-c", "ulimit -s 256; ./program"]).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

const MAINS: [(&str, &str); 2] = [
    ("implicit", "namespace hlbl { void run(); } void go() { hlbl::run(); }"),
    ("explicit", "namespace hlbl { bool operate(); } void go() { while (hlbl::operate()) {} }"),
];

#[test]
#[ignore = "compiles four files: make test-all"]
fn a_million_turns_of_a_cycle_of_followers_take_no_stack() {
    let hierarchy = "behavior Top endswhen is_done children Tick end
        behavior Tick endswhen is_odd action count following Tock end
        behavior Tock endswhen !is_odd initialize turn action count following Tick end";
    let main = "#include <cstdio>
        long counted, turns;
        bool is_done() { return counted == 2000000; }  bool is_odd() { return counted % 2; }
        void count() { ++counted; }  void turn() { ++turns; }  void go();
        int main() { go(); std::printf(\"%ld\", turns); }\n";
    for (model, go) in MAINS {
        // Unoptimised, so that the compiler's tail calls cannot hide a recursion.
        assert_eq!(output(hierarchy, model, &format!("{main}{go}"), &["-std=c++11", "-O0"]), "1000000");
    }
}

#[test]
#[ignore = "compiles with optimisation: make test-all"]
fn names_may_be_those_of_cpp_or_of_the_export_and_a_descent_throws_at_the_limit() {
    let hierarchy = "behavior class initialize call children Größe none child_resolution RANDOM end
        behavior none startswhen depth || rand children class following exit end
        behavior Größe children class end";
    let main = "#include <exception>
        extern \"C\" int printf(const char*, ...);
        int calls;
        bool depth() { return false; }  bool rand() { return true; }
        void call() { ++calls; }  void exit() {}  void go();
        int main() { try { go(); } catch (const std::exception& e) { printf(\"%d: %s\", calls, e.what()); } }\n";
    for (model, go) in MAINS {
        let said = output(hierarchy, model, &format!("{main}{go}"), &["-std=c++20", "-O2", "-Wshadow"]);
        assert!(said.starts_with("500: behaviours are nested too deep"), "{said}");
    }
}

#[test]
#[ignore = "compiles with optimisation: make test-all"]
fn the_example_agents_compile_and_the_manuals_program_runs() {
    for agent in ["aibo/aibo", "maze/maze", "space/space"] {
        for (model, _) in MAINS {
            let export = Jazzyk::default().arg("export").arg(root().join(format!("agents/{agent}.hlbl")));
            let outcome = export.arg("--cpp").arg(model).run().has_status(0);
            assert_eq!(outcome.stderr, "");
            std::fs::write(outcome.folder().join("h.cpp"), &outcome.stdout).unwrap();
            compile(outcome.folder(), &["-O2", "-c", "h.cpp"]);
        }
    }
    let page = std::fs::read_to_string(root().join("doc/hlbl.md")).unwrap();
    let block = |tag: &str| page.split_once(&format!("\n```{tag}\n")).unwrap().1.split_once("```").unwrap().0;
    assert_eq!(output(block("hlbl"), "explicit", block("cpp"), &[]), block("output"));
}
