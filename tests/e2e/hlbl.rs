//! Hierarchies of behaviours.

mod agents;
mod differential;
mod export;
mod messages;

use std::collections::BTreeSet;

use jazzyk_tests::Jazzyk;

/// A library for `hierarchy`. The conditions `a` to `d` hold in a step if its word of `history` has that letter.
/// Each action `do_x` prints `x`, and `set_a` to `set_d` make a condition hold for the rest of the step.
pub fn library(hierarchy: &str, history: &str) -> String {
    let steps: Vec<_> = history.split(' ').map(str::to_uppercase).collect();
    let mut text = format!(
        "declare module world as rhai\n\
         notify world on initialize [{{ let history = {steps:?}; let now = \"\"; }}]\n\
         notify world on cycle [{{ now = history.shift() ?? now; print(\"|\") }}]\n"
    );
    for (name, letter) in ('a'..='d').zip('A'..) {
        text += &format!("define(`{name}', `query world [{{ \"{letter}\" in now }}]')\n");
        text += &format!("define(`set_{name}', `update world [{{ now += \"{letter}\" }}]')\n");
    }
    let words = hierarchy.split(|it: char| !it.is_alphanumeric() && it != '_');
    for name in words.filter_map(|word| word.strip_prefix("do_")).collect::<BTreeSet<_>>() {
        text += &format!("define(`do_{name}', `print io [{{ {name} }}]')\n");
    }
    text
}

/// `h.hlbl`, and its library `lib.jz`.
pub fn files(hierarchy: &str, history: &str) -> Jazzyk {
    Jazzyk::default().file("h.hlbl", hierarchy).file("lib.jz", library(hierarchy, history))
}

/// What was printed, with a bar between steps.
pub fn in_a_line(stdout: &str) -> String {
    stdout.lines().skip(1).collect::<Vec<_>>().join(" ")
}

fn running(hierarchy: &str, history: &str) -> Jazzyk {
    files(hierarchy, history)
        .args("h.hlbl --library lib.jz --steps")
        .arg(history.split(' ').count().to_string())
}

#[track_caller]
fn does(hierarchy: &str, history: &str, calls: &str) {
    let outcome = running(hierarchy, history).run().has_status(0);
    assert_eq!((&*in_a_line(&outcome.stdout), &*outcome.stderr), (calls, ""));
}

#[test]
fn the_manuals_examples_print_what_it_says() {
    crate::docs::check_examples_as("agent.hlbl", "hlbl", 3);
}

#[test]
fn a_behaviour_acts_once_a_step_and_the_run_ends_with_the_root() {
    let root = "behavior R initialize do_in action do_act finalize do_out endswhen a end";
    does(root, "- - a - -", "in act | act | out");
    does(root, "a - -", "in out |");
    does("behavior R startswhen a initialize do_in action do_act end", "- a", "");
}

#[test]
fn ending_conditions_are_inherited_and_the_innermost_is_finalized_first() {
    let hierarchy = "behavior R children Outer end
        behavior Outer endswhen a children Middle finalize do_outer following Next end
        behavior Middle children Inner finalize do_middle end
        behavior Inner endswhen b action do_act finalize do_inner following Later end
        behavior Later action do_later finalize do_cut end
        behavior Next initialize do_next action do_go end";
    does(hierarchy, "- a", "act | inner middle outer next go");
    // A follower has the parent's ending conditions too, and does not start if one of those holds.
    does(hierarchy, "- b - a", "act | inner later | later | cut middle outer next go");
    does(hierarchy, "- ab", "act | inner middle outer next go");
}

#[test]
fn conditions_are_asked_again_after_each_initialize_and_finalize() {
    let hierarchy = |field: &str| {
        format!(
            "behavior R endswhen a children C finalize do_end end
             behavior C endswhen b {field} set_a action do_act following F end
             behavior F initialize do_follower action do_act end"
        )
    };
    does(&hierarchy("finalize"), "- b", "act | end");
    does(&hierarchy("initialize"), "-", "end");
}

#[test]
fn a_parent_acts_until_a_child_can_start_and_again_when_that_has_ended() {
    let hierarchy = "behavior R action do_wait children C end
        behavior C startswhen a endswhen b initialize do_in action do_child finalize do_out end";
    does(hierarchy, "- a - b -", "wait | wait in | child | out wait | wait");
}

#[test]
fn an_action_may_be_a_behaviour() {
    let hierarchy = "behavior R action Errand children C end
        behavior Errand endswhen a action do_errand finalize do_back end
        behavior C endswhen b action do_child end";
    does(hierarchy, "- - a - b", "errand | errand | back child | child | errand");
}

