//! Ground terms, in clingo's order.

use std::cmp::Ordering;
use std::fmt::{self, Display, Formatter};
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

/// Fixed, so that a run does the same work, and meets the same error first, every time.
pub type Hashing = foldhash::fast::FixedState;
pub type Map<K, V> = indexmap::IndexMap<K, V, Hashing>;
pub type Set<T> = indexmap::IndexSet<T, Hashing>;
pub type Name = Arc<str>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    Infimum,
    Number(i32),
    String(Arc<str>),
    Function(Arc<Function>),
    Supremum,
}

/// `a`, `-f(1)`, or a tuple where the name is empty.
#[derive(Debug, PartialEq, Eq)]
pub struct Function {
    // First, so that unequal functions are told apart at once.
    hash: u64,
    depth: u32,
    size: u32,
    pub negated: bool,
    pub name: Name,
    pub arguments: Box<[Symbol]>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Predicate {
    pub name: Name,
    pub arity: usize,
    pub negated: bool,
}

impl Predicate {
    pub fn atom(&self, arguments: impl Into<Box<[Symbol]>>) -> Symbol {
        Symbol::function(self.name.clone(), self.negated, arguments)
    }
}

impl Function {
    pub fn predicate(&self) -> Predicate {
        Predicate { name: self.name.clone(), arity: self.arguments.len(), negated: self.negated }
    }

    /// The same with the other sign.
    pub fn complement(&self) -> Symbol {
        Symbol::function(self.name.clone(), !self.negated, self.arguments.clone())
    }
}

impl Hash for Function {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}

impl Symbol {
    pub fn function(name: Name, negated: bool, arguments: impl Into<Box<[Symbol]>>) -> Symbol {
        let arguments = arguments.into();
        let hash = Hashing::default().hash_one((&name, negated, &arguments));
        let depth = arguments.iter().map(|argument| argument.depth() + 1).max().unwrap_or(0) as u32;
        let size = arguments.iter().fold(1u32, |size, argument| size.saturating_add(argument.size() as u32));
        Symbol::Function(Arc::new(Function { hash, depth, size, negated, name, arguments }))
    }

    pub fn as_function(&self) -> Option<&Function> {
        if let Symbol::Function(function) = self { Some(function) } else { None }
    }

    pub fn arguments(&self) -> &[Symbol] {
        self.as_function().map_or(&[], |function| &function.arguments)
    }

    /// How many pairs of parentheses lie around its innermost part.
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

impl Ord for Symbol {
    fn cmp(&self, other: &Symbol) -> Ordering {
        self.rank().cmp(&other.rank()).then_with(|| match (self, other) {
            (Symbol::Number(a), Symbol::Number(b)) => a.cmp(b),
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
