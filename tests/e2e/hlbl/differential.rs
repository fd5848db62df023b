//! Random hierarchies and histories, on the engine and in both control models of the export.

use std::fmt::Write as _;
use std::fs;
use std::io::Write as _;
use std::ops::Range;
use std::path::Path;
use std::process::{Command, Stdio};

use jazzyk_tests::{Jazzyk, Outcome, root};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

const CONDITIONS: usize = 6;
const MOST_BEHAVIORS: usize = 8;
/// Behaviour `i` has the actions from `3 * i`; these stand in the place of behaviours.
const LEAVES: Range<usize> = 3 * MOST_BEHAVIORS..3 * MOST_BEHAVIORS + 3;
const CYCLES: usize = 40;
const HISTORIES: usize = 2;
const MODELS: [&str; 2] = ["implicit", "explicit"];
const LIMIT: &str = "--max-nesting 20";

/// The world of `hlbl_world.hpp`: each cycle flips some conditions, and so do some actions. Its macros have
/// each of the shapes that a macro can have.
fn library() -> String {
    let mut text = "declare module w as rhai
        notify w on initialize [{
            let history = [HISTORY]; let bits = 0;
            fn perform(number) { print(number); if number % 5 < 2 { bits ^= 1 << (number % 6) } }
        }]
        notify w on cycle [{ bits ^= history.shift(); print(-1) }]\n"
        .to_owned();
    for number in 0..CONDITIONS {
        let test = format!("(bits & {}) != 0", 1 << number);
        let shapes = [
            format!("query w [{{ {test} }}]"),
            format!("query w [{{ X = one_of([{number}, 9]); {test} }}]"),
            format!("false or query w [{{ {test} }}]"),
        ];
        writeln!(text, "define(`c{number}', `{}')", shapes[number % 3]).unwrap();
    }
    for number in 0..LEAVES.end {
        let update = format!("update w [{{ perform({number}) }}]");
        let shapes = [
            format!("when true then {update}"),
            format!("skip, {update}"),
            format!("{{ {update} }}"),
            update,
        ];
        writeln!(text, "define(`a{number}', `{}')", shapes[number % 4]).unwrap();
    }
    text
}

struct Dice(TestRng);

impl Dice {
    fn new(seed: usize) -> Dice {
        let mut bytes = [0; 32];
        bytes[..8].copy_from_slice(&(seed as u64).to_le_bytes());
        Dice(TestRng::from_seed(RngAlgorithm::ChaCha, &bytes))
    }

    fn within(&mut self, range: Range<usize>) -> usize {
        range.start + self.0.next_u32() as usize % range.len()
    }

    fn percent(&mut self, chance: usize) -> bool {
        self.within(0..100) < chance
    }

    fn condition(&mut self, depth: usize) -> String {
        match self.within(0..if depth == 0 { 10 } else { 20 }) {
            0..10 => format!("c{}", self.within(0..CONDITIONS)),
            10 => self.percent(50).to_string(),
            11..13 => format!("!{}", self.condition(depth - 1)),
            13 => format!("!({})", self.condition(depth - 1)),
            14..17 => format!("{} && {}", self.condition(depth - 1), self.condition(depth - 1)),
            17 => format!("({} || {})", self.condition(depth - 1), self.condition(depth - 1)),
            _ => format!("{} || {}", self.condition(depth - 1), self.condition(depth - 1)),
        }
    }

    fn successors(&mut self, behaviors: Range<usize>) -> Vec<String> {
        let count = self.within(1..5);
        let name = |_| match behaviors.is_empty() || self.percent(15) {
            true => format!("a{}", self.within(LEAVES)),
            false => format!("B{}", self.within(behaviors.clone())),
        };
        (0..count).map(name).collect()
    }

    fn hierarchy(&mut self) -> String {
        let (count, may_loop) = (self.within(2..MOST_BEHAVIORS + 1), self.percent(30));
        let (mut bodies, mut resolutions, mut picked) = (Vec::new(), String::new(), Vec::new());
        for index in 0..count {
            let mut body = String::new();
            let below = if may_loop { 0..count } else { index + 1..count };
            if index > 0 && self.percent(50) || self.percent(3) {
                write!(body, " startswhen {}", self.condition(2)).unwrap();
            }
            if self.percent(85) {
                // A root that ends soon would show little.
                let rarely = if index == 0 { "c0 && c1 && !c2 && " } else { "" };
                write!(body, " endswhen {rarely}({})", self.condition(2)).unwrap();
            }
            let has_children = index == 0 || self.percent(55);
            let is_delegating = index + 1 < count && self.percent(15);
            if is_delegating {
                write!(body, " action B{}", self.within(index + 1..count)).unwrap();
            } else if !has_children || self.percent(30) {
                write!(body, " action a{}", 3 * index + 1).unwrap();
            }
            if self.percent(80) {
                write!(body, " finalize a{}", 3 * index + 2).unwrap();
            }
            let fields = [
                (has_children, "children", "child_resolution", below),
                (self.percent(55), "following", "following_resolution", usize::from(self.percent(90))..count),
            ];
            for (_, field, chooser, behaviors) in fields.into_iter().filter(|(is_there, ..)| *is_there) {
                let names = self.successors(behaviors);
                write!(body, " {field} {}", names.join(" ")).unwrap();
                match self.within(0..4) {
                    0 => {}
                    1 => write!(body, " {chooser} ALTERNATE").unwrap(),
                    2 => {
                        write!(body, " {chooser} RANDOM").unwrap();
                        picked.extend(names);
                    }
                    _ => {
                        write!(body, " {chooser} {field}_{index}").unwrap();
                        write!(resolutions, "resolution {field}_{index}").unwrap();
                        for _ in 0..self.within(1..5) {
                            // Now and then, one that is not among the options.
                            let choice = names.get(self.within(0..names.len() + 1)).map_or("B1", |it| it);
                            write!(resolutions, " cond {} choice {choice}", self.condition(1)).unwrap();
                        }
                        resolutions += " end\n";
                    }
                }
            }
            bodies.push(body);
        }
        let behavior = |(index, body): (usize, &String)| {
            // The C++ side tells the engine's pick by this call.
            let initializes = picked.contains(&format!("B{index}")) || self.percent(70);
            let initialize = if initializes { format!(" initialize a{}", 3 * index) } else { String::new() };
            format!("behavior B{index}{initialize}{body} end\n")
        };
        bodies.iter().enumerate().map(behavior).collect::<String>() + &resolutions
    }

