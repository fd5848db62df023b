//! Answers queries.

use jazzyk_sdk::pattern::{Form, Matcher, Pattern};
use jazzyk_sdk::{Answers, Error, Result, Value};

use crate::Grid;
use crate::arguments::{Arguments, Sought};
use crate::formula::{Choice, MAX_CLEARANCE, Question, Request, first_open};
use crate::geometry::{Point, Rectangle, point};
use crate::map::{KINDS, Kind, Kinds, UNKNOWN};
use crate::search::{self, BARRED, Clearance, Rules, Target};

pub struct Query<'a, 'call> {
    pub grid: &'a Grid,
    pub request: &'a Request<Question>,
    pub arguments: Arguments<'a>,
    pub answers: &'a mut Answers<'call>,
}

impl Query<'_, '_> {
    pub fn answer(&mut self) -> Result<()> {
        let (map, patterns, arguments) = (&self.grid.map, &self.request.form.patterns[..], self.arguments);
        match self.request.form.meaning {
            Question::Cell => {
                let kinds = match first_open(&patterns[2]) {
                    Some(_) => Kinds::ALL,
                    None => map.kinds(&[arguments.kind(&patterns[2])?]),
                };
                self.list(&kinds, |_| true)?;
            }
            Question::Frontier => {
                let rules = self.rules()?;
                let crossable = Kinds::ALL.iter().filter(|&kind| rules.may_cross(kind));
                let kinds = crossable.fold(Kinds::NONE, |kinds, kind| kinds.with(kind, true));
                self.list(&kinds, |cell| map.is_frontier(cell))?;
            }
            Question::Count => {
                let kinds = map.kinds(&arguments.kinds(&patterns[..1])?);
                let count: u64 = kinds.iter().map(|kind| map.count(kind)).sum();
                self.offer(&[], &[Value::Int(count as i64)])?;
            }
            Question::Bounds => {
                if let Some(bounds) = map.bounds() {
                    self.offer(&[bounds.least, bounds.most], &[])?;
                }
            }
            Question::Sight => {
                let (from, to) = (arguments.point(patterns)?, arguments.point(&patterns[2..])?);
                if map.has_sight(from, to, &self.grid.solid()) {
                    self.answers.give(&[]);
                }
            }
            Question::Distance | Question::Step | Question::Path => {
                self.find_way(&Target::Cell(arguments.point(&patterns[2..])?))?;
            }
            Question::Nearest => self.find_way(&match arguments.target(&patterns[2])? {
                Sought::Kinds(names) => Target::Kinds(Box::new(map.kinds(&names))),
                Sought::Frontier => Target::Frontier,
                Sought::Hidden { watcher, range } => Target::Hidden { watcher, range },
            })?,
        }
        Ok(())
    }

    fn find_way(&mut self, target: &Target) -> Result<()> {
        let (start, rules) = (self.arguments.point(&self.request.form.patterns)?, self.rules()?);
        let found =
            search::find(&self.grid.map, &rules, start, target, || self.answers.host().interrupted())?;
        let Some(way) = found else { return Ok(()) };
        let length =
            if rules.has_diagonals { Value::Float(way.length) } else { Value::Int(way.length as i64) };
        match (self.request.form.meaning, &way.cells[..]) {
            (Question::Distance, _) => self.offer(&[], &[length]),
            (Question::Step, [_, next, ..]) => self.offer(&[*next], &[]),
            (Question::Path, cells) => {
                self.offer(&[], &[Value::list(cells.iter().map(|cell| Value::list(cell.values())))])
            }
            (Question::Nearest, [.., end]) => self.offer(&[*end], &[length]),
            _ => Ok(()),
        }
    }

