//! Where a piece of text was written, and the macro calls that brought it to its place.

use std::iter::successors;
use std::sync::Arc;

pub(crate) type FileId = u16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Byte for byte what the file holds.
    #[default]
    Written,
    /// Computed by what is written there, such as `eval` or `$#`.
    Computed,
    /// Quotes that `$@`, `shift` or `defn` put around their text. They quote even in a formula.
    AddedQuote,
    /// A written quote character that has been read as plain text, like the one in `/* it's */`.
    /// It ends no quote that is put around it later.
    InertQuote,
    /// A notation's front end wrote it, for this many bytes of the file. The expander takes it for plain text.
    Translated(u8),
}

impl Kind {
    pub fn is_written(self) -> bool {
        matches!(self, Kind::Written | Kind::InertQuote)
    }

    pub fn is_translated(self) -> bool {
        matches!(self, Kind::Translated(_))
    }

    /// Whether a quote character of this kind is plain text.
    pub fn is_inert(self) -> bool {
        matches!(self, Kind::InertQuote | Kind::Translated(_))
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Origin {
    pub file: FileId,
    pub offset: u32,
    pub kind: Kind,
    /// The call whose body or included file holds the text. An argument keeps its caller's.
    pub call: Option<Arc<Call>>,
}

impl Origin {
    pub fn start_of(file: FileId) -> Origin {
        Origin { file, ..Origin::default() }
    }

    pub fn offset_after(&self, bytes: usize) -> u32 {
        if self.kind.is_written() { self.offset + bytes as u32 } else { self.offset }
    }

    pub fn advanced(&self, bytes: usize) -> Origin {
        Origin { offset: self.offset_after(bytes), ..self.clone() }
    }

    pub fn with_kind(&self, kind: Kind) -> Origin {
        Origin { kind, ..self.clone() }
    }

    /// Whether both were written in one file and reached by one call.
    pub fn is_beside(&self, other: &Origin) -> bool {
        self.file == other.file && self.call.as_ref().map(|c| c.id) == other.call.as_ref().map(|c| c.id)
    }

    /// From the innermost call outwards.
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        successors(self.call.as_deref(), |call| call.site.call.as_deref())
    }

    /// This place, or the call that led to it, whichever was written beside `other`.
    pub fn seen_from(&self, other: &Origin) -> Option<&Origin> {
        std::iter::once(self).chain(self.calls().map(|call| &call.site)).find(|site| site.is_beside(other))
    }
}

/// One expansion of a user's macro, or one inclusion of a file.
#[derive(Clone, Debug)]
pub(crate) struct Call {
    /// Counts up through the expansion, so a call's id is greater than its caller's.
    pub id: u64,
    /// `None` for an included file.
    pub name: Option<Arc<str>>,
    pub site: Origin,
    /// How many calls between this one and the next outwards were forgotten.
    pub forgotten: u32,
    chain_length: u8,
}

impl Call {
    const LONGEST_CHAIN: u8 = 96;
    const KEPT_INNER: usize = 24;
    const KEPT_OUTER: usize = 8;

    /// A long chain loses its middle, so that tail recursion holds on to no more than a few calls.
    pub fn new(id: u64, name: Option<Arc<str>>, mut site: Origin) -> Arc<Call> {
        if let Some(caller) = site.call.take_if(|caller| caller.chain_length >= Self::LONGEST_CHAIN) {
            site.call = Some(Self::shortened(&caller));
        }
        let chain_length = site.call.as_ref().map_or(1, |caller| caller.chain_length + 1);
        Arc::new(Call { id, name, site, forgotten: 0, chain_length })
    }

    fn shortened(innermost: &Arc<Call>) -> Arc<Call> {
        let chain: Vec<_> = successors(Some(innermost), |call| call.site.call.as_ref()).collect();
        let (inner, rest) = chain.split_at(Self::KEPT_INNER);
        let (middle, outer) = rest.split_at(rest.len() - Self::KEPT_OUTER);
        let mut lost =
            middle.iter().fold(0u32, |sum, call| sum.saturating_add(call.forgotten).saturating_add(1));
        inner.iter().rev().fold(Arc::clone(outer[0]), |caller, call| {
            Arc::new(Call {
                id: call.id,
                name: call.name.clone(),
                forgotten: call.forgotten.saturating_add(std::mem::take(&mut lost)),
                chain_length: caller.chain_length + 1,
                site: Origin { call: Some(caller), ..call.site },
            })
        })
    }

    /// Whether this is the call `id`, or that call may be among those forgotten here.
    pub fn may_be(&self, id: u64) -> bool {
        let caller = self.site.call.as_ref().map_or(0, |caller| caller.id);
        self.id == id || (self.forgotten > 0 && caller < id && id < self.id)
    }
}
