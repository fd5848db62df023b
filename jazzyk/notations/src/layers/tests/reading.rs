use super::{document, plainly, vocabulary};

/// Each text must mean the layers in `plain`, whether or not the library lists its names.
fn assert_all_mean(plain: &[&str], texts: &[&str]) {
    for vocabulary in [false, true].map(vocabulary) {
        for text in texts {
            assert_eq!(plainly(text, &vocabulary), plain, "{text}");
        }
    }
}

#[test]
fn one_sentence_as_many_people_would_write_it() {
    assert_all_mean(
        &["If I see predator or I am hurt, then run to nest and call for help."],
        &[
            "If I see a predator or I am hurt, then run to the nest and call for help",
            "IF I SEE A PREDATOR OR I AM HURT THEN RUN TO THE NEST AND CALL FOR HELP!",
            "if i see predator, or i’m hurt, go to my nest, and call for help.",
            "When I can see the predator or if I'm hurt: I run to the Nest & call for help...",
            "3) If either I see a predator or am hurt, then,  run to “the nest” and call for help",
            "\u{feff}• If I see a predator\r\n\tor I am hurt,\r\n\tthen run to the\r\n\tnest and call for help.\r\n",
            "If I see a\npredator or I am\nhurt, then run to the nest\nand call\nfor help.",
            "Layer 1: If I see a predator # why\n  or I am hurt /* a\nlot */ then run to the nest and call for help // so",
            "Run to the nest and call for help if I see a predator or I am hurt.",
            "Run to the nest and call for help\nif I see a predator or I am hurt.",
            "If\u{a0}I see a predator or I am hurt — run to the nest while I call for help",
        ],
    );
}

#[test]
fn layers_are_told_apart_with_or_without_full_stops() {
    assert_all_mean(
        &["If I see wolf, then run to nest.", "If I am hungry, then eat.", "Always look around."],
        &[
            "If I see a wolf, run to the nest. If I am hungry, eat. Otherwise, look around.",
            "if I see a wolf run to the nest\nif I am hungry eat\nlook around",
            "If I see a wolf, run to the nest,\nif I am hungry, eat,\notherwise look around",
            "If I see a wolf, run to the nest; else if I am hungry, eat, otherwise look around",
            " 9. If I see a wolf, run to the nest\n10. If I am hungry, eat\n11. Look around",
            "1. If I see a wolf, run to the nest. 2. If I am hungry, eat. 3. Look around.",
            "L3: If I see a wolf, run to the nest\rL2: If I am hungry, eat\rL1: By default look around",
            "(a) If I see a wolf, run to the nest\n(b) Eat when I am hungry\n(c) Always look around",
            "1\tIf I see a wolf, run to the nest\n2\tIf I am hungry, eat\n3\tLook around",
            "- If I see a wolf\n  then run to the nest\n\n- If I am hungry\n  then eat\n\n- look around",
        ],
    );
}

#[test]
fn actions_come_in_sequence_or_together() {
    assert_all_mean(
        &["If I am hurt, then run to nest, then wait 90 seconds, then eat."],
        &[
            "If I am hurt then run to the nest then wait 1.5 minutes then eat",
            "If I am hurt, run to the nest, wait for ninety seconds, and then eat.",
            "If I am hurt, first run to the nest. Then wait 90s. After that, eat.",
            "If I am hurt, then:\n  - run to the nest\n  - wait 90 secs\n  - eat",
            "If I am hurt\n    run to the nest\n    wait 90 seconds\n    eat",
        ],
    );
    assert_all_mean(
        &["Always eat and call for help and look around."],
        &["Eat, call for help and look around"],
    );
    assert_all_mean(
        &["Always look around until (I am hurt and I am hungry) and eat for 30 seconds, then stop."],
        &["Look around until I am hurt and hungry and eat for half a minute, then stop."],
    );
}