#[test]
fn not_binds_tightest_and_or_loosest() {
    let histories = "- a b ab c ac bc abc";
    type Meaning = fn(bool, bool, bool) -> bool;
    let conditions: [(&str, Meaning); 3] = [
        ("a || !b && c", |a, b, c| a || (!b && c)),
        ("!(a||b)&&c", |a, b, c| !(a || b) && c),
        ("(a() || FALSE) &&\n !!(b || c) && true", |a, b, c| a && (b || c)),
    ];
    for (text, meaning) in conditions {
        let hierarchy = format!(
            "behavior R children Yes No end
             behavior Yes startswhen {text} endswhen !({text}) action do_yes end
             behavior No endswhen {text} action do_no end"
        );
        let answer = |now: &str| match meaning(now.contains('a'), now.contains('b'), now.contains('c')) {
            true => "yes",
            false => "no",
        };
        does(&hierarchy, histories, &histories.split(' ').map(answer).collect::<Vec<_>>().join(" | "));
    }
}

/// Three children that each act once. `Y` cannot start while `b` holds.
fn choosing(resolution: &str) -> String {
    format!(
        "behavior R children X Y Z child_resolution {resolution} end
         behavior X initialize do_x action set_d endswhen true end
         behavior Y initialize do_y action set_d endswhen true startswhen !b end
         behavior Z initialize do_z action set_d endswhen true end"
    )
}

#[test]
fn a_resolution_takes_its_first_case_that_holds_and_can_start() {
    let resolution = "resolution pick cond a choice Y cond a || c choice Z cond d choice X end";
    does(&format!("{} {resolution}", choosing("pick")), "a ab cd d - ad", "y | z | z | x | | y");
}

#[test]
fn alternate_takes_turns_and_passes_over_what_cannot_start() {
    does(&choosing("ALTERNATE"), "- - - - b - -", "x | y | z | x | z | x | y");
}

#[test]
fn random_is_even_among_those_that_can_start_and_repeats_with_its_seed() {
    let run = |seed: &str| {
        files(&choosing("random"), "b")
            .args("h.hlbl --library lib.jz --steps 300 --seed")
            .arg(seed)
            .run()
            .stdout
    };
    let picks = run("1");
    let [x, y, z] = ['x', 'y', 'z'].map(|name| picks.matches(name).count());
    assert!((120..180).contains(&x) && y == 0 && x + z == 300, "{x} {y} {z}");
    assert!(picks == run("1") && picks != run("2"));
}

#[test]
fn a_child_may_name_an_action_which_runs_until_an_ancestor_ends() {
    let hierarchy = "behavior R endswhen a children do_x do_y child_resolution ALTERNATE following Pause end
        behavior Pause endswhen !a action do_pause following R end";
    does(hierarchy, "- - a - -", "x | x | pause | y | y");
}

#[test]
fn keywords_have_several_spellings_and_any_letter_case() {
    let hierarchy = "BEHAVIOUR R # a comment
        Children End, do_y  Children_Resolution pick  /* another */ END
        behavior End EndsWhen a Execution do_x() Initialise do_in FOLLOWING do_y following-resolution alternate end
        Resolution pick COND b CHOICE do_y cond true choice End End // the last";
    does(hierarchy, "- a", "in x | y");
}

#[test]
fn a_loop_of_followers_that_never_act_takes_a_step_for_each() {
    let hierarchy = "behavior P endswhen true initialize do_p action do_never following Q end
        behavior Q endswhen true initialize do_q action do_never following P end";
    does(hierarchy, "- - - -", "p | q | p | q");
}

const DESCENT: &str = "behavior Dig initialize do_in finalize do_out endswhen a children Dig end";

#[test]
fn a_loop_of_children_unwinds_in_one_step() {
    let hierarchy = DESCENT.replace("children", "action do_act children");
    does(&hierarchy, "- - a -", "in act in | act in | out out out");
}

#[test]
fn a_descent_that_never_ends_meets_the_limit() {
    let outcome = running(DESCENT, "-").args("--max-nesting 200").run().has_status(1);
    let outcome = outcome.says(&["h.hlbl:1:67", "nested more than 200 deep", "--max-nesting N"]);
    assert_eq!(outcome.stdout.matches("in").count(), 200);
}

#[test]
fn a_deep_chain_is_entered_in_one_step_and_left_in_one() {
    let level = |depth| format!("behavior L{depth} finalize do_out children L{} end\n", depth + 1);
    let hierarchy = format!(
        "behavior R endswhen a children L0 end {} behavior L200 action do_act end",
        (0..200).map(level).collect::<String>()
    );
    does(&hierarchy, "- a -", &format!("act |{}", " out".repeat(200)));
}

#[test]
fn an_included_file_counts_once_and_only_for_what_is_used() {
    let hierarchy = "include \"parts/a.hlbl\" include \"parts/b.hlbl\" behavior R children A end // do_x";
    let outcome = running(hierarchy, "-")
        .file("parts/a.hlbl", "include \"b.hlbl\" behavior A children B end behavior Odd action unknown end")
        .file("parts/b.hlbl", "include \"../parts/a.hlbl\" behavior B action do_x end")
        .run();
    assert_eq!(outcome.has_status(0).prints("|\nx\n").stderr, "");
}

