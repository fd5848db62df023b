//! Cuts a stream of bytes into whole lines, wherever the reads fall.

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Stands for a line that was too long. No other line holds a carriage return.
pub const TOO_LONG: &[u8] = b"\r";

/// Writes each line with one `\n` after it.
pub struct Splitter {
    partial: Vec<u8>,
    is_first: bool,
    after_carriage_return: bool,
    /// In the rest of a line that was too long.
    skipping: bool,
}

impl Splitter {
    pub const fn new() -> Splitter {
        Splitter { partial: Vec::new(), is_first: true, after_carriage_return: false, skipping: false }
    }

    pub fn feed(&mut self, bytes: &[u8], max_line: usize, lines: &mut Vec<u8>) {
        for piece in bytes.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')) {
            if std::mem::replace(&mut self.after_carriage_return, piece.ends_with(b"\r")) && piece == b"\n" {
                continue;
            }
            let text = piece.strip_suffix(b"\n").or(piece.strip_suffix(b"\r"));
            if !self.skipping {
                self.extend(text.unwrap_or(piece), max_line, text.is_some(), lines);
            }
            self.skipping &= text.is_none();
        }
    }

    /// At the end of the stream.
    pub fn finish(&mut self, max_line: usize, lines: &mut Vec<u8>) {
        if !self.partial.is_empty() {
            self.extend(&[], max_line, true, lines);
        }
    }

    fn extend(&mut self, text: &[u8], max_line: usize, ends: bool, lines: &mut Vec<u8>) {
        self.partial.extend_from_slice(text);
        if self.is_first {
            if self.partial.starts_with(BYTE_ORDER_MARK) {
                self.partial.drain(..BYTE_ORDER_MARK.len());
            } else if !ends && BYTE_ORDER_MARK.starts_with(&self.partial) {
                return;
            }
            self.is_first = false;
        }
        self.skipping = self.partial.len() > max_line;
        if self.skipping || ends {
            lines.extend_from_slice(if self.skipping { TOO_LONG } else { &self.partial });
            lines.push(b'\n');
            self.partial.clear();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_do_not_depend_on_where_reads_fall() {
        for (input, expected) in [
            ("\u{feff}abcd\r\n\r\nb\rc\n\n\u{feff}\nlast", "abcd\n\nb\nc\n\n\u{feff}\nlast\n"),
            ("abcde\r\nabcd\nabcdefghijklm", "\r\nabcd\n\r\n"),
            ("\u{feff}", ""),
        ] {
            for size in 1..=input.len() {
                let (mut splitter, mut lines) = (Splitter::new(), Vec::new());
                input.as_bytes().chunks(size).for_each(|chunk| splitter.feed(chunk, 4, &mut lines));
                splitter.finish(4, &mut lines);
                assert_eq!(String::from_utf8(lines).unwrap(), expected, "in reads of {size}");
            }
        }
    }
}
