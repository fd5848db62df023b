//! Actions that take time. A program does one at each step for as long as it wants it. In a step, the first
//! that needs the legs gets them and the others wait; so too with the voice.

use std::f64::consts::TAU;

use jazzyk_sdk::pattern::{Form, Pattern};
use jazzyk_sdk::{Call, Error, Random, Result, Stream, Value};

use super::places::{Area, Where};
use super::tasks::Task;
use crate::arguments::{Context, Kind, Number};
use crate::attention::NEAREST_ONLY;
use crate::desk::{Intent, have_lasted};
use crate::map::Map;
use crate::senses::Senses;
use crate::settings::Declaration;
use crate::space::{NOT_NEGATIVE, Point, direction, random_direction};
use crate::table::advice;

const FORMS: [&str; 16] = [
    "go_to(Place)",
    "patrol(Places)",
    "guard(Place)",
    "wander",
    "wander(Place)",
    "approach(Kind)",
    "follow(Kind)",
    "flee(Kind)",
    "attack(Kind)",
    "pick_up(Kind)",
    "eat(Kind)",
    "give(Kind)",
    "drop",
    "stand",
    "wait(Seconds)",
    "say(Text)",
];
const SECONDS_TO_EAT: f64 = 1.0;
const LETTERS_A_SECOND: f64 = 15.0;

pub enum Action {
    GoTo(Where),
    Patrol(Where),
    Guard(Where),
    Wander(Option<Where>),
    Toward(Aim, Kind),
    Flee(Kind),
    Drop,
    Stand,
    Wait(Number),
    Say(Pattern),
}

/// What an agent goes to the nearest of a kind for.
#[derive(Clone, Copy, PartialEq)]
pub enum Aim {
    Approach,
    Follow,
    Attack,
    PickUp,
    Eat,
    Give,
}

impl Action {
    pub fn new(pattern: &Pattern, map: &Map, context: &mut Context<'_>) -> Result<Action> {
        let (name, parts) = match &pattern.form {
            Form::Term(name, parts) => (name.as_str(), &parts[..]),
            Form::Constant(Value::Term(term)) => (term.name.as_str(), &[][..]),
            _ => ("", &[][..]),
        };
        let place = |part| Where::new(part, false, map);
        let mut kind = |part| Kind::new(part).inspect(|kind| kind.attend(NEAREST_ONLY, context));
        Ok(match (name, parts) {
            ("go_to", [part]) => Action::GoTo(place(part)?),
            ("patrol", [part]) => Action::Patrol(Where::new(part, true, map)?),
            ("guard", [part]) => Action::Guard(place(part)?),
            ("wander", [] | [_]) => Action::Wander(parts.first().map(place).transpose()?),
            ("approach", [part]) => Action::Toward(Aim::Approach, kind(part)?),
            ("follow", [part]) => Action::Toward(Aim::Follow, kind(part)?),
            ("attack", [part]) => Action::Toward(Aim::Attack, kind(part)?),
            ("pick_up", [part]) => Action::Toward(Aim::PickUp, kind(part)?),
            ("eat", [part]) => Action::Toward(Aim::Eat, kind(part)?),
            ("give", [part]) => Action::Toward(Aim::Give, kind(part)?),
            ("flee", [part]) => Action::Flee(kind(part)?),
            ("drop", []) => Action::Drop,
            ("stand", []) => Action::Stand,
            ("wait", [part]) => Action::Wait(Number::new(part, &NOT_NEGATIVE)?),
            ("say", [part]) => Action::Say(part.clone()),
            _ => {
                let stem = |form: &'static str| form.split('(').next().unwrap_or(form);
                let fix = match FORMS.into_iter().rfind(|form| stem(form) == name) {
                    Some(form) => format!("write {form}"),
                    None => advice(name, FORMS.into_iter().filter(|it| *it != "wander").map(stem)),
                };
                return Err(Error::new("this is no action of the arena's")
                    .at(pattern.range.clone())
                    .with_fix(fix));
            }
        })
    }
}

/// One step of one action.
pub struct Turn<'a, 'call> {
    pub task: &'a mut Task,
    pub intent: &'a mut Intent,
    pub senses: &'a Senses,
    pub declaration: &'a Declaration,
    pub values: &'a [&'a Value],
    /// The speed, as a multiple of the body's.
    pub pace: f64,
    pub call: &'a mut Call<'call>,
    /// Set where the agent can get no nearer to a place that it is not in.
    pub is_cut_off: bool,
}

