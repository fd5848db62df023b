//! Gives a reading its structure: `not` binds tightest, then shared words, then `and`, then `or`.

use std::iter::Peekable;
use std::vec::IntoIter;

use super::Problem;
use super::grammar::{Item, Joint};
use super::layer::{Action, Condition, Layer, Limit};
use super::words::Token;

struct Builder<'a> {
    items: Peekable<IntoIter<Item>>,
    words: &'a [Token],
    doubts: &'a mut Vec<Problem>,
}

/// Adds to `doubts` what the writer may have meant otherwise.
pub(super) fn layer(items: Vec<Item>, words: &[Token], doubts: &mut Vec<Problem>) -> Layer {
    let mut builder = Builder { items: items.into_iter().peekable(), words, doubts };
    let mut layer = Layer { trigger: None, is_once: false, stages: Vec::new(), overrides: true };
    let (mut actions, mut joints) = (Vec::<Action>::new(), Vec::new());
    while let Some(item) = builder.items.next() {
        let mut limit = |limit| actions.last_mut().expect("a limit follows an action").limit = Some(limit);
        match item {
            Item::Once => layer.is_once = true,
            Item::NoOverride => layer.overrides = false,
            Item::If => layer.trigger = Some(builder.condition()),
            Item::Unless => layer.trigger = Some(builder.condition().negated()),
            Item::Until => limit(Limit::Until(builder.condition())),
            Item::For(seconds) => limit(Limit::Seconds(seconds)),
            Item::Action(saying) => actions.push(Action { saying, limit: None }),
            Item::Joint(joint, _) => joints.push(joint),
            _ => unreachable!("the rest stand in conditions"),
        }
    }
    settle_commas(&mut joints, Joint::Then);
    layer.stages = split(actions, &joints, Joint::Then);
    layer
}

fn settle_commas(joints: &mut [Joint], mut meaning: Joint) {
    for joint in joints.iter_mut().rev() {
        *joint = if *joint == Joint::Comma { meaning } else { *joint };
        meaning = *joint;
    }
}

/// `joints` stand between `parts`.
fn split<T>(parts: Vec<T>, joints: &[Joint], at: Joint) -> Vec<Vec<T>> {
    let mut groups: Vec<Vec<T>> = Vec::new();
    for (part, joint) in parts.into_iter().zip(std::iter::once(&at).chain(joints)) {
        match groups.last_mut() {
            Some(group) if *joint != at => group.push(part),
            _ => groups.push(vec![part]),
        }
    }
    groups
}

fn joined(parts: Vec<Condition>, joints: &[Joint]) -> Condition {
    let one = |mut parts: Vec<Condition>, many: fn(Vec<Condition>) -> Condition| match parts.len() {
        1 => parts.remove(0),
        _ => many(parts),
    };
    one(
        split(parts, joints, Joint::Or).into_iter().map(|all| one(all, Condition::All)).collect(),
        Condition::Any,
    )
}

impl Builder<'_> {
    fn condition(&mut self) -> Condition {
        let (mut operands, mut joints, mut are_tight) = (vec![self.operand()], Vec::new(), Vec::new());
        while self.goes_on() {
            let is_tight = self.items.next_if(|item| matches!(item, Item::Tight)).is_some();
            let Some(Item::Joint(joint, at)) = self.items.next() else {
                unreachable!("`goes_on` saw a joint")
            };
            let follows_or = joints.iter().zip(&are_tight).any(|it| it == (&Joint::Or, &false));
            if joint == Joint::And && !is_tight && follows_or && self.words[at - 1].is(",") {
                let doubt = Problem::new(
                    self.words[at].range.clone(),
                    "this joins only the triggers since the last `or`",
                );
                self.doubts.push(
                    doubt.with_help("say which you mean with brackets: (A or B) and C, or A or (B and C)"),
                );
            }
            joints.push(joint);
            are_tight.push(is_tight);
            operands.push(self.operand());
        }
        settle_commas(&mut joints, Joint::And);
        let (mut operands, mut groups, mut loose, mut start) =
            (operands.into_iter(), Vec::new(), Vec::new(), 0);
        for end in (0..=joints.len()).filter(|&index| are_tight.get(index) != Some(&true)) {
            groups.push(joined(operands.by_ref().take(end - start + 1).collect(), &joints[start..end]));
            loose.extend(joints.get(end));
            start = end + 1;
        }
        joined(groups, &loose)
    }

    /// After `until`, a joint may lead to the next action instead.
    fn goes_on(&self) -> bool {
        let mut ahead = self.items.clone();
        match ahead.next() {
            Some(Item::Joint(..)) => !matches!(ahead.next(), Some(Item::Action(_))),
            next => matches!(next, Some(Item::Tight)),
        }
    }

    fn operand(&mut self) -> Condition {
        match self.items.next() {
            Some(Item::Not) => self.operand().negated(),
            Some(Item::Trigger(saying)) => Condition::Holds(saying),
            Some(Item::Open) => {
                let inner = self.condition();
                self.items.next();
                inner
            }
            _ => unreachable!("the grammar puts an operand here"),
        }
    }
}
