//! Ground terms, in clingo's order.

use std::cmp::Ordering;
use std::fmt::{self, Display, Formatter};
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use smallvec::SmallVec;

/// Fixed, so that a run does the same work, and meets the same error first, every time.
pub type Hashing = foldhash::fast::FixedState;
pub type Map<K, V> = indexmap::IndexMap<K, V, Hashing>;
pub type Set<T> = indexmap::IndexSet<T, Hashing>;
pub type Name = Arc<str>;
pub type Arguments = SmallVec<[Symbol; 2]>;

#[derive(Clone, Debug, Eq)]
pub enum Symbol {
    Infimum,
    Number(i32),
    /// Behind a thin pointer, which keeps a symbol to two words.
    String(Arc<String>),
    Function(Arc<Function>),
    Supremum,
}

/// `a`, `-f(1)`, or a tuple where the name is empty.
#[derive(Debug, PartialEq, Eq)]
pub struct Function {
    hash: u64,
    depth: u32,
    size: u32,
    pub negated: bool,
    pub name: Name,
    pub arguments: Arguments,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Predicate {
    pub name: Name,
    pub arity: usize,
    pub negated: bool,
}

impl Predicate {
    pub fn atom(&self, arguments: impl Into<Arguments>) -> Symbol {
        Symbol::function(self.name.clone(), self.negated, arguments)
    }

    /// The same with the other sign.
    pub fn complement(&self) -> Predicate {
        Predicate { negated: !self.negated, ..self.clone() }
    }
}

impl Display for Predicate {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}/{}", if self.negated { "-" } else { "" }, self.name, self.arity)
    }
}

#[inline(never)]
fn hash_text(text: &str) -> u64 {
    Hashing::default().hash_one(text)
}

/// Takes one more symbol into a hash, which starts as 0.
#[inline(always)]
pub fn mix(hash: u64, symbol: &Symbol) -> u64 {
    let word = match symbol {
        Symbol::Number(number) => u64::from(*number as u32),
        Symbol::Function(function) => function.hash,
        Symbol::String(text) => hash_text(text),
        Symbol::Infimum => 1 << 32,
        Symbol::Supremum => 2 << 32,
    };
    let product = u128::from(hash.rotate_left(29) ^ word ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}

#[inline(always)]
pub fn hash_all<'a>(symbols: impl IntoIterator<Item = &'a Symbol>) -> u64 {
    let mut hash = 0;
    for symbol in symbols {
        hash = mix(hash, symbol);
    }
    hash
}

impl Function {
    #[inline(never)]
    fn equals(&self, other: &Function) -> bool {
        self == other
    }

    pub fn predicate(&self) -> Predicate {
        Predicate { name: self.name.clone(), arity: self.arguments.len(), negated: self.negated }
    }

    /// The same with the other sign.
    pub fn complement(&self) -> Symbol {
        Symbol::function(self.name.clone(), !self.negated, self.arguments.clone())
    }
}

impl Symbol {
    pub fn function(name: Name, negated: bool, arguments: impl Into<Arguments>) -> Symbol {
        let arguments = arguments.into();
        let hash = arguments.iter().fold(hash_text(&name) ^ u64::from(negated), mix);
        let depth = arguments.iter().map(|argument| argument.depth() + 1).max().unwrap_or(0) as u32;
        let size = arguments.iter().fold(1u32, |size, argument| size.saturating_add(argument.size() as u32));
        Symbol::Function(Arc::new(Function { hash, depth, size, negated, name, arguments }))
    }

    pub fn named(name: Name) -> Symbol {
        Symbol::function(name, false, Arguments::new())
    }

    #[inline]
    pub fn number(&self) -> Option<i32> {
        if let Symbol::Number(number) = self { Some(*number) } else { None }
    }

    /// Copies a value, but spares the counts of references where it is already there.
    #[inline(always)]
    pub fn assign(&mut self, value: &Symbol) {
        match (self, value) {
            (Symbol::Number(old), Symbol::Number(new)) => *old = *new,
            (Symbol::Function(old), Symbol::Function(new)) if Arc::ptr_eq(old, new) => {}
            (old, new) => *old = new.clone(),
        }
    }

    #[inline]
    pub fn is_small(&self) -> bool {
        !matches!(self, Symbol::String(_)) && self.depth() == 0
    }

    /// Whether it is a function with this name, sign and number of arguments.
    #[inline]
    pub fn is_of(&self, predicate: &Predicate) -> bool {
        self.as_function().is_some_and(|function| {
            function.arguments.len() == predicate.arity
                && function.negated == predicate.negated
                && function.name == predicate.name
        })
    }

    /// What it stands for as an identifier.
    pub fn or_constant<'a>(&'a self, constants: &'a Map<Name, Symbol>) -> &'a Symbol {
        self.as_function().and_then(|function| constants.get(&function.name)).unwrap_or(self)
    }

    #[inline]
    pub fn as_function(&self) -> Option<&Function> {
        if let Symbol::Function(function) = self { Some(function) } else { None }
    }

    #[inline]
    pub fn arguments(&self) -> &[Symbol] {
        self.as_function().map_or(&[], |function| &function.arguments)
    }

    /// How many pairs of parentheses lie around its innermost part.
    #[inline]
    pub fn depth(&self) -> usize {
        self.as_function().map_or(0, |function| function.depth as usize)
    }

    /// How many parts it has when written out. Shared parts make that far more than it takes to hold.
    pub fn size(&self) -> usize {
        self.as_function().map_or(1, |function| function.size as usize)
    }

    /// Its text, cut short if it would swamp a message.
    pub fn brief(&self) -> String {
        crate::crossing::to_value(self).brief()
    }

    fn rank(&self) -> u8 {
        match self {
            Symbol::Infimum => 0,
            Symbol::Number(_) => 1,
            Symbol::Function(function) if function.arguments.is_empty() => 2,
            Symbol::String(_) => 3,
            Symbol::Function(_) => 4,
            Symbol::Supremum => 5,
        }
    }
}

impl PartialEq for Symbol {
    #[inline(always)]
    fn eq(&self, other: &Symbol) -> bool {
        match (self, other) {
            (Symbol::Number(a), Symbol::Number(b)) => a == b,
            (Symbol::Function(a), Symbol::Function(b)) => {
                Arc::ptr_eq(a, b) || (a.hash == b.hash && a.equals(b))
            }
            (Symbol::String(a), Symbol::String(b)) => a == b,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

impl Hash for Symbol {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(mix(0, self));
    }
}

impl Ord for Symbol {
    #[inline]
    fn cmp(&self, other: &Symbol) -> Ordering {
        if let (Symbol::Number(a), Symbol::Number(b)) = (self, other) {
            return a.cmp(b);
        }
        self.rank().cmp(&other.rank()).then_with(|| match (self, other) {
            (Symbol::String(a), Symbol::String(b)) => a.cmp(b),
            (Symbol::Function(a), Symbol::Function(b)) if !Arc::ptr_eq(a, b) => {
                let (left, right) = (a.arguments.len(), b.arguments.len());
                (a.negated, left, &a.name, &a.arguments).cmp(&(b.negated, right, &b.name, &b.arguments))
            }
            _ => Ordering::Equal,
        })
    }
}

impl PartialOrd for Symbol {
    fn partial_cmp(&self, other: &Symbol) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Display for Symbol {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        crate::crossing::to_value(self).fmt(f)
    }
}
