mod editing;
mod reading;

use std::sync::Arc;

use super::vocabulary::listed_macros as library;
use super::*;

const PHRASES: &str = "\
SEE @trigger I [can] see {thing}
HURT @trigger I am hurt
HUNGRY @trigger I am hungry
AT @trigger I am at {place}
BELL @trigger the bell rings
SAFE @trigger I am safe and sound
LOST @trigger I do not know the way
WET @trigger it rains or snows
LUCK @chance now and then
HEAR @trigger I hear {text}
MONEY @trigger I have more than {number} coins
RUN @action run/go to {place}
HELP @action call for help
EAT @action eat
STOP @action stop
CHECK @action stop and look
LOOK @action look around
ROLL @action duck then roll
STAY @action do not move
PATROL @action patrol [between] {places}
WAIT @action wait [for] {time}
SAY @action say {text}
TAKE @action take {thing} to {place}
FLEE @action flee from {thing} | run away {it}";

/// With `names`, only those fill a blank.
fn vocabulary(has_names: bool) -> Arc<Vocabulary> {
    let names =
        "\nPLACES nest, well, gate_a, fish_and_chips_stall, café\nTHINGS predator, thief, food, berry, wolf";
    let (vocabulary, errors) =
        Vocabulary::read(&library(&format!("{PHRASES}{}", if has_names { names } else { "" })));
    assert!(errors.is_empty(), "{errors:?}");
    Arc::new(vocabulary)
}

fn document(text: &str, vocabulary: &Arc<Vocabulary>) -> Document {
    Document::read("test.layers".into(), text.as_bytes(), Arc::clone(vocabulary)).unwrap()
}

/// Each layer in its plainest words, or its error.
fn plainly(text: &str, vocabulary: &Arc<Vocabulary>) -> Vec<String> {
    let plain = |sentence: &Sentence| match &sentence.meaning {
        Ok(layer) => layer.sentence(vocabulary),
        Err(problem) => format!("error: {} ({})", problem.cause, problem.help.as_deref().unwrap_or("")),
    };
    document(text, vocabulary).sentences().iter().map(plain).collect()
}

struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }
}

#[test]
fn faults_in_a_library_are_named() {
    for (lines, cause) in [
        ("A @acton go", "`@acton` means nothing here"),
        ("A @action go to {plaice}", "`{plaice}` is no kind of blank"),
        ("A @action flee {it}", "a first wording shows all its blanks"),
        ("A @action go [on", "this `[` is never closed"),
        ("A @action {place}", "a wording needs a word"),
        ("A @action go to {place} | go", "`go` has other blanks than `go to {place}`"),
        ("A @action go home\nB @action Go, the home", "already means `A`"),
        ("A @action [a] [b] [c] [d] [e] [f] [g] [h] [i] go", "more than 500 wordings"),
    ] {
        let errors = Vocabulary::read(&library(lines)).1;
        assert!(errors.len() == 1 && errors[0].message.contains(cause), "{lines}: {errors:?}");
    }
    assert!(Vocabulary::read(&library("A @author Someone")).1.is_empty());
}

#[test]
fn a_sentence_is_written_with_the_articles_of_its_names() {
    let names = "PLACES the nest, Rome, the the end\nTHINGS an owl, food";
    let vocabulary = Arc::new(Vocabulary::from_listing(&format!("{PHRASES}\n{names}")));
    assert_eq!(vocabulary.names(Blank::Thing).unwrap(), ["food", "owl"]);
    let plain = "If I see an owl or I see food, then patrol the nest, Rome, (1, 2) and the end.";
    assert_eq!(plainly("if I see owls or food patrol nest, rome, (1,2), end", &vocabulary), [plain]);
    assert_eq!(plainly(plain, &vocabulary), [plain]);
}

fn random_condition(dice: &mut Dice, depth: usize) -> Condition {
    let parts = |dice: &mut Dice| (0..2 + dice.below(2)).map(|_| random_condition(dice, depth - 1)).collect();
    match dice.below(if depth == 0 { 1 } else { 5 }) {
        0 | 1 => Condition::Holds(Saying {
            phrase: dice.pick(&[1, 2, 5, 6, 7]),
            fillings: Vec::new(),
            range: 0..0,
        }),
        2 => random_condition(dice, depth - 1).negated(),
        3 => Condition::All(parts(dice)),
        _ => Condition::Any(parts(dice)),
    }
}

