//! The plan tree, as a stack of frames: each refines the current step of the one before it.
//!
//! Updates only note what has happened. The layers draw their conclusions at the start of the next step, so
//! that they never act on facts that are half told.

use std::sync::Arc;

use jazzyk_planner::model::Formula;
use jazzyk_planner::{Ban, Request, Step};
use jazzyk_sdk::pattern::{Matcher, Pattern};
use jazzyk_sdk::{Call, Result, Value};

use crate::configuration::Configuration;
use crate::frame::{Ending, Frame, Purpose};
use crate::knowledge::{Knowledge, literal};
use crate::searching::{Search, Verdict};

/// Each with its number of arguments.
pub const STATUSES: &[(&str, usize)] = &[
    ("idle", 0),
    ("planning", 0),
    ("ready", 0),
    ("achieved", 0),
    ("impossible", 0),
    ("aborted", 0),
    ("gave_up", 1),
];
pub const EVENTS: &[(&str, usize)] =
    &[("planned", 1), ("replanned", 1), ("passed_up", 1), ("handled", 2), ("ignored", 1), ("ended", 2)];

/// What one move counts as, beside its search.
const WORK_OF_A_MOVE: u64 = 1000;
/// The seconds between two looks at an outside planner.
const POLL: f64 = 0.005;

pub struct Agenda {
    pub configuration: Arc<Configuration>,
    pub knowledge: Knowledge,
    /// It stays after its `ending`.
    pub goal: Vec<Formula>,
    pub ending: Option<Ending>,
    pub frames: Vec<Frame>,
    /// For the last frame.
    pub search: Option<Search>,
    /// Those that this step shows, and those that the next will.
    pub events: Vec<Value>,
    pub coming: Vec<Value>,
    /// By layer: searches that have ended, their ground actions, and their states.
    pub efforts: Vec<[u64; 3]>,
    /// A cache: the plans have been checked against what is known now.
    is_checked: bool,
}

/// What is to be done next. An index is that of a frame.
#[derive(Clone, Copy, PartialEq)]
enum Move {
    Rest,
    Act,
    Finish(usize),
    Mend(usize),
    Expand,
    Search,
}

pub fn layer_value(layer: usize) -> Value {
    Value::Int(layer as i64 + 1)
}

impl Agenda {
    pub fn new(configuration: Arc<Configuration>, knowledge: Knowledge) -> Agenda {
        let (goal, ending, frames, search, events, coming, is_checked) = Default::default();
        let efforts = vec![[0; 3]; knowledge.model.layers.len()];
        Agenda { configuration, knowledge, goal, ending, frames, search, events, coming, efforts, is_checked }
    }

    /// The index of the first frame that no detour holds up.
    pub fn first_active(&self) -> usize {
        self.frames.iter().rposition(|frame| frame.purpose != Purpose::Refinement).unwrap_or(0)
    }

    /// Keeps that many frames.
    fn cut(&mut self, frames: usize) {
        self.frames.truncate(frames);
        (self.search, self.is_checked) = (None, false);
    }

    fn push(&mut self, frame: Frame) {
        self.cut(self.frames.len());
        self.frames.push(frame);
    }

    pub fn learn<T>(&mut self, change: impl FnOnce(&mut Knowledge) -> T) -> T {
        let before = self.knowledge.revision;
        let result = change(&mut self.knowledge);
        if self.knowledge.revision != before {
            self.is_checked = false;
            self.frames.iter_mut().for_each(|frame| frame.has_news = !frame.bans.is_empty());
        }
        result
    }

    /// The goal that is being pursued already goes on as it is. Detours go on in any case.
    pub fn set_goal(&mut self, conditions: Vec<Formula>) {
        let goal: Vec<_> = conditions.iter().flat_map(Formula::conjuncts).cloned().collect();
        if goal == self.goal && self.ending.is_none() {
            return;
        }
        let own = self.frames.iter().take_while(|frame| frame.purpose != Purpose::Detour).count();
        let (detours, search) = (self.frames.split_off(own), self.search.take());
        self.cut(0);
        if let Some(top) = self.efforts.len().checked_sub(1).filter(|_| !goal.is_empty()) {
            self.frames.push(Frame::new(
                Purpose::Goal,
                self.configuration.layer_for(&goal, top),
                goal.clone(),
            ));
        }
        self.search = search.filter(|_| !detours.is_empty());
        self.frames.extend(detours);
        (self.goal, self.ending) = (goal, None);
    }

    pub fn add_goals(&mut self, conditions: Vec<Formula>) {
        let parts = conditions.iter().flat_map(Formula::conjuncts);
        let new: Vec<_> = parts.filter(|part| !self.goal.contains(part)).cloned().collect();
        if !new.is_empty() {
            self.set_goal([self.goal.clone(), new].concat());
        }
    }

    pub fn drop_goals(&mut self, pattern: &Pattern, arguments: &[&Value]) {
        let stays = |part: &&Formula| {
            !Matcher::new(arguments).matches(pattern, &self.knowledge.condition_value(part))
        };
        let rest: Vec<_> = self.goal.iter().filter(stays).cloned().collect();
        if rest.len() < self.goal.len() {
            self.set_goal(rest);
        }
    }