#[test]
fn words_that_only_confirm_the_meaning_may_close_a_sentence() {
    assert_all_mean(
        &["Always eat and run to nest."],
        &[
            "Eat and run to the nest at the same time.",
            "Default: eat and run to the nest, in parallel, and repeat",
        ],
    );
    assert_all_mean(
        &["Always run to nest, without overriding."],
        &[
            "Run to the nest with the override off",
            "Run to the nest (override off).",
            "Run to the nest; this layer doesn't override.",
        ],
    );
    for text in ["Eat, then stop at the same time.", "Once I am hurt, eat and repeat."] {
        assert!(plainly(text, &vocabulary(true))[0].starts_with("error"), "{text}");
    }
}

#[test]
fn phrases_may_hold_the_joining_words() {
    for (text, plain) in [
        (
            "If I am safe and sound and I am hungry then stop and look",
            "If I am safe and sound and I am hungry, then stop and look.",
        ),
        (
            "If it rains or snows or I am hurt, stop and look around",
            "If it rains or snows or I am hurt, then stop and look around.",
        ),
        ("If now and then then duck then roll then eat", "If now and then, then duck then roll, then eat."),
        ("If I don't know the way, don’t move", "If I do not know the way, then do not move."),
        ("If not I do not know the way, eat", "If not (I do not know the way), then eat."),
    ] {
        assert_all_mean(&[plain], &[text]);
    }
    let vocabulary = vocabulary(true);
    let actions = |text| document(text, &vocabulary).sentences()[0].meaning.as_ref().unwrap().stages[0].len();
    assert_eq!(
        ["stop and look", "stop and look around", "go to the fish and chips stall and eat"].map(actions),
        [1, 2, 2]
    );
}

#[test]
fn negation_is_said_in_many_ways() {
    assert_all_mean(
        &["If not (I see wolf), then eat."],
        &[
            "If I do not see a wolf, eat",
            "If I don't see any wolf, eat",
            "If I can’t see a wolf, eat",
            "If I see no wolf, eat",
            "If I no longer see the wolf, eat",
            "If not I see a wolf, eat",
            "Unless I see a wolf, eat",
            "Eat unless I see a wolf",
        ],
    );
    assert_all_mean(&["If not (the bell rings), then eat."], &["If the bell doesn't ring, eat"]);
    assert_all_mean(
        &["If not (I see wolf) and not (I see thief), then eat."],
        &["If I do not see a wolf or a thief, eat", "If neither I see a wolf nor I see a thief, eat"],
    );
    assert_all_mean(&["If I am hurt and not (I am hungry), then eat."], &["If I'm hurt but not hungry, eat"]);
}

#[test]
fn and_binds_tighter_than_or_and_shared_words_tighter_still() {
    for (text, plain) in [
        (
            "If I am hurt or I am hungry and the bell rings, eat",
            "I am hurt or (I am hungry and the bell rings)",
        ),
        (
            "If (I am hurt or I am hungry) and the bell rings, eat",
            "(I am hurt or I am hungry) and the bell rings",
        ),
        ("If I see a wolf or a thief and I am hurt, eat", "(I see wolf or I see thief) and I am hurt"),
        ("If I am hurt, the bell rings, or I see food, eat", "I am hurt or the bell rings or I see food"),
    ] {
        assert_all_mean(&[&format!("If {plain}, then eat.")], &[text]);
    }
    let doubts =
        document("If I am hurt or the bell rings, and I see food, eat", &vocabulary(true)).warnings();
    assert_eq!(doubts[0].cause, "this joins only the triggers since the last `or`");
}

#[test]
fn blanks_take_their_kind_of_value() {
    for (text, plain) in [
        ("Patrol between the nest, gate A and (3, -4.5)", "Always patrol nest, \"gate a\" and (3, -4.5)."),
        ("Patrol the nest and the well and call for help", "Always patrol nest and well and call for help."),
        ("Take the food to the CAFÉ", "Always take food to café."),
        (
            "If I have more than 1,200 coins, say ‘I'm rich, and then some!’",
            "If I have more than 1200 coins, then say \"I'm rich, and then some!\".",
        ),
        (
            "If I have more than twenty-one coins, say hello there",
            "If I have more than 21 coins, then say \"hello there\".",
        ),
        (
            "As soon as I hear \"Help,\" eat (do not override)",
            "Once I hear \"Help\", eat, without overriding.",
        ),
        ("Meanwhile, eat", "Always eat, without overriding."),
        ("Eat. Don't override the layers below.", "Always eat, without overriding."),
    ] {
        assert_all_mean(&[plain], &[text]);
    }
    assert_eq!(
        plainly("If I see wolves or berries, go to Gate-A", &vocabulary(true)),
        ["If I see wolf or I see berry, then run to \"gate a\"."]
    );
}

