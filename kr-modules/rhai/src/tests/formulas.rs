//! Compiled formulas against interpreted ones.

use jazzyk_sdk::Role;

use super::generate::{Generator, SHOW_STATE};
use super::rig::Rig;
use super::{INTERPRETED, batches};

/// A case is a state, an update and a query.
#[test]
fn both_engines_give_the_same_answers_errors_and_state() {
    let (mut total, mut compiled, mut failed, mut invalid) = (0, 0, 0, 0);
    for (batch, seeds) in batches() {
        let mut generator = Generator::new(batch);
        let mut texts = vec![(Role::Update, generator.state()), (Role::Update, SHOW_STATE.to_owned())];
        let max_size = if generator.below(10) == 0 { 2000 } else { 1 << 20 };
        let mut cases: Vec<_> = seeds.map(|seed| (seed, Generator::new(seed))).collect();
        for (_, generator) in &mut cases {
            generator.is_wild = generator.below(6) == 0;
            texts.extend([(Role::Update, generator.formula(false)), (Role::Query, generator.formula(true))]);
        }
        let (mut auto, mut plain) = (Rig::new("auto", max_size, &texts), Rig::new("rhai", max_size, &texts));
        for ((seed, mut generator), update) in cases.into_iter().zip((2..).step_by(2)) {
            auto.restart();
            plain.restart();
            for formula in [0, update + 1, update, update + 1, update, 1] {
                let inputs = generator.inputs();
                let expected = plain.run(formula, &inputs);
                INTERPRETED.set(false);
                let found = auto.run(formula, &inputs);
                let [state, update, query] = [0, update, update + 1].map(|index| &texts[index].1);
                assert_eq!(found, expected, "case {seed}, {inputs:?}\n{state}\n\n{update}\n\n{query}");
                if formula >= 2 {
                    total += 1;
                    compiled += u64::from(auto.is_valid(formula) && !INTERPRETED.get());
                    failed += u64::from(auto.is_valid(formula) && !expected.errors.is_empty());
                    invalid += u64::from(!auto.is_valid(formula));
                }
            }
        }
    }
    println!("{total} runs: {compiled} compiled throughout, {failed} failed, {invalid} refused by `prepare`");
    if total >= 1000 {
        assert!(compiled * 2 > total && failed * 20 > total, "{compiled} and {failed} of {total}");
    }
}

#[test]
fn a_variable_is_compiled_again_once_no_closure_holds_it() {
    let texts = ["let n = 1; let xs = [1];", "xs = xs.map(|x| x + n)", "n += xs[0]"];
    let mut rig = Rig::new("auto", 1 << 20, &texts.map(|text| (Role::Update, text.to_owned())));
    for (formula, is_interpreted) in [false, true, false].into_iter().enumerate() {
        INTERPRETED.set(false);
        assert_eq!(rig.run(formula, &[0.into(), 0.into()]).errors, []);
        assert_eq!(INTERPRETED.get(), is_interpreted, "{}", texts[formula]);
    }
}