impl Turn<'_, '_> {
    pub fn take(&mut self, action: &Action) -> Result<()> {
        let (map, values) = (&self.declaration.ground.map, self.values);
        match action {
            Action::Drop => (self.intent.deeds.drops_item, self.task.is_done) = (true, true),
            _ if self.task.is_done => {}
            Action::Say(text) => self.say(&text.build(values).plain().to_string()),
            _ if self.intent.deeds.walk.is_some() => {}
            Action::Stand => self.stand(),
            Action::Wait(seconds) => {
                self.stand();
                self.task.is_done = self.spend(seconds.get(values)?);
            }
            Action::GoTo(place) => {
                self.task.is_done = place.with(false, map, values, |it| self.go_to(it[0]))?
            }
            Action::Guard(place) => _ = place.with(false, map, values, |it| self.reach(it[0]))?,
            Action::Patrol(route) => route.with(true, map, values, |stops| self.patrol(stops))?,
            Action::Wander(Some(place)) => place.with(false, map, values, |it| self.wander_in(it[0]))?,
            Action::Wander(None) => self.wander(),
            Action::Toward(aim, kind) => self.go_for(*aim, kind.get(values)?)?,
            Action::Flee(kind) => self.flee(kind.get(values)?)?,
        }
        Ok(())
    }

    fn walk(&mut self, goal: Point) {
        let goal = self.declaration.ground.map.space.confine(goal, self.declaration.build.radius);
        (self.intent.deeds.walk, self.task.walked) = (Some((goal, self.pace)), self.senses.ticks + 1);
    }

    /// It keeps the legs, so that nothing later in the step walks off.
    fn stand(&mut self) {
        self.intent.deeds.walk = Some((self.senses.at, 0.0));
    }

    fn is_blocked(&self) -> bool {
        self.senses.feelings.is_blocked && self.task.walked == self.senses.ticks
    }

    fn is_at(&self, goal: Point) -> bool {
        let space = &self.declaration.ground.map.space;
        let goal = space.confine(goal, self.declaration.build.radius);
        space.offset(self.senses.at, goal).length() <= space.size.max_element() * 1e-6
    }

    /// Counts this tick, and says whether they make the seconds.
    fn spend(&mut self, seconds: f64) -> bool {
        self.task.count = self.task.count.saturating_add(1);
        have_lasted(self.task.count, self.declaration.ground.tick, seconds)
    }

    /// One that sets out from within the area has nowhere to go.
    fn go_to(&mut self, area: Area) -> bool {
        if self.task.goal.is_none() && area.centre.distance(self.senses.at) <= area.radius {
            self.stand();
            return true;
        }
        self.reach(area)
    }

    /// Walks to the area, and says whether it is there.
    fn reach(&mut self, area: Area) -> bool {
        let (map, radius) = (&self.declaration.ground.map, self.declaration.build.radius);
        let goal = match self.task.goal.filter(|_| self.task.place == Some(area.centre)) {
            Some(goal) => goal,
            None => {
                self.task.walked = u64::MAX;
                area.spot(map, radius, &mut Random::new(self.call.chance()))
            }
        };
        (self.task.place, self.task.goal) = (Some(area.centre), Some(goal));
        let is_inside = area.holds(self.senses.at, radius, &map.space);
        let is_there = self.is_at(goal) || (self.is_blocked() && is_inside);
        self.is_cut_off = self.is_blocked() && !is_inside;
        if is_there && !self.is_at(goal) {
            self.task.goal = Some(self.senses.at);
        }
        if is_there {
            self.stand();
        } else {
            self.walk(goal);
        }
        is_there
    }

    /// A stop that cannot be reached is passed over.
    fn patrol(&mut self, stops: &[Area]) {
        let stop = |task: &Task| stops[(task.count % stops.len() as u64) as usize];
        if self.reach(stop(self.task)) || self.is_cut_off {
            let was_cut_off = self.is_cut_off;
            (self.task.count, self.task.goal) = ((self.task.count % stops.len() as u64) + 1, None);
            self.reach(stop(self.task));
            self.is_cut_off = was_cut_off;
        }
    }

    fn wander_in(&mut self, area: Area) {
        if self.reach(area) {
            self.task.goal = None;
            self.reach(area);
        }
    }

    fn has_goal(&self) -> bool {
        self.task.goal.is_some_and(|goal| !self.is_at(goal)) && !self.is_blocked()
    }

    fn walk_on(&mut self) {
        match self.task.goal {
            Some(goal) => self.walk(goal),
            None => self.stand(),
        }
    }

    /// The point at this offset, or short of an edge, if no wall is in the way.
    fn clear_way(&self, offset: Point) -> Option<Point> {
        let (map, radius) = (&self.declaration.ground.map, self.declaration.build.radius);
        let goal = map.space.confine(self.senses.at + offset, radius);
        // A body may be touching a wall already.
        (map.walls.let_pass(self.senses.at, goal, radius * 0.99) && map.walls.leave_room(goal, radius))
            .then_some(goal)
    }

    /// How far the body goes in this time, within reason.
    fn range(&self, seconds: f64) -> f64 {
        let Declaration { ground, build, .. } = self.declaration;
        (build.speed * self.pace * seconds.max(ground.tick)).min(ground.map.space.size.max_element() / 3.0)
    }

