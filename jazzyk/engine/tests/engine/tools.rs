//! Seeded random programs: probes, and saving a stepper, leave a run as it was.

use jazzyk_engine::{Picking, Stepper, Verdict};
use jazzyk_sdk::bytes::{Reader, Writer};

use crate::programs::Generator;
use crate::rig::{Deed, Rig};

fn programs() -> impl Iterator<Item = (u64, String)> {
    (0..500).map(|seed| (seed, Generator::new(seed).mst(3, &[].into()).to_string()))
}

#[test]
fn a_probe_changes_nothing_and_counts_each_run() {
    let (mut failed, mut passed_over) = (0, 0);
    for (seed, text) in programs() {
        let rig = Rig::new(&text);
        let (mut deeds, mut is_update) = (Vec::new(), Vec::new());
        rig.program.each_deed(|deed| {
            deeds.push(deed.span);
            is_update.push(deed.call.is_some());
        });
        let [(mut plain, mut unseen), (mut probed, mut seen)] =
            [0; 2].map(|_| rig.start(Picking::Enabled, seed));
        for _ in 0..10 {
            probed.probe(&rig.program, &deeds);
            let step = seen.step(&mut probed);
            assert_eq!(step, unseen.step(&mut plain), "{text}");
            let mut runs = 0;
            for (verdict, is_update) in probed.verdicts(false).iter().zip(&is_update) {
                match verdict {
                    Verdict::Ran(times) if *is_update => runs += times.len(),
                    Verdict::Failed(_) => failed += 1,
                    Verdict::PassedOver => passed_over += 1,
                    Verdict::NotReached => assert_eq!(step.0.last(), Some(&Deed::Exit), "{text}"),
                    _ => {}
                }
            }
            assert_eq!(runs, step.0.iter().filter(|deed| **deed != Deed::Exit).count(), "{text}");
        }
    }
    assert!(failed > 500 && passed_over > 500, "a thin sample: {failed}, {passed_over}");
}

#[test]
fn a_restored_stepper_picks_as_the_saved_one_would() {
    for (seed, text) in programs() {
        let rig = Rig::new(&text);
        let [(mut unbroken, mut one), (mut restored, mut other)] =
            [0; 2].map(|_| rig.start(Picking::Enabled, seed));
        // Long enough for the fairness counters to force picks.
        for _ in 0..200 {
            let mut saved = Writer::default();
            restored.save(&rig.program, &mut saved);
            restored = Stepper::new(&rig.program, Picking::Enabled, 0, 1000);
            restored.restore(&rig.program, &mut Reader::new(saved.as_bytes())).unwrap();
            assert_eq!(other.step(&mut restored), one.step(&mut unbroken), "{text}");
        }
    }
}