    pub fn detour(&mut self, top: usize, goal: &Formula) {
        let goals: Vec<_> = goal.conjuncts().into_iter().cloned().collect();
        if !self.frames.iter().any(|frame| frame.purpose == Purpose::Detour && frame.goals == goals) {
            self.push(Frame::new(Purpose::Detour, self.configuration.layer_for(&goals, top), goals));
        }
    }

    /// The layer gives up its goal, if it has one.
    pub fn abort(&mut self, layer: usize) {
        if let Some(index) =
            (self.first_active()..self.frames.len()).find(|&it| self.frames[it].layer <= layer)
        {
            self.close(index, Ending::Aborted, &[]);
        }
    }

    /// The last frame, if this is its current step and an action of the lowest layer.
    fn frame_at(&mut self, step: &Step) -> Option<&mut Frame> {
        self.frames.last_mut().filter(|frame| frame.layer == 0 && frame.remaining().first() == Some(step))
    }

    pub fn done(&mut self, step: &Step) -> Result<()> {
        let action = &self.knowledge.model.layers[0].actions[step.action];
        let changes = self.knowledge.view().changes(action, &step.arguments)?;
        let apply = |knowledge: &mut Knowledge| changes.iter().for_each(|change| knowledge.apply(change));
        match self.frame_at(step) {
            Some(frame) => {
                frame.taken += 1;
                apply(&mut self.knowledge);
            }
            None => self.learn(apply),
        }
        Ok(())
    }

    pub fn failed(&mut self, step: &Step) -> Result<()> {
        let action = &self.knowledge.model.layers[0].actions[step.action];
        let is_unexplained = self.knowledge.view().allows(action, &step.arguments)?;
        let retries = self.configuration.retries;
        if let Some(frame) = self.frame_at(step) {
            frame.discard_plan();
            frame.failures.extend(is_unexplained.then(|| step.clone()));
            if is_unexplained && frame.failures.iter().filter(|it| *it == step).count() as u64 > retries {
                frame.ban(Ban::Step(step.clone()));
            }
            self.is_checked = false;
        }
        Ok(())
    }

    fn next_move(&mut self) -> Result<Move> {
        let Some(last) = self.frames.last() else { return Ok(Move::Rest) };
        let (model, top) = (&self.knowledge.model, self.frames.len() - 1);
        for (index, frame) in self.frames.iter().enumerate().skip(self.first_active()) {
            if self.is_achieved(frame)? {
                return Ok(Move::Finish(index));
            } else if index < top && !self.is_checked && !self.assumptions_hold(frame)? {
                return Ok(Move::Mend(index));
            }
        }
        if last.plan.is_none() {
            return Ok(Move::Search);
        }
        let goal = || Formula::All(last.lowered_goals(model));
        if !self.is_checked && !self.knowledge.view().leads_to(last.layer, last.remaining(), &goal())? {
            return Ok(Move::Mend(top));
        }
        self.is_checked = true;
        Ok(if last.layer == 0 { Move::Act } else { Move::Expand })
    }

    /// In the words of its layer, as its search has it.
    fn is_achieved(&self, frame: &Frame) -> Result<bool> {
        let (view, model) = (self.knowledge.view(), &self.knowledge.model);
        let holds = |goal| view.holds(&model.lowered(goal, &[], frame.layer), &[]);
        frame.goals.iter().try_fold(true, |so_far, goal| Ok(so_far && holds(goal)?))
    }

    /// While a step is under way below, the facts are between those that its layer knows. But what no
    /// action can change must hold throughout.
    fn assumptions_hold(&self, frame: &Frame) -> Result<bool> {
        frame.remaining().iter().try_fold(true, |so_far, Step { action, arguments }| {
            let (view, actions) = (self.knowledge.view(), &self.knowledge.model.layers[frame.layer].actions);
            let assumption = &self.configuration.assumptions[frame.layer][*action as usize];
            Ok(so_far
                && view.fits(&actions[*action].parameters, arguments)
                && view.holds(assumption, arguments)?)
        })
    }

    pub fn action(&mut self) -> Result<Option<Value>> {
        let frame = (self.next_move()? == Move::Act).then(|| self.frames.last()).flatten();
        Ok(frame.and_then(|frame| frame.remaining().first()).map(|step| self.knowledge.step_value(0, step)))
    }

    pub fn status(&mut self) -> Result<Value> {
        Ok(match self.next_move()? {
            Move::Rest => self.ending.map_or(Value::symbol("idle"), Ending::value),
            Move::Act => Value::symbol("ready"),
            _ => Value::symbol("planning"),
        })
    }

    /// The seconds until it needs another step, if it does.
    pub fn pause(&mut self) -> Result<Option<f64>> {
        Ok(match self.next_move()? {
            _ if !self.events.is_empty() || !self.coming.is_empty() => Some(0.0),
            Move::Rest | Move::Act => None,
            Move::Search if self.search.as_ref().is_some_and(Search::is_outside) => Some(POLL),
            _ => Some(0.0),
        })
    }

