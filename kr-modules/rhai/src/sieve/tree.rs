//! A sieve's tree, and the walk through it.

use std::ops::Range;

use foldhash::HashMap;
use jazzyk_sdk::Candidates;

use crate::direct::{Arena, Node, Reader, Val};
use crate::run::Machine;

pub struct Tree {
    pub(super) root: Group,
    pub(super) subjects: Vec<Node>,
    /// The guards, so that those of each group and branch lie side by side.
    pub(super) order: Vec<u32>,
}

/// Guards that have passed the same tests.
pub struct Group {
    /// In `order`: those with no further test.
    pub done: Range<u32>,
    pub branches: Box<[Branch]>,
}

/// Guards whose next test is of the same subject.
#[derive(Default)]
pub struct Branch {
    pub subject: usize,
    pub all: Range<u32>,
    /// Those that go on whatever its value.
    pub any: Option<Group>,
    pub integers: ByInteger,
    /// It has no other tests.
    pub has_only_integers: bool,
    pub texts: HashMap<Box<str>, Group>,
    /// Those that want `false` and `true`, and in `order` all of them.
    pub truths: ([Option<Group>; 2], Range<u32>),
    pub intervals: Box<[Interval]>,
}

pub enum ByInteger {
    /// From the least on.
    Dense(i64, Box<[Option<Group>]>),
    Sparse(HashMap<i64, Group>),
}

impl Default for ByInteger {
    fn default() -> ByInteger {
        ByInteger::Dense(0, Box::default())
    }
}

impl ByInteger {
    /// `groups` is sorted.
    pub fn new(groups: Vec<(i64, Group)>) -> ByInteger {
        let (Some(&(least, _)), Some(&(most, _))) = (groups.first(), groups.last()) else {
            return ByInteger::default();
        };
        if most.abs_diff(least) / 4 > groups.len() as u64 {
            return ByInteger::Sparse(groups.into_iter().collect());
        }
        let mut table: Box<[_]> = (least..=most).map(|_| None).collect();
        groups.into_iter().for_each(|(number, group)| table[(number - least) as usize] = Some(group));
        ByInteger::Dense(least, table)
    }

    #[inline(always)]
    fn get(&self, number: i64) -> Option<&Group> {
        match self {
            ByInteger::Dense(least, table) => {
                table.get(usize::try_from(number.checked_sub(*least)?).ok()?)?.as_ref()
            }
            ByInteger::Sparse(table) => table.get(&number),
        }
    }
}

/// Sorted by `low`, these form a balanced tree whose root is the middle one.
pub struct Interval {
    pub low: f64,
    pub high: f64,
    /// The greatest `high` in its subtree.
    pub reach: f64,
    /// Exact for an integer, where the bounds above leave room for rounding.
    pub integers: (i64, i64),
    pub group: Group,
}

/// Below this, a float can equal no integer but the nearest.
const EXACT: f64 = (1u64 << 50) as f64;

struct Walk<'a, 'call> {
    tree: &'a Tree,
    machine: &'a Machine,
    candidates: &'a mut Candidates<'call>,
}

impl Tree {
    #[inline]
    pub fn sift(&self, machine: &Machine, candidates: &mut Candidates<'_>) {
        Walk { tree: self, machine, candidates }.group(&self.root);
    }
}

impl Walk<'_, '_> {
    #[inline]
    fn keep(&mut self, range: &Range<u32>) {
        if !range.is_empty() {
            self.candidates.keep(&self.tree.order[range.start as usize..range.end as usize]);
        }
    }

    #[inline(always)]
    fn group(&mut self, group: &Group) {
        self.keep(&group.done);
        for branch in &group.branches {
            self.branch(branch);
        }
    }

    fn branch(&mut self, branch: &Branch) {
        if branch.has_only_integers
            && let Some(number) =
                Reader::new(self.machine, &Arena::default()).near_int(&self.tree.subjects[branch.subject])
        {
            if let Some(group) = branch.integers.get(number) {
                self.group(group);
            }
        } else {
            self.branch_on_any_value(branch);
        }
    }

    #[inline(never)]
    fn branch_on_any_value(&mut self, branch: &Branch) {
        let (tree, arena) = (self.tree, Arena::default());
        let look = |value: Val<'_>| match value {
            _ if value.scalar().is_some() => Some((value.scalar(), None)),
            _ if value.is_container() => Some((None, None)),
            _ => value.with_text(|text| Some((None, branch.texts.get(text)))),
        };
        let Some((scalar, by_text)) =
            Reader::new(self.machine, &arena).peek(&tree.subjects[branch.subject], look)
        else {
            return self.keep(&branch.all);
        };
        let by_value = match scalar {
            Some(Val::Int(number)) => branch.integers.get(number),
            Some(Val::Bool(truth)) => branch.truths.0[usize::from(truth)].as_ref(),
            Some(Val::Float(number)) if number.is_nan() || number.abs() >= EXACT => {
                return self.keep(&branch.all);
            }
            Some(Val::Float(number)) => branch.integers.get(number.round() as i64),
            _ => by_text,
        };
        if let Some(group) = by_value {
            self.group(group);
        }
        if let Some(group) = &branch.any {
            self.group(group);
        }
        match scalar {
            Some(Val::Bool(_)) => return,
            Some(number) if !branch.intervals.is_empty() => self.intervals(&branch.intervals, number),
            _ => {}
        }
        self.keep(&branch.truths.1);
    }

    fn intervals(&mut self, mut intervals: &[Interval], value: Val<'_>) {
        let Some(number) = value.number() else { return };
        while let (before, [middle, after @ ..]) = intervals.split_at(intervals.len() / 2)
            && number <= middle.reach
        {
            if number < middle.low {
                intervals = before;
                continue;
            }
            self.intervals(before, value);
            let is_within = match value {
                Val::Int(number) => middle.integers.0 <= number && number <= middle.integers.1,
                _ => true,
            };
            if is_within && number <= middle.high {
                self.group(&middle.group);
            }
            intervals = after;
        }
    }
}