    fn rules(&self) -> Result<Rules> {
        let (map, arguments, options) = (&self.grid.map, self.arguments, &self.request.options);
        let mut rules = Rules {
            has_diagonals: self.grid.habits.has_diagonals,
            factors: [BARRED; KINDS],
            solid: self.grid.solid(),
            clearances: Vec::new(),
            longest: f64::INFINITY,
        };
        let mut admit = |names: &[String], factor| {
            for kind in names.iter().filter_map(|name| map.kind(name)) {
                let known = &mut rules.factors[usize::from(kind)];
                *known = if *known == BARRED { factor } else { factor.max(*known) };
            }
        };
        if options.iter().all(|option| option.meaning != Choice::Through) {
            admit(&self.grid.habits.through, 1);
        }
        for option in options {
            let patterns = &option.patterns[..];
            match option.meaning {
                Choice::Through => admit(&arguments.kinds(patterns)?, 1),
                Choice::Cost => admit(&arguments.kinds(&patterns[..1])?, arguments.factor(&patterns[1])?),
                Choice::Clearance => rules.clearances.push(Clearance {
                    radius: arguments.length(&patterns[0], MAX_CLEARANCE)?,
                    factor: patterns.get(1).map_or(Ok(BARRED), |factor| arguments.factor(factor))?,
                }),
                Choice::Within => rules.longest = arguments.length(&patterns[0], f64::INFINITY)?,
                Choice::Over => unreachable!("only updates take it"),
            }
        }
        Ok(rules)
    }

    /// Answers with the form's last arguments: the coordinates of `cells`, then `others`.
    fn offer(&mut self, cells: &[Point], others: &[Value]) -> Result<()> {
        let patterns = &self.request.form.patterns;
        let results = &patterns[patterns.len() - 2 * cells.len() - others.len()..];
        let coordinates: Vec<Value> = cells.iter().flat_map(|cell| cell.values()).collect();
        let mut matcher = Matcher::new(self.arguments.values);
        let mut matches = true;
        for (index, (pattern, value)) in results.iter().zip(coordinates.iter().chain(others)).enumerate() {
            let given = if index < coordinates.len() { self.given_coordinate(pattern)? } else { None };
            matches &= match given {
                Some(given) => Value::Int(given.into()) == *value,
                None => matcher.also_matches(pattern, value),
            };
        }
        if matches {
            matcher.give(self.answers);
        }
        Ok(())
    }

    fn given_coordinate(&self, pattern: &Pattern) -> Result<Option<i32>> {
        first_open(pattern).is_none().then(|| self.arguments.coordinate(pattern)).transpose()
    }

    /// Answers `cell` or `frontier` with each cell of one of these kinds that passes `test`.
    fn list(&mut self, kinds: &Kinds, test: impl Fn(Point) -> bool) -> Result<()> {
        let (map, patterns) = (&self.grid.map, &self.request.form.patterns);
        let (x, y) = (self.given_coordinate(&patterns[0])?, self.given_coordinate(&patterns[1])?);
        let (area, kinds) = if let (Some(x), Some(y)) = (x, y) {
            (Rectangle::of(point(x, y)), *kinds)
        } else {
            let Some(Rectangle { least, most }) = map.bounds() else { return Ok(()) };
            if map.present().iter().all(|&kind| !kinds.has(kind)) {
                return Ok(());
            }
            let corner = |of: Point| point(x.unwrap_or(of.x), y.unwrap_or(of.y));
            (Rectangle { least: corner(least), most: corner(most) }, kinds.with(UNKNOWN, false))
        };
        let open: Vec<_> =
            patterns.iter().enumerate().filter(|(_, part)| first_open(part).is_some()).collect();
        // Only where a part of the cell is left out of the answer can two cells give the same.
        let may_repeat = open.iter().any(|(_, part)| !matches!(part.form, Form::Output(_)));
        let mut given = std::collections::HashSet::<[i32; 3]>::new();
        for cell in area.cells().filter(|&cell| kinds.has(map.get(cell)) && test(cell)) {
            if self.answers.host().interrupted() {
                return Err(Error::interrupted());
            }
            let kind: Kind = map.get(cell);
            let [x, y] = cell.values();
            let values = [x, y, Value::symbol(map.name(kind))];
            let mut matcher = Matcher::new(self.arguments.values);
            if !open.iter().all(|(index, part)| matcher.also_matches(part, &values[*index])) {
                continue;
            }
            let mut key = [0; 3];
            for (index, _) in open.iter().filter(|(_, part)| matches!(part.form, Form::Output(_))) {
                key[*index] = [cell.x, cell.y, kind.into()][*index];
            }
            if !may_repeat || given.insert(key) {
                let answer = matcher.answer();
                if !self.answers.give(&answer) || answer.is_empty() {
                    break;
                }
            }
        }
        Ok(())
    }
}