    /// For each cycle, the conditions that flip.
    fn history(&mut self) -> Vec<String> {
        let chance = self.within(5..45);
        let flips = |_| (0..CONDITIONS).map(|bit| usize::from(self.percent(chance)) << bit).sum::<usize>();
        (0..CYCLES).map(flips).map(|bits| bits.to_string()).collect()
    }
}

/// A program that has each hierarchy in each model, in that order.
fn compile(hierarchies: &[String], folder: &Path) {
    let (mut text, mut runs) = ("#include \"hlbl_world.hpp\"\n".to_owned(), String::new());
    (0..CONDITIONS).for_each(|n| writeln!(text, "bool c{n}() {{ return holds({n}); }}").unwrap());
    (0..LEAVES.end).for_each(|n| writeln!(text, "void a{n}() {{ perform({n}); }}").unwrap());
    for (index, hierarchy) in hierarchies.iter().enumerate() {
        for model in MODELS {
            let export = Jazzyk::default().file("h.hlbl", hierarchy).args("export h.hlbl --cpp").arg(model);
            let exported = export.args(LIMIT).run().has_status(0).stdout;
            writeln!(text, "#define hlbl {model}{index}\n{exported}#undef hlbl").unwrap();
            writeln!(runs, "{}({model}{index}),", model.to_uppercase()).unwrap();
        }
    }
    fs::write(folder.join("batch.cpp"), format!("{text}void (*const runs[])() = {{\n{runs}}};\n")).unwrap();
    let fixtures = format!("-I{}", root().join("tests/fixtures").display());
    super::export::compile(folder, &[&fixtures, "batch.cpp"]);
}

fn run_exported(folder: &Path, number: usize, history: &[String], engine: &Outcome) -> (Option<i32>, String) {
    let mut program = Command::new(folder.join("program"));
    program.arg(number.to_string()).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = program.spawn().unwrap();
    write!(child.stdin.take().unwrap(), "{CYCLES} {}\n{}", history.join(" "), engine.stdout).unwrap();
    let output = child.wait_with_output().unwrap();
    (output.status.code(), String::from_utf8(output.stdout).unwrap())
}

#[derive(Debug, Default)]
struct Tally {
    runs: usize,
    calls: usize,
    ended: usize,
    too_deep: usize,
}

fn compare(seeds: Range<usize>, tally: &mut Tally) {
    let mut dice: Vec<_> = seeds.clone().map(Dice::new).collect();
    let hierarchies: Vec<_> = dice.iter_mut().map(Dice::hierarchy).collect();
    let (folder, library) = (tempfile::tempdir().unwrap(), library());
    compile(&hierarchies, folder.path());
    for (index, (seed, hierarchy)) in seeds.zip(&hierarchies).enumerate() {
        for _ in 0..HISTORIES {
            let history = dice[index].history();
            let flags = format!("--steps {CYCLES} --seed {seed} {LIMIT} -D HISTORY={}", history.join(","));
            let files = Jazzyk::default().file("h.hlbl", hierarchy).file("w.jz", &library);
            let engine = files.args("h.hlbl --library w.jz").args(&flags).run();
            let is_too_deep = engine.stderr.contains("behaviours are nested more than 20 deep");
            assert_eq!(engine.status, i32::from(is_too_deep), "{hierarchy}{}", engine.stderr);
            for (offset, model) in MODELS.iter().enumerate() {
                let exported = run_exported(folder.path(), 2 * index + offset, &history, &engine);
                assert_eq!(
                    exported,
                    (Some(engine.status), engine.stdout.clone()),
                    "{model} {flags}\n{hierarchy}"
                );
            }
            let cycles = engine.stdout.matches("-1\n").count();
            tally.runs += 1;
            tally.calls += engine.stdout.lines().count() - cycles;
            tally.ended += usize::from(cycles < CYCLES && !is_too_deep);
            tally.too_deep += usize::from(is_too_deep);
        }
    }
}

#[test]
fn the_engine_and_both_exports_make_the_same_calls() {
    let mut tally = Tally::default();
    compare(0..10, &mut tally);
    assert!(tally.calls > 20 * tally.runs && tally.ended > 0, "{tally:?}");
}

#[test]
#[ignore = "compiles 400 exports: make test-all"]
fn the_engine_and_both_exports_make_the_same_calls_in_200_hierarchies() {
    let mut tally = Tally::default();
    (1..=2).for_each(|batch| compare(100 * batch..100 * (batch + 1), &mut tally));
    println!("{tally:?}");
    assert!(tally.calls > 20 * tally.runs && tally.ended > 10 && tally.too_deep > 5, "{tally:?}");
}