    /// Does a step's share of planning. `input` is an outside planner's report, if one has come.
    pub fn think(&mut self, mut input: &[u8], call: &mut Call<'_>) -> Result<()> {
        let mut budget = self.configuration.slice;
        while budget > 0 {
            match self.next_move()? {
                Move::Rest | Move::Act => break,
                Move::Finish(index) => self.close(index, Ending::Achieved, &[]),
                Move::Mend(index) => self.mend(index),
                Move::Expand => self.expand()?,
                Move::Search => self.go_on_searching(&mut budget, input, call)?,
            }
            // A report is for the search that was under way when it came.
            input = &[];
            budget = budget.saturating_sub(WORK_OF_A_MOVE);
        }
        self.events = std::mem::take(&mut self.coming);
        Ok(())
    }

    fn mend(&mut self, index: usize) {
        let below = self.frames[index + 1..].iter().rev();
        self.coming.extend(below.map(|frame| Value::term("passed_up", [layer_value(frame.layer)])));
        self.cut(index + 1);
        self.frames[index].discard_plan();
    }

    fn expand(&mut self) -> Result<()> {
        let frame = &self.frames[self.frames.len() - 1];
        let (step, actions) = (&frame.remaining()[0], &self.knowledge.model.layers[frame.layer].actions);
        let changes = self.knowledge.view().changes(&actions[step.action], &step.arguments)?;
        self.push(Frame::new(Purpose::Refinement, frame.layer - 1, changes.iter().map(literal).collect()));
        Ok(())
    }

    pub fn request_for(frame: &Frame, knowledge: &Knowledge) -> Request {
        let (model, world) = (Arc::clone(&knowledge.model), Arc::clone(&knowledge.world));
        Request {
            goals: frame.lowered_goals(&model),
            model,
            world,
            layer: frame.layer,
            bans: frame.bans.clone(),
        }
    }

    fn go_on_searching(&mut self, budget: &mut u64, input: &[u8], call: &mut Call<'_>) -> Result<()> {
        let top = self.frames.len() - 1;
        let frame = &mut self.frames[top];
        if self.search.is_none() && frame.searches > self.configuration.max_replans {
            self.close(top, Ending::OutOfReplans, &[]);
            return Ok(());
        }
        let search = self.search.get_or_insert_with(|| {
            frame.searches += 1;
            Search::new(Agenda::request_for(frame, &self.knowledge), call.host().now(), 0)
        });
        let Some(verdict) = search.go_on(&self.configuration, budget, input, call)? else { return Ok(()) };
        let (effort, is_stale) =
            (search.effort(), !Arc::ptr_eq(&search.request.world, &self.knowledge.world));
        for (total, more) in self.efforts[frame.layer].iter_mut().zip([1, effort.operators, effort.states]) {
            *total = total.saturating_add(more);
        }
        (self.search, self.is_checked) = (None, false);
        match verdict {
            Verdict::Plan(steps) => {
                let name = if frame.shortest.is_none() { "planned" } else { "replanned" };
                self.coming.push(Value::term(name, [layer_value(frame.layer)]));
                frame.adopt(steps);
            }
            Verdict::NoPlan(_) if is_stale || frame.lift_old_bans() => {}
            Verdict::NoPlan(unreachable) => {
                let ending = frame.doubt.unwrap_or(Ending::Impossible);
                if let Some(warning) = self.knowledge.untyped_object(frame.layer) {
                    call.warn(warning);
                }
                self.close(top, ending, &unreachable);
            }
            Verdict::GaveUp(ending) => self.close(top, ending, &[]),
        }
        Ok(())
    }

    /// Ends the work of a frame and those below it. `unreachable` has goals of its own that cannot be met.
    fn close(&mut self, index: usize, ending: Ending, unreachable: &[usize]) {
        self.cut(index + 1);
        let Some(frame) = self.frames.pop() else { return };
        let Some(above) = self.frames.last_mut().filter(|_| frame.purpose == Purpose::Refinement) else {
            let what = if frame.purpose == Purpose::Goal { "goal" } else { "detour" };
            self.coming.push(Value::term("ended", [Value::symbol(what), ending.value()]));
            self.ending = if frame.purpose == Purpose::Goal { Some(ending) } else { self.ending };
            return;
        };
        if ending == Ending::Achieved {
            above.taken += 1;
            return;
        }
        // If an effect is out of reach, other steps that promise it would only fail in their turn.
        let changes = unreachable.iter().filter_map(|&goal| frame.change(goal)).map(Ban::Change);
        let step = above.remaining().first().cloned().map(Ban::Step);
        changes.chain(step).for_each(|ban| above.ban(ban));
        above.doubt = if ending == Ending::Impossible { above.doubt } else { Some(ending) };
        above.discard_plan();
        self.coming.push(Value::term("passed_up", [layer_value(frame.layer)]));
    }
}
