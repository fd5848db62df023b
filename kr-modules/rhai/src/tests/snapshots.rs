//! Snapshots, restored runs against unbroken ones, and `inspect`.

use jazzyk_sdk::Role;

use super::batches;
use super::generate::{Generator, SHOW_STATE};
use super::rig::Rig;

/// Format 1 names functions by their text, so this must stay as it is.
const EVERYTHING: &str = r#"
    const LIMIT = 9223372036854775807;
    let plain = [(), true, false, -3, 0.5, -0.0, 1.0 / 0.0, 'é', "two\nlines", blob(2, 7), 1..3, -1..=1];
    let nested = #{ at: term("at", term("box"), [1, "x"]), "a b": #{ c: [[]] } };
    let marked = 2; marked.tag = 5;
    let total = 10;
    let add = |k| total += k; // shares a top-level variable
    fn counter(count) { #{ up: || count += 1, get: || count } }
    let tally = counter(3);
    fn scale(a, b) { [b].map(|v| v * a)[0] }
    let triple = Fn("scale").curry(3);
"#;
const USE: &str = "add.call(1); tally.up(); print([total, tally.get(), triple.call(2), marked.tag])";

const SHOWN: &str = r#"LIMIT = 9223372036854775807
add = |k| total += k
marked = 2
nested = #{"a b": #{c: [[]]}, at: at(box,(1,"x"))}
plain = [(), true, false, -3, 0.5, -0.0, inf, 'é', "two\nlines", b"\x07\x07", 1..3, -1..=1]
tally = #{get: || count /* count = 3 */, up: || count += 1 /* count = 3 */}
total = 10
triple = Fn("scale").curry(3)
"#;

/// The state after `EVERYTHING`. Users keep such bytes: never change these.
const FORMAT_1: &str = "
    013809636f756e7465722f31c4cb92a9b1f6f9a031cdb28db5dd8df593e801077363616c652f32e3d5dffc9b96a59408cdb2
    8db5dd8df593e801054c494d49540103feffffffffffffffff0103616464000ee8d2e0d1d4f883834fcdb28db5dd8df593e8
    01010f05746f74616c066d61726b656400110a0304066e65737465640009020361206209010163080108000261740a026174
    020603626f78000702020204017805706c61696e00080c000201030504000000000000e03f04000000000000008004000000
    000000f07f05e901060974776f0a6c696e6573070207070b02060c01020574616c6c79000902036765740edafaacfdd7959d
    8f23cdb28db5dd8df593e8010110000275700ed5c9ffdedf8aacf507cdb28db5dd8df593e80101100005746f74616c000314
    06747269706c65000d057363616c6501030600000306";

fn format_1() -> Vec<u8> {
    let digits: String = FORMAT_1.split_whitespace().collect();
    (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap()).collect()
}

#[test]
fn a_snapshot_of_format_1_restores_whatever_was_prepared_first() {
    let mut rig = Rig::started(&["let other = || 1; fn unsaved() {}", USE, EVERYTHING, "unsaved()"]);
    rig.restore(&format_1()).unwrap();
    assert_eq!(rig.inspect(), SHOWN);
    assert_eq!(rig.snapshot(), Rig::started(&[EVERYTHING]).snapshot());
    assert_eq!(rig.update(1), "[11, 4, 6, 5]");
    let errors = rig.run(3, &[0.into(), 0.into()]).errors;
    assert_eq!(errors[0].cause(), "there is no function `unsaved` at this point of the run");
}

#[test]
fn damaged_bytes_are_refused_or_give_a_state_that_works() {
    let mut rig = Rig::started(&[EVERYTHING, USE]);
    let good = rig.snapshot().unwrap();
    rig.update(1);
    let before = rig.snapshot().unwrap();
    for size in 0..good.len() {
        assert!(rig.restore(&good[..size]).is_err(), "cut at {size}");
    }
    for (index, change) in (0..good.len()).flat_map(|index| [1, 2, 16, 31, 128].map(|change| (index, change)))
    {
        let mut bytes = good.clone();
        bytes[index] ^= change;
        for is_rebase in [false, true] {
            if if is_rebase { rig.rebase(&good, &bytes) } else { rig.restore(&bytes) }.is_ok() {
                rig.inspect();
                let errors = rig.run(1, &[0.into(), 0.into()]).errors;
                assert!(errors.iter().all(|error| !error.cause().contains("panic")), "{errors:?}");
                rig.restore(&before).unwrap();
            }
            assert_eq!(rig.snapshot().unwrap(), before, "byte {index} ^ {change}");
        }
    }
    assert!(rig.restore(&[2]).unwrap_err().contains("format 2"));
}

#[test]
fn equal_states_give_equal_bytes() {
    let start = "let n = 1; let m = #{ a: 1, b: 0.0 / 0.0 }; let f = (); fn g() { 1 }";
    let detours = [
        "f = || n",
        "n = 'x'; n = 1; f = (); m.remove(\"a\"); m.a = [1].map(|v| v * n)[0]",
        "fn g() { 2 }",
        start,
    ];
    let mut rig = Rig::started(&[&[start], &detours[..]].concat());
    let first = rig.snapshot();
    for (formula, is_back) in [(1, false), (2, true), (3, false), (4, true)] {
        rig.update(formula);
        assert_eq!(rig.snapshot() == first, is_back, "{}", detours[formula - 1]);
    }
}

#[test]
fn rings_and_long_chains_of_closures_come_back() {
    let start = "let ring = { let me; me = |k| if k == 0 { 0 } else { k + me.call(k - 1) }; me };
        let chain = (); for i in 0..20000 { let next = [chain]; chain = || next }";
    let walk = "let k = 0; while chain != () { chain = chain.call()[0]; k += 1 } print([k, ring.call(4)])";
    let (saved, mut rig) =
        (Rig::started(&[start, walk]).snapshot().unwrap(), Rig::started(&["", start, walk]));
    rig.restore(&saved).unwrap();
    assert_eq!(rig.inspect().lines().count(), 2);
    assert_eq!(rig.update(2), "[20000, 10]");
}

#[test]
fn what_cannot_be_saved_or_restored_is_named() {
    for value in ["range(0, 9, 2)", "#{ a: [\"ab\".chars()] }", "{ let hidden = 5.bits(); || hidden }"] {
        let rig = Rig::started(&[&format!("let a = 1; let odd = {value};")]);
        assert!(rig.snapshot().unwrap_err().starts_with("the variable `odd` cannot be saved"));
        assert!(rig.inspect().contains("<iterator>"));
    }
    let rig = Rig::started(&["let a = || 1; fn f() { 1 }"]);
    for (other, named) in [("let b = 1;", "`b`"), ("let a = || 2;", "`a`"), ("fn f() { 2 }", "`f`")] {
        assert!(rig.restore(&Rig::started(&[other]).snapshot().unwrap()).unwrap_err().contains(named));
    }
}

#[test]
fn a_sieve_follows_the_constants_of_a_restored_state() {
    let updates = ["const K = 1; let n = 1;", "const K = 2;"].map(|text| (Role::Update, text.to_owned()));
    let guards = ["n == K", "n == K - 1", "n == 7", "n == 8"].map(|text| (Role::Query, text.to_owned()));
    let mut rig = Rig::new("auto", 1 << 20, &[&updates[..], &guards[..]].concat());
    let sift = rig.sieve(vec![2, 3, 4, 5]).unwrap();
    let states = [0, 1].map(|formula| {
        rig.update(formula);
        rig.snapshot().unwrap()
    });
    for state in [0, 1, 0, 0, 1] {
        rig.restore(&states[state]).unwrap();
        let kept = sift(&rig);
        assert!(kept.contains(&(2 + state)) && !kept.contains(&4), "{kept:?} in state {state}");
    }
}

/// What the generator's formulas never do: keep closures, and declare anew.
const RARE: [&str; 7] = [
    "let bump = || i += 1; let late = rand(0..9);",
    "bump.call(); print(bump)",
    "let i = 4; const K = 3;",
    "let pair = { let own = xs; [|| own.push(j), || own] };",
    "pair[0].call(); print(pair[1].call())",
    "fn twice(v) { [v].map(|w| w * K)[0] } fn fresh() { late }",
    "print(fresh())",
];

/// Before each call, the second instance is left in some earlier state and then restored.
#[test]
fn a_restored_run_goes_on_as_an_unbroken_one() {
    for (batch, seeds) in batches().step_by(4) {
        let mut generator = Generator::new(batch);
        let mut texts = vec![(Role::Update, generator.state()), (Role::Update, SHOW_STATE.to_owned())];
        texts.extend(RARE.map(|text| (Role::Update, text.to_owned())));
        for seed in seeds {
            let (mut generator, is_query) = (Generator::new(seed), seed % 2 == 0);
            generator.is_wild = generator.below(3) == 0;
            texts.push((if is_query { Role::Query } else { Role::Update }, generator.formula(is_query)));
        }
        let [mut unbroken, mut resumed] = [0; 2].map(|_| Rig::new("auto", 1 << 20, &texts));
        let mut history = vec![unbroken.snapshot().unwrap()];
        for step in 0..80 {
            let (formula, inputs) =
                (if step == 0 { 0 } else { generator.below(texts.len()) }, generator.inputs());
            if generator.below(4) == 0 {
                resumed.restart();
            } else {
                resumed.restore(&history[generator.below(history.len())]).unwrap();
                resumed.run(generator.below(texts.len()), &inputs);
            }
            resumed.restore(&history[step]).unwrap();
            resumed.draws = unbroken.draws;
            let case = format!("batch {batch}, step {step}: {}", texts[formula].1);
            assert_eq!(resumed.run(formula, &inputs), unbroken.run(formula, &inputs), "{case}");
            assert_eq!(resumed.inspect(), unbroken.inspect(), "{case}");
            history.push(unbroken.snapshot().unwrap());
            assert_eq!(resumed.snapshot().unwrap(), history[step + 1], "{case}");
        }
    }
}
