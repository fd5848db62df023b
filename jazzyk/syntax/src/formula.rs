//! Where strings and formulas end. The expander and the lexer must agree on it.

/// Text that can be read ahead in, though it may not lie in one piece.
pub(crate) trait Bytes {
    fn at(&self, index: usize) -> Option<u8>;

    /// Just past the double-quoted string that opens at `open`, if it closes on its line.
    fn string_end(&self, open: usize) -> Option<usize>;

    fn has(&self, index: usize, wanted: &[u8]) -> bool {
        wanted.iter().enumerate().all(|(i, &byte)| self.at(index + i) == Some(byte))
    }
}

/// Just past the closing quote, or else the end of the line.
pub(crate) fn scan_string(bytes: &impl Bytes, open: usize) -> Result<usize, usize> {
    let mut index = open + 1;
    loop {
        match bytes.at(index) {
            None | Some(b'\n') => return Err(index),
            Some(b'"') => return Ok(index + 1),
            Some(b'\\') if matches!(bytes.at(index + 1), Some(b'"' | b'\\')) => index += 2,
            Some(_) => index += 1,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Brackets {
    /// `[{ }]`, which heeds the braces and strings inside it.
    Plain,
    /// `[={ }=]`, which heeds nothing.
    Raw,
}

impl Brackets {
    pub fn opening_at(bytes: &impl Bytes, index: usize) -> Option<Brackets> {
        [Brackets::Plain, Brackets::Raw]
            .into_iter()
            .find(|brackets| bytes.has(index, brackets.opener().as_bytes()))
    }

    pub fn opener(self) -> &'static str {
        match self {
            Brackets::Plain => "[{",
            Brackets::Raw => "[={",
        }
    }

    pub fn closer(self) -> &'static str {
        match self {
            Brackets::Plain => "}]",
            Brackets::Raw => "}=]",
        }
    }

    /// Just past the formula that opens at `open`. `on_string` is given the bounds of each string in it.
    pub fn end(
        self,
        bytes: &impl Bytes,
        open: usize,
        mut on_string: impl FnMut(usize, usize),
    ) -> Option<usize> {
        let mut index = open + self.opener().len();
        let mut braces = 0usize;
        loop {
            match bytes.at(index)? {
                b'}' if braces == 0 && bytes.has(index, self.closer().as_bytes()) => {
                    return Some(index + self.closer().len());
                }
                _ if self == Brackets::Raw => {}
                b'{' => braces += 1,
                b'}' => braces = braces.saturating_sub(1),
                b'"' => {
                    if let Some(end) = bytes.string_end(index) {
                        on_string(index, end);
                        index = end - 1;
                    }
                }
                _ => {}
            }
            index += 1;
        }
    }

    pub fn help_when_unclosed(self) -> &'static str {
        match self {
            Brackets::Plain => {
                "end it with `}]`; if its braces or double quotes do not pair up, write it as `[={ ... }=]`"
            }
            Brackets::Raw => "a formula that starts with `[={` ends with `}=]`",
        }
    }
}