#[test]
fn a_pronoun_stands_for_the_one_thing_that_its_sentence_has_named() {
    assert_all_mean(
        &["If I see wolf, then flee from wolf."],
        &["If I see a wolf, flee from it", "If I see wolf then flee from him.", "If I see a wolf, run away."],
    );
    for vocabulary in [false, true].map(vocabulary) {
        for text in ["If I see a wolf or a thief, flee from it.", "If I see a wolf, eat. Flee from them."] {
            let read = plainly(text, &vocabulary).concat();
            assert!(read.contains("name the thing"), "{text}: {read}");
        }
        assert!(plainly("If I am hurt, run away.", &vocabulary)[0].starts_with("error"));
    }
}

#[test]
fn errors_name_the_fault_and_the_nearest_phrases() {
    let long = format!("Eat{}.", " and eat".repeat(300));
    for (text, parts) in [
        ("If I am hurt, cal for halp.", &["`cal for halp` is no action", "are:\n  call for help\n"][..]),
        ("If I am hugnry, eat.", &["`I am hugnry` is no trigger", "are:\n  I am hungry\n"]),
        ("If I am hurt badly, eat.", &["`I am hurt badly` is no trigger", "are:\n  I am hurt\n"]),
        ("If I see food and I am hrut, eat.", &["`I am hrut` is no trigger", "are:\n  I am hurt\n"]),
        ("Eat quickly.", &["`Eat quickly` is no action", "are:\n  eat\n"]),
        ("Sprint to the nest.", &["is no action", " to {place}"]),
        ("Run to the nset.", &["`the nset` is not a known place", "did you mean `nest`?"]),
        (
            "Run to the thief.",
            &[
                "`the thief` is not a known place",
                "there are: café, fish and chips stall, gate a, nest, well",
            ],
        ),
        ("If I have more than many coins, eat.", &["is not a number"]),
        ("Wait 2,5 seconds.", &["is not a length of time"]),
        ("Run to.", &["a known place must follow `to`"]),
        ("If I am hurt.", &["does not say what to do"]),
        ("If I am hurt, then eat and", &["ends too soon"]),
        ("If eat, then stop.", &["`eat` is an action, but a trigger must stand here"]),
        ("If I am hurt, then I am hungry.", &["`I am hungry` is a trigger, but an action must stand here"]),
        ("If (I am hurt or I am hungry, then eat.", &["`(` before this is never closed"]),
        ("If I am hurt, the bell rings, then eat.", &["needs an `and` or an `or`"]),
        ("If I am not hurt and hungry, then eat.", &["`hungry` is no trigger"]),
        ("Eat or stop.", &["`or` cannot follow `Eat`"]),
        ("Say \"hello", &["this \" is never closed"]),
        ("If I am hurt => eat.", &["cannot hold `=`"]),
        (&long, &["more than 400 words"]),
    ] {
        let read = plainly(&format!("{text}\nIf the bell rings, stop."), &vocabulary(true));
        assert!(parts.iter().all(|part| read[0].contains(part)), "{text}: {read:?}");
        assert_eq!(read[1..], ["If the bell rings, then stop."], "{text}");
    }
}

#[test]
fn a_slip_is_never_taken_for_part_of_a_free_name() {
    for text in [
        "If I am hurt, run to the nest\nlok around",
        "If I am hurt, run to the nest\nLok around.",
        "Run to the nest and cal for help",
        "If I see food and the bel rings, eat",
    ] {
        let read = plainly(text, &vocabulary(false));
        assert!(read.iter().any(|layer| layer.starts_with("error")), "{text}: {read:?}");
    }
}
