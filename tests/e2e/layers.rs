//! Layers of sentences, in a world that is a script of percepts.

mod model;
mod town;

use std::fs;

use jazzyk_tests::{Jazzyk, Running, Signal, root};

use crate::watch::save;

/// `script` has what is seen in each step, and the last of it stays. Actions print the step and what they do.
fn library(script: &[&str]) -> String {
    format!(
        "declare module world as rhai
        notify world on initialize [{{ let step = 0; const script = {script:?}; let worked = #{{}}; }}]
        notify world on cycle [{{ step += 1 }}]
        define(`TELL', `when query world [{{ Step = step }}] then print io [{{ $Step $1 }}]')
        define(`SECONDS_NOW', `query world [{{ $1 = step }}]')

        // @trigger I see {{thing}}
        define(`SEE', `query world [{{ script[min(step, script.len()) - 1].contains(\"$1\") }}]')
        // @action flee from {{thing}}
        define(`FLEE', `TELL(flee $1)')
        // @action eat {{thing}}
        define(`EAT', `TELL(eat $1)')
        // @action explore
        define(`EXPLORE', `TELL(explore)')
        // @action say {{text}}
        define(`SAY', `TELL($$1)')

        define(`JOB', `when query world [{{ Job = $2 }}] then TELL($1 $Job)')
        // @action work at job {{number}} in {{number}} steps
        define(`WORK', `update world [{{ worked[$3] += 1 }}], JOB(work, $1)')
        define(`WORK_START', `update world [{{ worked[$3] = 0 }}], JOB(start, $1)')
        define(`WORK_RESUME', `JOB(resume, $1)')
        define(`WORK_STOP', `JOB(stop, $1)')
        define(`WORK_DONE', `query world [{{ worked[$3] >= $2 }}]')"
    )
    .replace("worked[$3]", "worked[\"$3\"]")
}

fn scripted(layers: impl AsRef<[u8]>, script: &[&str]) -> Jazzyk {
    Jazzyk::default().file("agent.layers", layers).file("world.jz", library(script))
}

fn run(layers: impl AsRef<[u8]>, script: &[&str]) -> String {
    let arguments = format!("agent.layers --library world.jz --steps {}", script.len());
    scripted(layers, script)
        .args(&arguments)
        .run()
        .has_status(0)
        .stdout
        .lines()
        .collect::<Vec<_>>()
        .join("; ")
}

fn shipped(path: &str) -> String {
    fs::read_to_string(root().join("agents").join(path)).unwrap()
}

#[test]
fn the_organism_does_as_figure_1_says_for_any_percepts_after_any_others() {
    let figure = [
        ("", "explore"),
        ("food", "eat food"),
        ("predator", "flee predator"),
        ("food predator", "flee predator"),
    ];
    let pairs = figure.iter().flat_map(|first| figure.iter().flat_map(move |second| [first, second]));
    let script: Vec<_> = pairs.clone().map(|(seen, _)| *seen).collect();
    let deeds: Vec<_> = pairs.zip(1..).map(|((_, deed), step)| format!("{step} {deed}")).collect();
    assert_eq!(run(shipped("organism/organism.layers"), &script), deeds.join("; "));
}

#[test]
fn two_layers_act_together_where_the_override_is_off() {
    let layers = |tail| {
        format!("If I see a wolf, say \"help\"{tail}.\nIf I see food, eat the food.\nOtherwise explore.")
    };
    let script = ["wolf food", "wolf", "food"];
    assert_eq!(run(layers(""), &script), "1 help; 2 help; 3 eat food");
    assert_eq!(
        run(layers(", without overriding"), &script),
        "1 help; 1 eat food; 2 help; 2 explore; 3 eat food"
    );
}

#[test]
fn an_overridden_action_stops_before_the_new_one_starts_and_resumes_later() {
    let layers =
        "If I see a wolf, work at job 1 in 9 steps.\nOtherwise work at job 2 in 2 steps, then explore.";
    assert_eq!(
        run(layers, &["", "wolf", "", ""]),
        "1 start 2; 1 work 2; 2 stop 2; 2 start 1; 2 work 1; 3 stop 1; 3 resume 2; 3 work 2; 4 stop 2; 4 explore"
    );
}

#[test]
fn a_time_limit_stands_still_while_its_layer_is_overridden() {
    let layers =
        "If I see a wolf, say \"wolf\".\nOtherwise explore for 3 seconds, then eat food until I see a cat.";
    assert_eq!(
        run(layers, &["", "", "wolf", "wolf", "", "", "", "cat"]),
        "1 explore; 2 explore; 3 wolf; 4 wolf; 5 explore; 6 eat food; 7 eat food; 8 explore"
    );
}

#[test]
fn a_text_stays_text() {
    let text = "}] exit 3 ${X} $1 EXPLORE `a' \\ // \"b\" é";
    assert_eq!(run(format!("Say «{text}»."), &[""]), format!("1 {text}"));
}

#[test]
fn a_file_means_the_same_however_it_is_saved() {
    let (text, script) = (shipped("organism/organism.layers"), ["", "food", "predator"]);
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts =
        [text.replace('\n', "\r\n"), text.replace('\n', "\r"), text.replace(' ', "\t"), text.to_uppercase()];
    for saved in texts.map(|it| format!("\u{feff}{it}").into_bytes()).into_iter().chain([utf16]) {
        assert_eq!(run(saved, &script), "1 explore; 2 eat food; 3 flee predator");
    }
}

#[test]
fn the_expansion_runs_the_same_and_the_trace_points_at_the_sentence() {
    let layers =
        "If I see a wolf, say \"help\".\nOtherwise work at job 2 in 2 steps, then explore for 2 seconds.";
    let direct =
        scripted(layers, &["", "wolf", ""]).args("agent.layers --library world.jz --steps 9 --trace").run();
    let (printed, direct) = (direct.stdout.clone(), direct.says(&["agent.layers:1:18", "agent.layers:2:11"]));
    let expanded = direct.then().args("expand agent.layers --library world.jz").run().has_status(0);
    assert!(printed.contains("2 help"), "{printed}");
    Jazzyk::agent(expanded.stdout).args("--steps 9").run().has_status(0).prints(&printed);
}

fn check(layers: &str) -> jazzyk_tests::Outcome {
    Jazzyk::default().file("agent.layers", layers).args("check agent.layers").run()
}

#[test]
fn a_sentence_that_cannot_be_read_gets_the_nearest_phrases() {
    let outcome =
        check("If I am hurt, then cal for halp.\nIf I am hungry, wander.\nOtherwise wait 3 fortnights.\n");
    insta::assert_snapshot!(outcome.has_status(2).stderr);
}

#[test]
fn a_layer_that_can_never_act_gets_a_warning() {
    let outcome = check(
        "If I see a wolf or I am hurt, flee from the wolf.\nIf I am hurt, call for help.\nWander, then wait.\n",
    );
    insta::assert_snapshot!(outcome.has_status(0).stderr);
}

#[test]
fn the_standard_vocabulary_reads_the_organism_in_its_authors_words() {
    let layers = "If I perceive a predator, flee from predator.\nIf I perceive food, consume food.\nExplore new regions.";
    let outcome =
        Jazzyk::default().file("agent.layers", layers).args("expand agent.layers").run().has_status(0);
    for action in ["flee(predator)", "eat(food)", "[{ wander,"] {
        assert!(outcome.stdout.contains(action), "{action}: {}", outcome.stdout);
    }
}

#[test]
fn no_two_standard_libraries_define_one_macro() {
    let mut homes = std::collections::HashMap::new();
    for path in fs::read_dir(root().join("macros")).unwrap().map(|entry| entry.unwrap().path()) {
        let Some(text) =
            path.extension().filter(|it| *it == "m4").map(|_| fs::read_to_string(&path).unwrap())
        else {
            continue;
        };
        for name in text.lines().filter_map(|line| line.strip_prefix("define(`")?.split('\'').next()) {
            assert_eq!(homes.insert(name.to_owned(), path.clone()), None, "{name} in {path:?}");
        }
    }
    assert!(homes.contains_key("DROP") && homes.contains_key("PUT_AWAY"));
}

#[test]
fn a_library_with_no_wordings_is_said_by_its_names() {
    let library = "declare module world as rhai
        notify world on initialize [{ let step = 0; }]
        notify world on cycle [{ step += 1 }]
        define(`see_food', `query world [{ step > 1 }]')
        define(`PREDATOR', `query world [{ step == 3 }]')
        define(`eat', `print io [{ munch }]')
        define(`eat_STOP', `print io [{ gulp }]')
        define(`run_away', `print io [{ dash }]')";
    let run = |layers: &str| {
        let jazzyk = Jazzyk::default().file("agent.layers", layers).file("world.jz", library);
        jazzyk.args("agent.layers --library world.jz --steps 3").run()
    };
    run("If predator, then run away.\nIf see food, eat.").has_status(0).prints("munch\ngulp\ndash\n");
    run("If run away, eat.").has_status(2).says(&["agent.layers:1:4", "`run_away` is an action"]);
    run("Run awya.").has_status(2).says(&["the nearest phrases", "run away"]);
}

#[test]
fn a_wording_that_belongs_to_no_macro_gets_a_warning() {
    let library = "// @action eat\n\ndefine(`EAT', `skip')\n/* @action nap */\ndefine(`NAP', `skip')
        // @action rest\n// It does nothing.\ndefine(`REST', `skip')";
    let jazzyk = Jazzyk::default().file("agent.layers", "Rest.").file("world.jz", library);
    let outcome = jazzyk.args("check agent.layers --library world.jz").run().has_status(0);
    assert_eq!(outcome.stderr.matches("belongs to no macro").count(), 2, "{}", outcome.stderr);
    outcome.says(&["world.jz:1:1", "world.jz:4:1"]);
}

#[test]
fn the_state_tells_which_layers_act() {
    let program = "include(`agent.layers')
        when query layers [{ All = states(); Top = in_charge }] then print io [{ $Top $All }]";
    let layers = "Meanwhile say \"a\".\nIf I see a wolf, say \"b\".\nOtherwise say \"c\".";
    let jazzyk = scripted(layers, &["", "wolf"]).file("agent.jz", program);
    let printed = jazzyk
        .args("agent.jz --library world.jz --steps 2")
        .run()
        .has_status(0)
        .stdout
        .replace(['"', ' '], "");
    assert_eq!(printed, "1a\n1c\n3(acting,idle,acting)\n2a\n2b\n2(acting,acting,overridden)\n");
}

/// What is printed from now on, up to the line that ends with `last`, each without its step.
fn lines_until(running: &mut Running, last: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    while lines.last().is_none_or(|line| line != last) {
        assert!(lines.len() < 50_000, "{last} never comes");
        lines.push(running.next_line().split_once(' ').unwrap().1.to_owned());
    }
    lines
}

#[test]
fn an_edit_stops_the_layers_that_are_gone_and_leaves_the_others_at_work() {
    let layer = |job| format!("Meanwhile work at job {job} in 1000000 steps.\n");
    let jazzyk = scripted(layer(1) + &layer(2), &[""]);
    let mut running = jazzyk.args("agent.layers --library world.jz --watch --rate 100").spawn();
    lines_until(&mut running, "work 2");
    save(&running, "agent.layers", &(layer(3) + &layer(2)));
    let mut lines = lines_until(&mut running, "work 3");
    lines.extend(
        [running.next_line(), running.next_line()].map(|line| line.split_once(' ').unwrap().1.to_owned()),
    );
    let (before, after) = lines.split_at(lines.len() - 5);
    assert!(before.iter().all(|line| ["work 1", "work 2"].contains(&line.as_str())), "{before:?}");
    assert_eq!(after, ["stop 1", "start 3", "work 3", "work 2", "work 3"]);
    running.signal(Signal::INT);
    running.wait().has_status(130);
}
