//! Seeded random programs: the engine's steps are those of the calculus.

use jazzyk_engine::{Picking, Script};

use crate::calculus::{Updates, yields};
use crate::programs::Generator;
use crate::rig::Rig;

/// Past this many updates, the rarest would take too many seeds to meet.
const MOST_UPDATES: usize = 40;

/// Takes first steps from fresh seeds until each expected update has come, and then some more.
fn assert_reaches_exactly(rig: &Rig, picking: Picking, expected: &Updates, may_rest: bool, text: &str) {
    let mut missing = expected.clone();
    for seed in 0..1_000_000 {
        let (mut stepper, mut mind) = rig.start(picking, seed);
        let (update, rests) = mind.step(&mut stepper);
        assert!(expected.contains(&update), "{picking:?}, seed {seed}: {update:?} is not yielded by\n{text}");
        assert_eq!(rests, may_rest, "{picking:?}, seed {seed}: rest after\n{text}");
        missing.remove(&update);
        if missing.is_empty() && seed >= 100 {
            return;
        }
    }
    panic!("{picking:?}: {missing:?} never came from\n{text}");
}

/// What the model checker relies on.
fn assert_scripts_reach_exactly(rig: &Rig, picking: Picking, expected: &Updates, text: &str) {
    let (mut script, mut reached) = (Script::default(), Updates::new());
    loop {
        let (mut stepper, mut mind) = rig.start(picking, 0);
        stepper.follow(&mut script);
        reached.insert(mind.step(&mut stepper).0);
        stepper.stop_following(&mut script);
        if !script.advance() {
            break;
        }
    }
    assert_eq!(&reached, expected, "{picking:?}:\n{text}");
}

#[test]
fn literal_steps_are_exactly_those_yielded_and_default_steps_are_the_enabled_among_them() {
    let (mut compared, mut narrowed, mut resting) = (0, 0, 0);
    for seed in 0..3000 {
        let mut generator = Generator::new(seed);
        let state = generator.random.below(8) as u8;
        let mst = generator.mst(3, &[].into());
        let [all, enabled] = [false, true].map(|picky| yields(&mst, state, &[].into(), picky));
        if all.len() > MOST_UPDATES {
            continue;
        }
        let members = (0..3).filter(|member| state >> member & 1 == 1);
        let start: String =
            members.map(|member| format!("notify m on initialize [{{ {member} }}]\n")).collect();
        let text = format!("{start}{mst}");
        let rig = Rig::new(&text);
        let may_rest = all.iter().all(Vec::is_empty);

        assert!(enabled.is_subset(&all), "{text}");
        assert_reaches_exactly(&rig, Picking::Literal, &all, may_rest, &text);
        assert_reaches_exactly(&rig, Picking::Enabled, &enabled, may_rest, &text);
        assert_scripts_reach_exactly(&rig, Picking::Literal, &all, &text);
        assert_scripts_reach_exactly(&rig, Picking::Enabled, &enabled, &text);
        compared += 1;
        narrowed += usize::from(enabled != all);
        resting += usize::from(may_rest);
    }
    assert!(
        compared > 2800 && narrowed > 200 && resting > 200,
        "a thin sample: {compared}, {narrowed}, {resting}"
    );
}
