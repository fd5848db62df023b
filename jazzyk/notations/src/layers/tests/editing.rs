use super::{Dice, Document, document, plainly, random_layer, vocabulary};

const TEXT: &str = "\
# A heading.

# Safety first.
1. If I see a wolf,
     run to the nest.   # fast
2. IF I'm hungry eat

/* The rest. */

3. Otherwise look around.
# The end.
";

fn edited(text: &str, edit: impl FnOnce(&mut Document) -> Result<(), super::Problem>) -> String {
    let mut document = document(text, &vocabulary(true));
    edit(&mut document).unwrap();
    document.text().to_owned()
}

#[test]
fn a_file_is_written_back_byte_for_byte() {
    let text = format!("\u{feff}{}no such thing \t", TEXT.replacen('\n', "\r\n", 4));
    let utf16 = |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
    for bytes in [text.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        let mut document = Document::read("a.layers".into(), &bytes, vocabulary(true)).unwrap();
        assert_eq!((document.sentences().len(), document.to_bytes()), (4, bytes.clone()));
        document.shift(0, 2).and_then(|()| document.shift(2, 0)).unwrap();
        assert_eq!(document.to_bytes(), bytes);
    }
}

#[test]
fn a_change_touches_only_its_sentence() {
    assert_eq!(edited(TEXT, |it| it.replace(1, "Stop.")), TEXT.replace("IF I'm hungry eat", "Stop."));
}

#[test]
fn a_layer_moves_with_its_comments_and_the_numbers_stay() {
    let moved = "# A heading.\n\n1. IF I'm hungry eat\n# Safety first.\n2. If I see a wolf,\n     run to the nest.   # fast\n";
    assert_eq!(
        edited(TEXT, |it| it.shift(0, 1)),
        format!("{moved}\n/* The rest. */\n\n3. Otherwise look around.\n# The end.\n")
    );
}

#[test]
fn adding_and_deleting_renumber_and_keep_the_comments_of_others() {
    let removed =
        "# A heading.\n\n1. IF I'm hungry eat\n\n/* The rest. */\n\n2. Otherwise look around.\n# The end.\n";
    assert_eq!(edited(TEXT, |it| it.remove(0)), removed);
    assert!(edited(TEXT, |it| it.remove(2)).ends_with("eat\n\n/* The rest. */\n\n# The end.\n"));
    assert_eq!(
        edited("L2: eat\r\nL1: stop\r\n", |it| it.insert(1, "Duck then roll.")),
        "L3: eat\r\nL2: Duck then roll.\r\nL1: stop\r\n"
    );
    assert_eq!(
        edited("  - eat\n\n  - stop", |it| it.insert(0, "Look around")),
        "  - Look around\n\n  - eat\n\n  - stop"
    );
    assert_eq!(edited("# Mine.\n", |it| it.insert(0, "Eat.")), "# Mine.\n\nEat.\n");
    assert_eq!(edited("", |it| it.insert(0, "Eat.")), "Eat.\n");
}

#[test]
fn an_edit_that_is_not_one_sentence_changes_nothing() {
    let mut document = document(TEXT, &vocabulary(true));
    for text in ["", "Eat. Stop.", "# eat", "Eat /*"] {
        assert!(document.replace(1, text).is_err() && document.insert(3, text).is_err(), "{text}");
        assert_eq!(document.text(), TEXT);
    }
}

#[test]
fn any_edits_of_any_layout_give_the_layers_asked_for() {
    let (mut dice, vocabulary) = (Dice(4), vocabulary(true));
    for _ in 0..150 {
        let line_end = dice.pick(&["\n", "\r\n", "\r"]);
        let marker = dice.pick(&["", "- ", "N. ", "  (N) "]);
        let (mut text, mut layers) = (String::from("// heading\n\n"), Vec::new());
        for number in 1..=dice.below(5) {
            let sentence = random_layer(&mut dice).sentence(&vocabulary);
            let comment = dice.pick(&["", "# above N\n"]).replace('N', &number.to_string());
            text += &format!("{comment}{}", marker.replace('N', &number.to_string()));
            text += sentence.strip_suffix('.').unwrap();
            text += dice.pick(&[".\n", "\n", ". # after\n", "\n\n", ".\n\n# apart\n\n"]);
            layers.push((sentence, comment));
        }
        let mut document = document(&text.replace('\n', line_end), &vocabulary);
        for _ in 0..6 {
            let (new, count) = (random_layer(&mut dice).sentence(&vocabulary), layers.len());
            let (index, other) = (dice.below(count.max(1)), dice.below(count + 1));
            match dice.below(if count == 0 { 1 } else { 4 }) {
                0 => document.insert(other, &new).map(|()| layers.insert(other, (new, String::new()))),
                1 => document.replace(index, &new).map(|()| layers[index].0 = new),
                2 => document.remove(index).map(|()| drop(layers.remove(index))),
                _ => document.shift(index, other % count).map(|()| {
                    let layer = layers.remove(index);
                    layers.insert(other % count, layer);
                }),
            }
            .unwrap();
            let now = document.text();
            assert_eq!(
                plainly(now, &vocabulary),
                layers.iter().map(|it| it.0.clone()).collect::<Vec<_>>(),
                "{now}"
            );
            assert!(
                now.starts_with("// heading") && layers.iter().all(|it| now.contains(it.1.trim())),
                "{text}\n{now}"
            );
            assert_eq!(now.matches("# apart").count(), text.matches("# apart").count(), "{text}\n{now}");
            assert!(!now.replace(line_end, "").contains(['\n', '\r']));
        }
    }
}
