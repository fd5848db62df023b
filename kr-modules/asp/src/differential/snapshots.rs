//! Holds runs that are broken off and restored against one that is not.

use super::generate::Generator;
use super::mind::{LIMITS, Mind};
use super::{ask, listings, seeds, shown};
use crate::clauses::Purpose;
use crate::program::Method;
use crate::query::Query;
use crate::symbol::Symbol;
use crate::syntax::was_constant;

const STATES_IN_A_CASE: usize = 12;

#[derive(Clone, Debug)]
struct Update {
    text: String,
    /// The value of `I`.
    input: Symbol,
    purpose: Purpose,
}

impl Update {
    fn random(generator: &mut Generator, earlier: &[Update]) -> Update {
        let text = match generator.below(12) {
            0..=2 if !earlier.is_empty() => {
                return Update {
                    purpose: Purpose::Delete,
                    ..earlier[generator.below(earlier.len())].clone()
                };
            }
            0..=4 => generator.rule(),
            5 => ["u(I) :- a(X), X != I.", "w(X,f(I)) :- b(X).", "#const k = 1.", "#const x = I."]
                [generator.below(4)]
            .into(),
            _ => generator.fact(false),
        };
        let inputs =
            [Symbol::Number(-2), Symbol::Number(1), Symbol::named("k".into()), Symbol::named("y".into())];
        Update { text, input: inputs[generator.below(inputs.len())].clone(), purpose: Purpose::Add }
    }

    fn is_taken_by(&self, mind: &mut Mind) -> bool {
        mind.update_with(&self.text, std::slice::from_ref(&self.input), self.purpose).is_ok()
    }
}

fn mind(method: Method) -> Mind {
    let mut mind = Mind::new(method);
    mind.prepare("#const k = 1. #const x = 1.", Purpose::Add).unwrap();
    mind
}

fn view(mind: &mut Mind, listings: &[(String, Query)]) -> (Vec<u8>, Vec<String>) {
    let answers =
        listings.iter().map(|(_, query)| shown(&ask(&mut mind.reasoner, query, 0, LIMITS))).collect();
    (mind.snapshot(), answers)
}

/// How many different states it came to.
fn run_case(seed: u64, listings: &[(String, Query)]) -> usize {
    let mut generator = Generator::new(seed);
    let method = |generator: &mut Generator| if generator.one_in(4) { Method::Clingo } else { Method::Auto };
    let (mut unbroken, mut broken) = (mind(Method::Auto), mind(method(&mut generator)));
    let (mut updates, mut views) = (Vec::new(), Vec::new());
    for _ in 0..STATES_IN_A_CASE {
        for _ in 0..1 + generator.below(4) {
            let update = Update::random(&mut generator, &updates);
            assert_eq!(update.is_taken_by(&mut broken), update.is_taken_by(&mut unbroken), "case {seed}");
            updates.push(update);
        }
        let now = view(&mut unbroken, listings);
        assert_eq!(view(&mut broken, listings), now, "case {seed}: {updates:#?}");
        views.push(now.clone());
        let earlier = &views[generator.below(views.len())];
        match generator.below(4) {
            // As a resumed run, whose program may lack the formulas that the rules came from.
            0 => {
                broken = mind(method(&mut generator));
                let known = updates.iter().filter(|_| generator.one_in(2));
                known.for_each(|update| _ = broken.prepare(&update.text, update.purpose));
                broken.restore(&now.0).unwrap();
            }
            // As after an edit that changed nothing.
            1 => {
                broken.restore(&earlier.0).unwrap();
                broken.rebase(&earlier.0, &now.0).unwrap();
            }
            // As a model checker.
            _ => {
                broken.restore(&earlier.0).unwrap();
                assert_eq!(&view(&mut broken, listings), earlier, "case {seed}: {updates:#?}");
                broken.restore(&now.0).unwrap();
            }
        }
    }
    // What `inspect` lists is a program with the same clauses, as long as no value is told from a constant.
    let listed = unbroken.inspect();
    let mut texts = unbroken.reasoner.store.rules().keys();
    if !listed.contains("#const") && !texts.any(|text| was_constant(text, "k")) {
        let mut reread = mind(Method::Clingo);
        reread
            .update(&listed, Purpose::Add)
            .unwrap_or_else(|error| panic!("case {seed}: {error:?}\n{listed}"));
        assert!(
            reread.reasoner.store.rules().keys().all(|text| unbroken
                .reasoner
                .store
                .rules()
                .contains_key(text))
        );
        assert_eq!(reread.inspect(), listed, "case {seed}");
    }
    views.dedup();
    views.len()
}

#[test]
fn a_restored_run_goes_on_as_an_unbroken_one() {
    let (seeds, listings) = (seeds(600, STATES_IN_A_CASE), listings());
    let states = seeds.clone().count() * STATES_IN_A_CASE;
    assert!(seeds.map(|seed| run_case(seed, &listings)).sum::<usize>() > states / 2);
}
