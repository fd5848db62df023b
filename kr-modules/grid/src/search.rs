//! Shortest ways: A*, which jumps along straight runs where every move costs its length.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::f64::consts::SQRT_2;

use jazzyk_sdk::{Error, Result};

use crate::geometry::{CORNERS, Point, Rectangle, SIDES};
use crate::jumps::Jumps;
use crate::map::{KINDS, Kind, Kinds, Map, UNKNOWN, check_size};
use crate::margin::Margin;
use crate::view::Watch;

/// Whole costs make equal ways tie exactly. The ratio of these is √2 to twelve digits.
const STRAIGHT: u64 = 470_832;
const DIAGONAL: u64 = 665_857;

/// How many times its length a move into a cell counts.
pub type Factor = u16;
pub const BARRED: Factor = Factor::MAX;

#[derive(Clone, Copy, Debug)]
pub struct Clearance {
    pub radius: f64,
    pub factor: Factor,
}

pub struct Rules {
    pub has_diagonals: bool,
    pub factors: [Factor; KINDS],
    pub solid: Kinds,
    pub clearances: Vec<Clearance>,
    pub longest: f64,
}

impl Rules {
    #[inline]
    pub fn may_cross(&self, kind: Kind) -> bool {
        self.factors[usize::from(kind)] != BARRED
    }

    fn is_uniform(&self) -> bool {
        self.clearances.is_empty() && self.factors.iter().all(|&factor| factor == 1 || factor == BARRED)
    }

    fn may_end_on(&self, kind: Kind) -> bool {
        self.may_cross(kind) || (kind != UNKNOWN && !self.solid.has(kind))
    }
}

pub enum Target {
    Cell(Point),
    Kinds(Box<Kinds>),
    Frontier,
    Hidden { watcher: Point, range: f64 },
}

#[derive(Debug)]
pub struct Way {
    /// From the start to the target.
    pub cells: Vec<Point>,
    pub length: f64,
}

pub fn find(
    map: &Map,
    rules: &Rules,
    start: Point,
    target: &Target,
    interrupted: impl Fn() -> bool,
) -> Result<Option<Way>> {
    let names = |kind| matches!(target, Target::Kinds(kinds) if kinds.has(kind));
    let is_possible = (rules.may_end_on(map.get(start)) || names(map.get(start)))
        && match target {
            Target::Cell(goal) => rules.may_end_on(map.get(*goal)),
            Target::Kinds(kinds) => kinds.iter().any(|kind| kind == UNKNOWN || map.count(kind) > 0),
            Target::Frontier | Target::Hidden { .. } => true,
        };
    if !is_possible {
        return Ok(None);
    }
    let window = window(map, rules, start, target)?;
    let goal = if let Target::Cell(goal) = target { Some(*goal) } else { None };
    let search = Search {
        map,
        rules,
        start,
        target,
        goal,
        window,
        nodes: Nodes::new(window.area() as usize),
        open: BinaryHeap::new(),
        margins: rules.clearances.iter().map(|it| Margin::new(map, &rules.solid, it.radius)).collect(),
        watch: None,
    };
    // A length that an earlier query gave must not fail its own `within` by a rounding.
    Ok(search.run(interrupted)?.filter(|way| way.length <= rules.longest * (1.0 + 1e-12)))
}

/// A rectangle that holds a best way, if there is one. All cells beyond its margin are alike, so a way that
/// left it could be pressed onto its edge and be no longer.
fn window(map: &Map, rules: &Rules, start: Point, target: &Target) -> Result<Rectangle> {
    let mut window = map.bounds().map_or(Rectangle::of(start), |bounds| bounds.union(Rectangle::of(start)));
    if rules.may_cross(UNKNOWN) {
        window = match *target {
            Target::Cell(goal) => window.union(Rectangle::of(goal)),
            Target::Hidden { watcher, range } if start.is_within(range, watcher) => {
                window.union(Rectangle::round_disc(watcher, range))
            }
            _ => window,
        };
    }
    if rules.may_cross(UNKNOWN) || matches!(target, Target::Kinds(kinds) if kinds.has(UNKNOWN)) {
        let margin = 1 + rules.clearances.iter().map(|clearance| clearance.radius as i32).max().unwrap_or(0);
        window = window.widened(margin, margin);
    }
    let limits = [Rectangle::WORLD, Rectangle::round_disc(start, rules.longest + 1.0)];
    let window = limits.into_iter().fold(window, |window, limit| window.overlap(limit).unwrap_or(window));
    check_size("the search", window, map.max_cells())
        .map_err(|error| error.with_fix("add the option `within(D)`, or raise the setting `max_cells`"))?;
    Ok(window)
}

#[derive(Clone, Copy)]
struct Node {
    cost: u64,
    /// An index into the window.
    parent: u32,
    /// 0 until it has been worked out.
    factor: Factor,
}

/// A node for each cell of the window, made a page at a time: a short search costs little on a large map.
struct Nodes {
    /// One more than where each page is in `made`, or 0.
    pages: Vec<u32>,
    made: Vec<[Node; Nodes::PAGE]>,
}

impl Nodes {
    const PAGE: usize = 16;

    fn new(cells: usize) -> Nodes {
        Nodes { pages: vec![0; cells.div_ceil(Nodes::PAGE)], made: Vec::new() }
    }

    #[inline]
    fn at(&mut self, index: usize) -> &mut Node {
        let page = &mut self.pages[index / Nodes::PAGE];
        if *page == 0 {
            self.made.push([Node { cost: u64::MAX, parent: 0, factor: 0 }; Nodes::PAGE]);
            *page = self.made.len() as u32;
        }
        &mut self.made[*page as usize - 1][index % Nodes::PAGE]
    }
}

