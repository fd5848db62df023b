//! Sieves against asking every guard.

use std::collections::BTreeSet;

use jazzyk_sdk::Role;

use super::batches;
use super::generate::{Generator, ODD_VALUES, Type};
use super::rig::Rig;

/// How many of each the cases of a batch draw from.
const CHANGES: usize = 16;
const GUARDS: usize = 40;

fn constant(generator: &mut Generator, subject: &str) -> String {
    let choices = match subject {
        _ if generator.is_odd() => return format!("({})", generator.pick(ODD_VALUES)),
        "s" | "m.w" => r#""a" § "b" § "héé" § NAME § term("a")"#,
        "x" => "0.0 § 0.5 § 1 § 2.0 § -2.5 § K",
        "p" => "true § false",
        _ => "0 § 1 § 2 § 3 § -1 § 7 § 100 § 2.0 § K § LATE § -K § KS[1][1]",
    };
    generator.pick(choices).to_owned()
}

const SUBJECTS: &str = "i § i § i § j § s § s § x § p § m.a § m.w § xs[2] § i % 3 § xs.len()";

fn conjunct(generator: &mut Generator) -> String {
    let subject = generator.pick(SUBJECTS);
    let (a, b) = (constant(generator, subject), constant(generator, subject));
    let comparison = generator.pick("== § != § < § <= § > § >=");
    match generator.below(14) {
        0..5 => format!("{subject} == {a}"),
        5 => format!("{a} == {subject}"),
        6 => format!("{a} {comparison} {subject}"),
        7 => format!("{subject} {comparison} {a}"),
        8 | 9 => format!(
            "{subject} {} {a} && {subject} {} {b}",
            generator.pick("> § >="),
            generator.pick("< § <=")
        ),
        10 => generator.pick("p § !p § q § !q § !!q § \"a\" in m").to_owned(),
        11 => format!(
            "{} {comparison} {}",
            generator.pick("A § B"),
            generator.pick("1 § 0.5 § i § s § xs § m.a")
        ),
        _ => generator.expression(Type::Bool, 1),
    }
}

fn guard(generator: &mut Generator) -> String {
    generator.is_wild = generator.below(8) == 0;
    let start = if generator.below(5) == 0 {
        generator.pick(
            "X = j / i; § let u = m.a; § let i = 2; § X = one_of(xs); § return p; § let A = Fn(\"twice\");",
        )
    } else {
        ""
    };
    let conjuncts: Vec<_> = (0..=generator.below(3)).map(|_| conjunct(generator)).collect();
    format!("{start}{}", conjuncts.join(" && "))
}

fn change(generator: &mut Generator) -> String {
    let subject = generator.pick("i § i § j § s § x § p § m.a § m.w § m § q");
    match generator.below(6) {
        0 => format!("const LATE = {};", constant(generator, "")),
        1 => format!("{subject} = {}", generator.pick(ODD_VALUES)),
        _ => format!("{subject} = {}", constant(generator, subject)),
    }
}

/// A case is a set of guards, sifted in six states of two instances.
#[test]
fn a_sieve_keeps_every_guard_that_is_true_or_fails() {
    let (mut false_ones, mut dropped) = (0, 0);
    for (batch, seeds) in batches() {
        let mut generator = Generator::new(batch);
        let late = if generator.below(8) > 0 { "const LATE = 3;" } else { "" };
        let state = format!("const NAME = \"b\"; {late} {}", generator.state());
        let mut texts = vec![(Role::Update, state), (Role::Update, "const LATE = 1;".to_owned())];
        texts.extend((0..CHANGES).map(|_| (Role::Update, change(&mut generator))));
        texts.extend((0..GUARDS).map(|_| (Role::Query, guard(&mut generator))));
        let mut rig = Rig::new("auto", 1 << 20, &texts);
        for seed in seeds {
            let mut generator = Generator::new(seed);
            let guards = (0..4 + generator.below(12)).map(|_| 2 + CHANGES + generator.below(GUARDS));
            let guards: BTreeSet<_> = guards.filter(|&guard| rig.is_valid(guard)).collect();
            let Some(sift) = rig.sieve(guards.iter().copied().collect()) else { continue };
            rig.restart();
            let mut updates = vec![0];
            updates.extend((0..4).map(|_| 1 + generator.below(CHANGES + 1)));
            for update in updates.iter().map(Some).chain([None]) {
                let inputs = generator.inputs();
                match update {
                    Some(&update) => _ = rig.run(update, &inputs),
                    None => rig.restart(),
                }
                let kept = sift(&rig);
                for &guard in &guards {
                    let outcome = rig.run(guard, &inputs);
                    let is_false = outcome.answers == 0 && outcome.errors.is_empty();
                    let times = kept.iter().filter(|&&other| other == guard).count();
                    let texts =
                        |formulas: &[usize]| formulas.iter().map(|&it| &texts[it].1).collect::<Vec<_>>();
                    assert!(
                        times == 1 || times == 0 && is_false,
                        "case {seed}: {:#?}",
                        [texts(&updates), texts(&[guard])]
                    );
                    false_ones += u64::from(is_false);
                    dropped += u64::from(times == 0);
                }
            }
        }
    }
    println!("{dropped} of {false_ones} false guards were ruled out");
    assert!(false_ones < 1000 || dropped * 2 > false_ones, "{dropped} of {false_ones}");
}

#[test]
fn of_many_guards_only_the_true_one_is_kept() {
    let constants: String = (0..200).map(|k| format!("const S{k} = {k};")).collect();
    let state = format!(
        "{constants} let s = 17; let x = 175.5; let n = 0; let name = term(\"w17\"); let mode = \"a\";
        let r = #{{ at: [17] }}; let on = true; let off = false; fn near() {{ true }}"
    );
    for pattern in [
        "s == @",
        "@ == r.at[0]",
        "s == S@",
        "s == @.0",
        "name == \"w@\"",
        "mode == \"a\" && s == @",
        "on && !off && s == @ && near()",
        "n < 1@ && s == @",
        "A != @ && B == mode && s == @",
        "X = n + 1; s == @",
        "x >= @0 && x < @0 + 10",
        "s > @ - 1 && s <= @",
        "s - 1 == @ - 1",
    ] {
        let mut texts = vec![(Role::Update, state.clone())];
        texts.extend((0..200).map(|k| (Role::Query, pattern.replace('@', &k.to_string()))));
        texts.extend(["near()", "off && near()"].map(|other| (Role::Query, other.to_owned())));
        let mut rig = Rig::new("auto", 1 << 20, &texts);
        rig.run(0, &[0.into(), 0.into()]);
        let mut kept = rig.sieve((1..texts.len()).collect()).expect(pattern)(&rig);
        kept.sort_unstable();
        assert_eq!(kept, [18, 201], "{pattern}");
        assert!(Rig::new("rhai", 1 << 20, &texts).sieve((1..texts.len()).collect()).is_none());
    }
}
