//! The tests of the example agents, and the manual's.

use std::fs;

use jazzyk_tests::{Jazzyk, root};

fn agents() -> Jazzyk {
    Jazzyk::default().current_dir(&root().join("agents")).arg("test")
}

#[test]
fn the_example_agents_pass_their_tests() {
    let outcome = agents().args("--seeds 2").run().has_status(0);
    assert_eq!(outcome.stderr, "");
    for agent in ["hello", "courier", "cartpole", "doorkey", "urbibot", "jazzbot"] {
        assert!(outcome.stdout.contains(&format!("{agent}/{agent}.test.jz\n  ok")), "{}", outcome.stdout);
    }
}

#[test]
#[ignore = "needs some time: make test-all"]
fn the_example_agents_pass_with_all_their_seeds() {
    agents().run().has_status(0);
}

#[test]
fn a_fault_put_into_an_example_agent_fails_a_test() {
    let faults = [
        ("hello", "hello.jz", "add beliefs [{ greeted(X) }]", "skip", "once"),
        ("courier", "goals.lp", "interrupted :- escape.", "", "flees"),
        ("courier", "courier.jz", "DROP(escape, |=beliefs [{ safe }]),", "", "flees"),
        (
            "cartpole",
            "cartpole.jz",
            "Lean > 0.05 }] then PUSH_RIGHT",
            "Lean > 0.05 }] then PUSH_LEFT",
            "falling",
        ),
        ("doorkey", "goals.lp", ", not get(key).", ".", "before"),
        ("jazzbot", "goals.lp", "interrupted :- escape.", "", "shot"),
        ("urbibot", "urbibot.jz", "DROP(escape,", "DROP(another,", "flees"),
    ];
    for (agent, file, sound, faulty, test) in faults {
        let mut jazzyk = Jazzyk::default().args("test --seeds 2 --only").arg(test);
        for entry in root().join("agents").join(agent).read_dir().unwrap().map(Result::unwrap) {
            let (name, Ok(text)) = (entry.file_name(), fs::read_to_string(entry.path())) else { continue };
            assert!(name != file || text.contains(sound), "{agent}/{file} no longer has {sound}");
            jazzyk = jazzyk
                .file(name.to_str().unwrap(), if name == file { text.replace(sound, faulty) } else { text });
        }
        let outcome = jazzyk.run();
        assert_eq!(outcome.status, 1, "{agent} without {sound}:\n{}{}", outcome.stdout, outcome.stderr);
    }
}

/// Each block tagged `jazzyk-test` is `agent.test.jz`. Its `output` block has standard output and error.
#[test]
fn the_manuals_tests_show_what_it_says() {
    let page = fs::read_to_string(root().join("doc/testing.md")).unwrap();
    let blocks: Vec<_> =
        page.split("\n```").skip(1).step_by(2).filter_map(|it| it.split_once('\n')).collect();
    let examples: Vec<_> = blocks.windows(2).filter(|pair| pair[0].0 == "jazzyk-test").collect();
    assert!(examples.len() >= 3);
    for pair in examples {
        let files = blocks.iter().filter_map(|(tag, text)| Some((tag.split_once(" file=")?.1, text)));
        let jazzyk = files.fold(Jazzyk::default(), |jazzyk, (name, text)| jazzyk.file(name, text));
        let outcome = jazzyk.file("agent.test.jz", pair[0].1).arg("test").run();
        let (listing, sum) = outcome.stdout.trim_end().rsplit_once('\n').unwrap();
        assert_eq!(format!("{listing}\n{}{sum}", outcome.stderr), pair[1].1);
    }
}