    fn wander(&mut self) {
        const TRIES: u32 = 20;
        if !self.has_goal() {
            let (mut random, range) = (Random::new(self.call.chance()), self.range(10.0));
            // Ever shorter ways, for a narrow room.
            let mut offset = |tried| {
                random_direction(&mut random) * range * (0.3 + 0.7 * random.fraction())
                    / f64::from(1 << (tried / 4))
            };
            // A way that is cut short at an edge would keep it there.
            let (at, space) = (self.senses.at, &self.declaration.ground.map.space);
            let mut offsets = (0..TRIES).map(&mut offset).filter(|&way| space.wraps || space.holds(at + way));
            self.task.goal = offsets.find_map(|way| self.clear_way(way));
        }
        self.walk_on();
    }

    /// It makes for the point in a ring round it that is farthest from the threat, so it slips along a wall.
    fn flee(&mut self, kind: &str) -> Result<()> {
        const DIRECTIONS: u32 = 16;
        let threat = self.senses.of_kind(kind, NEAREST_ONLY)?.first().map(|seen| seen.offset);
        let is_stale = self.spend(0.5) || self.task.walked != self.senses.ticks || !self.has_goal();
        if let Some(threat) = threat.filter(|_| is_stale) {
            let (at, space) = (self.senses.at, &self.declaration.ground.map.space);
            let away = (-threat).try_normalize().unwrap_or(self.senses.heading) * self.range(3.0);
            let turned = (0..DIRECTIONS)
                .map(|index| direction(TAU * f64::from(index) / f64::from(DIRECTIONS)).rotate(away));
            let goals = turned
                .filter_map(|way| [1.0, 0.5, 0.2].into_iter().find_map(|share| self.clear_way(way * share)));
            let safety = |goal: &Point| {
                let way = space.offset(at, *goal);
                // A way past the threat is worth less than its end alone would say.
                (way.distance(threat) + super::walls::nearest_on(Point::ZERO, way, threat).distance(threat))
                    .to_bits()
            };
            (self.task.goal, self.task.count) = (goals.max_by_key(safety), 0);
        }
        self.walk_on();
        Ok(())
    }

    /// With none in sight it goes to where it last saw one, and there gives up.
    fn go_for(&mut self, aim: Aim, kind: &str) -> Result<()> {
        let (senses, radius) = (self.senses, self.declaration.build.radius);
        match (aim, senses.carrying()) {
            (Aim::Eat, Some(item)) if item == kind => {
                self.stand();
                self.task.is_done = self.spend(SECONDS_TO_EAT);
                self.intent.deeds.drops_item |= self.task.is_done;
                return Ok(());
            }
            (Aim::PickUp, Some(_)) | (Aim::Give, None) => {
                self.task.is_done = true;
                return Ok(());
            }
            (Aim::PickUp, None) => self.intent.take.push(kind.to_owned()),
            (Aim::Give, Some(_)) => self.intent.deliver.push(kind.to_owned()),
            (Aim::Attack, _) => self.intent.deeds.strike = Some(kind.to_owned()),
            _ => {}
        }
        let seen = senses.of_kind(kind, NEAREST_ONLY)?.first();
        let touch = radius + 1e-9 * self.declaration.ground.map.space.size.max_element();
        if aim == Aim::Eat && seen.is_some_and(|seen| seen.distance <= touch) {
            self.stand();
            self.task.is_done = self.spend(SECONDS_TO_EAT);
            self.intent.deeds.bite = self.task.is_done.then(|| kind.to_owned());
            return Ok(());
        }
        let had_tried = self.task.walked == senses.ticks && self.task.goal.is_some() && !self.has_goal();
        let is_over = match seen {
            Some(seen) => {
                let is_near = seen.distance <= radius * if aim == Aim::Follow { 4.0 } else { 2.0 };
                let goal = senses.at + seen.offset;
                let is_same = self
                    .task
                    .goal
                    .replace(goal)
                    .is_some_and(|last| last.distance(goal) <= radius * 0.01 + 1e-12);
                (matches!(aim, Aim::Follow | Aim::Approach) && is_near)
                    || (had_tried && is_same && aim != Aim::Attack)
            }
            None => !self.has_goal(),
        };
        match aim {
            _ if !is_over => self.walk_on(),
            Aim::Follow | Aim::Attack => self.stand(),
            _ => {
                // Food on a table may be within reach, though its middle is not.
                self.intent.deeds.bite = (aim == Aim::Eat).then(|| kind.to_owned());
                self.task.is_done = true;
            }
        }
        Ok(())
    }

    fn say(&mut self, text: &str) {
        if self.intent.deeds.say.is_some() {
            return;
        }
        if self.task.count == 0 && self.declaration.build.echoes {
            let (host, time) =
                (self.call.host(), crate::world::seconds(self.senses.ticks, self.declaration.ground.tick));
            host.print(Stream::Output, &format!("{time:.1} s, {}: {text}", host.name()));
        }
        self.intent.deeds.say = Some(text.to_owned()).filter(|text| !text.is_empty());
        self.task.is_done = self.spend((text.chars().count() as f64 / LETTERS_A_SECOND).max(1.0));
    }
}
