//! Text on its way to and from the game's chat.

/// The game shows about two lines of one message.
pub const LONGEST_SPEECH: usize = 200;

/// A colour code for the colour that chat has anyway. It parts two characters and shows nothing.
const NOTHING: &str = "^7";

/// What of `text` can be said: one line, with single spaces, of limited length.
pub fn speakable(text: &str) -> String {
    let words = text.split(|letter: char| letter.is_control() || letter.is_whitespace());
    let letters = words.filter(|word| !word.is_empty()).flat_map(|word| [" ", word]).flat_map(str::chars);
    letters.skip(1).take(LONGEST_SPEECH).collect::<String>().trim_end().into()
}

/// The command that says `text` and does nothing else.
///
/// The server takes each command whole, up to a line end or a zero byte: it neither splits one at `;`
/// nor expands `$`, and `say` passes quotes on. But it drops what follows `//`, and fills in `%h`, `\n`
/// and colour codes.
pub fn say_command(text: &str) -> String {
    let mut command = String::from("say ");
    for letter in speakable(text).chars() {
        if letter == '/' && command.ends_with('/') {
            command.push_str(NOTHING);
        }
        command.push(letter);
        match letter {
            '%' | '\\' => command.push_str(NOTHING),
            '^' => command.push('^'),
            _ => {}
        }
    }
    command
}

/// Text as the game shows it, without colour codes and control characters.
pub fn plain(mut bytes: &[u8]) -> String {
    let mut shown = Vec::with_capacity(bytes.len());
    loop {
        bytes = match bytes {
            [] => return String::from_utf8_lossy(&shown).replace(char::is_control, "").trim().into(),
            [b'^', b'0'..=b'9', rest @ ..] | [0..32 | 127, rest @ ..] => rest,
            [b'^', b'x', r, g, b, rest @ ..] if [r, g, b].iter().all(|digit| digit.is_ascii_hexdigit()) => {
                rest
            }
            [b'^', byte @ b'^', rest @ ..] | [byte, rest @ ..] => {
                shown.push(*byte);
                rest
            }
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::for_all;

    #[test]
    fn any_text_makes_one_short_command_that_shows_that_text() {
        for_all(2000, r#"[a-c0-9x"';$/%\\^ \n\r\x00\x01é😀]{0,40}|[%😀/]{150,600}"#, |text: String| {
            let command = say_command(&text);
            let said = command.strip_prefix("say ").unwrap();
            assert!(!said.contains(char::is_control) && !said.contains("//") && command.len() < 1000);
            assert!(said.match_indices(['%', '\\']).all(|(at, _)| said[at + 1..].starts_with(NOTHING)));
            assert_eq!(plain(said.as_bytes()), speakable(&text));
        });
    }

    #[test]
    fn line_ends_become_spaces_and_colours_go() {
        assert_eq!(say_command(" hi\r\nquit\0 "), "say hi quit");
        assert_eq!(plain(b"\x01^1a^xF0ab^^2^xyz^\n"), "ab^2^xyz^");
        assert_eq!(plain(b"\x1b[2J \xc2\x9b2J \xc2^7\x9b2J"), "[2J 2J 2J", "a terminal would obey these");
    }
}
