//! The quotes and comments in force.

use crate::origin::{Kind, Origin};
use crate::text::Text;

/// An empty opener matches nothing.
#[derive(Clone, Default)]
pub(super) struct Pair {
    pub open: Vec<u8>,
    pub close: Vec<u8>,
}

impl Pair {
    pub fn new(open: &[u8], close: &[u8]) -> Pair {
        Pair { open: open.to_vec(), close: close.to_vec() }
    }
}

pub(super) struct Delimiters {
    pub quotes: Pair,
    /// What `changecom` has put in the place of the language's own comments.
    pub comments: Option<Pair>,
}

impl Default for Delimiters {
    fn default() -> Self {
        Delimiters { quotes: Pair::new(b"`", b"'"), comments: None }
    }
}

impl Delimiters {
    /// Appends `text` in quotes, which are taken to come from `origin`.
    pub fn append_quoted(&self, to: &mut Text, text: &Text, origin: &Origin) {
        let origin = origin.with_kind(Kind::AddedQuote);
        to.push(&self.quotes.open, &origin);
        to.append(text);
        to.push(&self.quotes.close, &origin);
    }

    pub fn quotes_length(&self) -> usize {
        self.quotes.open.len() + self.quotes.close.len()
    }
}
