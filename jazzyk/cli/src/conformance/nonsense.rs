//! Formulas that nobody means. They are only prepared: run by a body or a script, one might do something.

use jazzyk_sdk::{Random, Role};

use super::Verdict;
use super::rig::{Bound, MAX_NESTING, Rig, Witness};
use super::samples::{Sample, operators};

pub fn check(rig: &Rig) -> Verdict {
    let common = formulas();
    let (mut accepted, mut refused) = (0, 0);
    let notification = rig.module.updates.first().map(|operator| (operator, Role::OnInitialize));
    for (operator, role) in operators(&rig.module).chain(notification) {
        let configuration = rig.configure()?;
        let own = rig.samples.iter().filter(|sample| sample.operator == operator.name);
        let own: Vec<_> = own.flat_map(|sample| mutilations(&sample.text)).map(quoted).collect();
        for (index, (name, text)) in common.iter().chain(&own).enumerate() {
            let name = format!("`{}` with {name}", operator.name);
            let is_notification = role == Role::OnInitialize;
            let listed = (index % 5 == 4 && !is_notification).then(|| vec!["X".to_owned()]);
            let sample = Sample { operator: operator.name.clone(), role, listed, text: text.clone() };
            let formula = rig.formula(&sample);
            let bound = if index % 2 == 1 && !is_notification { Bound::All } else { Bound::None };
            let _ = rig.survey(&configuration, &formula, &name)?;
            match rig.prepare(
                &configuration,
                &formula,
                &name,
                &mut Witness { bound, ..Witness::default() },
            )? {
                Ok(_) => accepted += 1,
                Err(_) => refused += 1,
            }
        }
        rig.channel.announce("`free_configuration`");
    }
    Ok(format!("{refused} refused and {accepted} accepted, without a crash; none was run"))
}

fn quoted(text: String) -> (String, String) {
    (format!("the formula {text:?}"), text)
}

/// Each with its name. The host hands a module only UTF-8, so these are too.
fn formulas() -> Vec<(String, String)> {
    const HUGE: usize = 1 << 20;
    const DEEP: usize = 200 * MAX_NESTING;
    const PIECES: [&str; 40] = [
        "(", ")", "[", "]", "{", "}", "\"", "'", "\\", ",", ".", ";", ":", "=", "-", "*", "/", "$", "%", "#",
        "?", "_", " ", "\n", "\0", "a", "f(", "X", "Y", "0", "1.5", "1e", "%s", "%n", "\\u", "é", "\u{2028}",
        "😀", ":-", "${",
    ];
    let mut texts: Vec<String> =
        ["", " ", "\n", "X", "X", "f(X, X)", "f(X, X)", "\"\\"].map(String::from).into();
    texts.extend(PIECES.map(String::from));
    let mut random = Random::new(1);
    for _ in 0..100 {
        let length = 2 + random.below(8);
        texts.push((0..length).map(|_| PIECES[random.below(PIECES.len() as u64) as usize]).collect());
    }
    let mut formulas: Vec<_> = texts.into_iter().map(quoted).collect();
    let mut add = |name: &str, text| formulas.push((name.to_owned(), text));
    add("every character below 256", (0..=u8::MAX).map(char::from).collect());
    add("binary noise", (0..4096).map(|_| char::from(random.bits() as u8)).collect());
    add("a huge name", "a".repeat(HUGE));
    add("a huge variable", "X".repeat(HUGE));
    add("a huge number", "9".repeat(HUGE / 16));
    add("a huge string", format!("\"{}\"", "é".repeat(HUGE / 2)));
    add("a huge list of arguments", format!("f({}1)", "1,".repeat(HUGE / 32)));
    add(&format!("{DEEP} minus signs"), "-".repeat(DEEP) + "1");
    for (open, close) in [("(", ")"), ("f(", ")"), ("[", "]"), ("{a:", "}")] {
        add(&format!("`{open}` nested {DEEP} deep"), [open.repeat(DEEP), close.repeat(DEEP)].join("1"));
        add(&format!("`{open}` opened {DEEP} times"), open.repeat(DEEP));
    }
    add(&format!("`)` {DEEP} times"), ")".repeat(DEEP));
    formulas
}

/// A sample cut short, or with a character left out, at places spread over it.
fn mutilations(text: &str) -> Vec<String> {
    const PLACES: usize = 40;
    let places = text.char_indices().step_by(text.len() / PLACES + 1);
    places
        .flat_map(|(at, lost)| [text[..at].to_owned(), [&text[..at], &text[at + lost.len_utf8()..]].concat()])
        .collect()
}