fn random_layer(dice: &mut Dice) -> Layer {
    let action = |dice: &mut Dice| {
        let place = |dice: &mut Dice| match dice.below(4) {
            0 => Filling::Point(dice.below(9) as f64 - 2.5, 4.0),
            _ => Filling::Name(dice.pick(&["nest", "gate_a", "fish_and_chips_stall", "café"]).into()),
        };
        let (phrase, fillings) = match dice.below(6) {
            0 => (11, vec![place(dice)]),
            1 => (19, vec![Filling::Route((0..1 + dice.below(4)).map(|_| place(dice)).collect())]),
            2 => (20, vec![Filling::Seconds(dice.below(5) as f64 / 2.0)]),
            3 => (21, vec![Filling::Text(dice.pick(&["Stop, or else!", "a \"b\" # c", "if. then"]).into())]),
            _ => (dice.pick(&[12, 13, 15, 16, 17, 18]), Vec::new()),
        };
        let limit = match dice.below(6) {
            0 => Some(Limit::Seconds(3.0)),
            1 => Some(Limit::Until(random_condition(dice, 1))),
            _ => None,
        };
        Action { saying: Saying { phrase, fillings, range: 0..0 }, limit }
    };
    Layer {
        trigger: (dice.below(12) > 0).then(|| random_condition(dice, 2)),
        is_once: dice.below(6) == 0,
        stages: (0..1 + dice.below(2))
            .map(|_| (0..1 + dice.below(2)).map(|_| action(dice)).collect())
            .collect(),
        overrides: dice.below(6) > 0,
    }
}

#[test]
fn any_layer_reads_back_from_its_sentence() {
    let (mut dice, vocabularies) = (Dice(1), [false, true].map(vocabulary));
    for round in 0..1500 {
        let (layer, vocabulary) = (random_layer(&mut dice), &vocabularies[round % 2]);
        let sentence = layer.sentence(vocabulary);
        let read: Vec<_> =
            document(&sentence, vocabulary).sentences().iter().map(|it| it.meaning.clone()).collect();
        assert_eq!(read, [Ok(layer)], "{sentence}");
    }
}

fn holds(condition: &Condition, world: u32) -> bool {
    match condition {
        Condition::Holds(saying) => world >> saying.phrase & 1 == 1,
        Condition::Not(inner) => !holds(inner, world),
        Condition::All(parts) => parts.iter().all(|part| holds(part, world)),
        Condition::Any(parts) => parts.iter().any(|part| holds(part, world)),
    }
}

#[test]
fn a_layer_is_warned_of_exactly_where_no_world_lets_it_act() {
    let (mut dice, vocabulary, mut warned) = (Dice(2), vocabulary(true), 0);
    for _ in 0..200 {
        let layers: Vec<Layer> = (0..5).map(|_| random_layer(&mut dice)).collect();
        let document = document(
            &layers.iter().map(|it| it.sentence(&vocabulary) + "\n").collect::<String>(),
            &vocabulary,
        );
        let wishes = |layer: &Layer, world| layer.trigger.as_ref().is_none_or(|it| holds(it, world));
        let acts = |index: usize, world| {
            wishes(&layers[index], world)
                && !layers[..index].iter().any(|it| it.overrides && !it.is_once && wishes(it, world))
        };
        let dead = (0..5).filter(|&index| !(0..256).any(|world| acts(index, world)));
        let expected: Vec<_> = dead.map(|index| document.sentences()[index].range.clone()).collect();
        assert_eq!(
            document.warnings().into_iter().map(|it| it.range).collect::<Vec<_>>(),
            expected,
            "{}",
            document.text()
        );
        warned += expected.len();
    }
    assert!((100..900).contains(&warned), "{warned}");
}

#[test]
fn the_last_of_a_thousand_layers_is_still_warned_of() {
    let layer = |coins| format!("If I am hurt and I have more than {coins} coins, eat.\n");
    let text: String = (0..999).chain([500]).map(layer).collect();
    let warnings = document(&text, &vocabulary(true)).warnings();
    let lines = |range: &Range<usize>| text[..range.start].lines().count();
    assert_eq!(warnings.len(), 1);
    assert_eq!((lines(&warnings[0].range), lines(&warnings[0].notes[0].0)), (999, 500));
}

#[test]
fn two_draws_of_chance_and_two_fillings_are_unrelated() {
    let text = "If now and then, eat. If now and then, stop. If I see food, eat. If I see a wolf, eat.";
    assert_eq!(document(text, &vocabulary(true)).warnings(), []);
}

#[test]
fn no_jumble_of_words_and_signs_breaks_the_reader() {
    let pieces: Vec<&str> = PHRASES.split([' ', '\n']).chain(
        "if if if then then and or not nor , , . ( ) \" “ ' \n \n \n\n \r\n \t 1. - # /* */ 5 ,000 é 😀 until for a the no \
         once ; without overriding seconds nest don't l1: _".split(' '),
    ).collect();
    let (mut dice, vocabularies) = (Dice(3), [false, true].map(vocabulary));
    for round in 0..3000 {
        let vocabulary = &vocabularies[round % 2];
        let sentence = random_layer(&mut dice).sentence(vocabulary);
        let mut words: Vec<&str> = sentence.split(' ').take(1 + dice.below(30)).collect();
        for _ in 0..dice.below(6) {
            words.insert(dice.below(words.len() + 1), dice.pick(&pieces));
        }
        let text: String =
            words.iter().flat_map(|&word| [word, dice.pick(&[" ", " ", " ", " ", ""])]).collect();
        let mut document = document(&text, vocabulary);
        let problems =
            document.sentences().iter().filter_map(|it| it.meaning.clone().err()).chain(document.warnings());
        assert!(problems.into_iter().all(|problem| text.get(problem.range).is_some()), "{text}");
        if document.insert(0, "Eat.").is_err() {
            assert_eq!(document.text(), text);
        }
    }
}