struct Search<'a> {
    map: &'a Map,
    rules: &'a Rules,
    start: Point,
    target: &'a Target,
    goal: Option<Point>,
    window: Rectangle,
    nodes: Nodes,
    /// The least estimate of the whole way first; of equal ones, the farthest along.
    open: BinaryHeap<(Reverse<u64>, u64, Reverse<u32>)>,
    /// One for each clearance.
    margins: Vec<Margin<'a>>,
    watch: Option<Watch<'a>>,
}

impl Search<'_> {
    fn run(mut self, interrupted: impl Fn() -> bool) -> Result<Option<Way>> {
        let most = ((self.rules.longest + 1.0) * STRAIGHT as f64) as u64;
        let (map, rules, start) = (self.map, self.rules, self.start);
        let mut jumps = self.goal.filter(|_| rules.has_diagonals && rules.is_uniform()).map(|goal| {
            // The ends count as open: a way that cut the corner of one would not be the shortest.
            let is_open = move |cell| rules.may_cross(map.get(cell)) | (cell == goal) | (cell == start);
            Jumps::new(self.window, goal, is_open)
        });
        self.reach(start, start, 0);
        while let Some((Reverse(estimate), cost, Reverse(index))) = self.open.pop()
            && estimate <= most
        {
            if interrupted() {
                return Err(Error::interrupted());
            }
            let node = *self.nodes.at(index as usize);
            if node.cost < cost {
                continue;
            }
            let cell = self.window.cell(index as usize);
            if self.is_target(cell) {
                return Ok(Some(self.way_to(cell)));
            }
            match &mut jumps {
                Some(jumps) => jumps.from(cell, self.window.cell(node.parent as usize), |landing| {
                    self.reach(landing, cell, cost + self.cost_in_the_open(cell, landing));
                }),
                None => self.step_from(cell, cost),
            }
        }
        Ok(None)
    }

    fn reach(&mut self, cell: Point, parent: Point, cost: u64) {
        let index = self.window.index(cell);
        let node = self.nodes.at(index);
        if cost < node.cost {
            (node.cost, node.parent) = (cost, self.window.index(parent) as u32);
            let rest = self.goal.map_or(0, |goal| self.cost_in_the_open(cell, goal));
            self.open.push((Reverse(cost + rest), cost, Reverse(index as u32)));
        }
    }

    fn cost_in_the_open(&self, from: Point, to: Point) -> u64 {
        let (x, y) = (u64::from(from.x.abs_diff(to.x)), u64::from(from.y.abs_diff(to.y)));
        let diagonals = if self.rules.has_diagonals { x.min(y) } else { 0 };
        diagonals * DIAGONAL + (x + y - 2 * diagonals) * STRAIGHT
    }

    fn is_target(&mut self, cell: Point) -> bool {
        let kind = self.map.get(cell);
        match self.target {
            Target::Cell(goal) => cell == *goal,
            Target::Kinds(kinds) => kinds.has(kind),
            Target::Frontier => self.rules.may_cross(kind) && self.map.is_frontier(cell),
            &Target::Hidden { watcher, range } => {
                let watch = || Watch::new(self.map, &self.rules.solid, watcher, range, self.window);
                self.rules.may_cross(kind)
                    && !(cell.is_within(range, watcher) && self.watch.get_or_insert_with(watch).sees(cell))
            }
        }
    }

    fn step_from(&mut self, cell: Point, cost: u64) {
        let corners = if self.rules.has_diagonals { &CORNERS[..] } else { &[] };
        let crossable = SIDES.map(|side| {
            self.factor(cell + side) != BARRED && self.rules.may_cross(self.map.get(cell + side))
        });
        let clear_corners =
            corners.iter().enumerate().filter(|(i, _)| crossable[*i] && crossable[(i + 1) % 4]);
        for &direction in SIDES.iter().chain(clear_corners.map(|(_, corner)| corner)) {
            let factor = self.factor(cell + direction);
            if factor != BARRED {
                let length = if direction.is_diagonal() { DIAGONAL } else { STRAIGHT };
                self.reach(cell + direction, cell, cost + length * u64::from(factor));
            }
        }
    }

    fn factor(&mut self, cell: Point) -> Factor {
        if !self.window.contains(cell) {
            return BARRED;
        }
        let of_kind = self.rules.factors[usize::from(self.map.get(cell))];
        let own = if of_kind == BARRED && self.is_target(cell) { 1 } else { of_kind };
        if own == BARRED || self.rules.clearances.is_empty() {
            return own;
        }
        let index = self.window.index(cell);
        if self.nodes.at(index).factor == 0 {
            let mut highest = own;
            for (&Clearance { radius, factor }, margin) in self.rules.clearances.iter().zip(&mut self.margins)
            {
                let is_near = |other: Point| cell.is_within(radius, other);
                let is_excused = factor == BARRED && (is_near(self.start) || self.goal.is_some_and(is_near));
                if !is_excused && margin.has(cell) {
                    highest = highest.max(factor);
                }
            }
            self.nodes.at(index).factor = highest;
        }
        self.nodes.at(index).factor
    }

    fn way_to(&mut self, end: Point) -> Way {
        let (mut cells, mut cell) = (vec![end], end);
        let (mut straight, mut diagonal) = (0, 0);
        while cell != self.start {
            let parent = self.window.cell(self.nodes.at(self.window.index(cell)).parent as usize);
            while cell != parent {
                let back = cell.direction_to(parent);
                *(if back.is_diagonal() { &mut diagonal } else { &mut straight }) +=
                    u64::from(self.factor(cell));
                cell = cell + back;
                cells.push(cell);
            }
        }
        cells.reverse();
        Way { cells, length: straight as f64 + diagonal as f64 * SQRT_2 }
    }
}