#[test]
fn a_step_asks_little_more_of_a_large_hierarchy_than_of_a_small_one() {
    let asked = |count: usize| {
        let fields = "endswhen a action do_x finalize do_y";
        let state = |n| format!("behavior S{n} {fields} following S{} end\n", (n + 1) % count);
        let hierarchy: String = (0..count).map(state).collect();
        let outcome = running(&hierarchy, "- a - a - a - -").arg("--trace=t.jsonl").run().has_status(0);
        assert_eq!(outcome.stdout.matches('y').count(), 6);
        std::fs::read_to_string(outcome.folder().join("t.jsonl")).unwrap().matches("\"query\"").count()
    };
    let (small, large) = (asked(10), asked(300));
    assert!(2 * large < 3 * small, "{small} and {large}");
}

/// Two steps of the first hierarchy, and then two of the second from a checkpoint.
#[track_caller]
fn after_an_edit(before: &str, after: &str, calls: &str) {
    let first = files(&format!("{before} // {}", after.replace('\n', " ")), "-");
    let first = first.args("h.hlbl --library lib.jz --steps 2 --checkpoint c.jzc").run().has_status(0);
    let second = first.then().file("h.hlbl", after).args("h.hlbl --library lib.jz --steps 4 --resume c.jzc");
    assert_eq!(in_a_line(&second.run().has_status(0).stdout), calls);
}

#[test]
fn an_edit_ends_the_behaviours_that_are_gone_and_no_others() {
    let before = "behavior R initialize do_root children Middle end
        behavior Middle children Inner end
        behavior Inner initialize do_in action do_act finalize do_out end";
    after_an_edit(before, &before.replace("do_act", "do_new"), "new | new");
    after_an_edit(before, &before.replace("children Middle", "children do_new Middle"), "act | act");
    after_an_edit(before, &before.replace("Middle", "Other"), "out in act | act");
    after_an_edit(before, &before.replace("Inner", "Other"), "in act | act");
    after_an_edit(before, &before.replace(" R ", " Other "), "out root in act | act");
    let wrapped = format!("behavior Top initialize do_top children R end {before}");
    after_an_edit(before, &wrapped, "out top root in act | act");
}

#[test]
fn with_keep_going_an_error_costs_only_the_rest_of_its_step() {
    let hierarchy = "behavior R children M end behavior M children C end
        behavior C initialize fails endswhen a action do_act finalize fails following do_next end";
    let library = library(hierarchy, "- - a -") + "define(`fails', `update world [{ throw 7 }]')";
    let outcome =
        running(hierarchy, "- - a -").file("lib.jz", library).arg("--keep-going").run().has_status(1);
    assert_eq!(in_a_line(&outcome.stdout), "| act | | next");
}

#[test]
fn the_name_of_a_condition_or_action_is_plain_text_in_every_formula() {
    let library = r#"declare module pet as rhai
        define(`MEALS', `2') define(`SAY', `print io [{ $1 }]') define(`LIST', `[{"a": 1}]')
        define(`hungry', `query pet [{ hungry }]')
        define(`eat', `update pet [{ meals += 1; hungry = meals < MEALS; print("eat, nap, wait") }]')
        define(`nap', `SAY(`nap after eat: LIST')')
        define(`wait', `skip')
        notify pet on initialize [{ let hungry = true; let meals = 0; }]"#;
    let hierarchy = "behavior R endswhen !hungry initialize wait children eat finalize nap end";
    let files = || Jazzyk::default().file("h.hlbl", hierarchy).file("lib.jz", library);
    let printed = "eat, nap, wait\neat, nap, wait\nnap after eat: [{\"a\": 1}]\n";
    files().args("h.hlbl --library lib.jz").run().has_status(0).prints(printed);
    let claim = r#"query hlbl [{ current == "eat" }]"#;
    files().args("verify h.hlbl --library lib.jz --eventually").arg(claim).run().has_status(0);
    let test =
        r#"include(`h.hlbl') test "not hungry" { expect eventually query pet [{ !hungry }] within 3 steps }"#;
    let report =
        files().file("h.test.jz", test).args("test h.test.jz --library lib.jz").run().has_status(0).stdout;
    assert!(report.contains("not hungry"), "{report}");
}

#[test]
fn a_slip_in_a_keyword_gets_one_error_with_its_fix() {
    let slips = [
        ("ends when a\nend", "did you mean `endswhen`?"),
        ("Starts When a\nend", "did you mean `startswhen`?"),
        ("child resolution RANDOM\nend", "did you mean `child_resolution`?"),
        ("resolution RANDOM\nend", "write `child_resolution` or `following_resolution`"),
        ("end R", "`end` stands alone"),
        ("child_resolution r end resolution r cond else choice do_x end", "always holds is `true`"),
    ];
    for (slip, fix) in slips {
        let hierarchy = format!("behavior R\nchildren do_x\n{slip}");
        let errors = files(&hierarchy, "-").args("check h.hlbl --library lib.jz").run().has_status(2).stderr;
        assert!(errors.contains(fix) && errors.matches("error:").count() == 1, "{errors}");
    }
}
