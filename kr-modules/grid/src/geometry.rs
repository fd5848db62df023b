//! Cells, rectangles, lines and discs, apart from any map.

use std::ops::{Add, Sub};

use jazzyk_sdk::Value;

/// Small enough that no sum of coordinates overflows.
pub const MAX_COORDINATE: i32 = 10_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Point {
    pub x: i32,
    pub y: i32,
}

pub const fn point(x: i32, y: i32) -> Point {
    Point { x, y }
}

pub const SIDES: [Point; 4] = [point(1, 0), point(0, 1), point(-1, 0), point(0, -1)];
pub const CORNERS: [Point; 4] = [point(1, 1), point(-1, 1), point(-1, -1), point(1, -1)];

impl Add for Point {
    type Output = Point;

    fn add(self, other: Point) -> Point {
        point(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Point {
    type Output = Point;

    fn sub(self, other: Point) -> Point {
        point(self.x - other.x, self.y - other.y)
    }
}

impl Point {
    pub fn is_diagonal(self) -> bool {
        self.x != 0 && self.y != 0
    }

    /// The move that leads towards `other`.
    pub fn direction_to(self, other: Point) -> Point {
        point((other.x - self.x).signum(), (other.y - self.y).signum())
    }

    /// The two cells beside the diagonal move `direction` from here.
    pub fn flanks(self, direction: Point) -> [Point; 2] {
        [point(self.x + direction.x, self.y), point(self.x, self.y + direction.y)]
    }

    pub fn is_within(self, radius: f64, of: Point) -> bool {
        let Point { x, y } = self - of;
        (i64::from(x).pow(2) + i64::from(y).pow(2)) as f64 <= radius * radius
    }

    pub fn values(self) -> [Value; 2] {
        [Value::Int(self.x.into()), Value::Int(self.y.into())]
    }
}

/// Both corners belong to it, so it is never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rectangle {
    pub least: Point,
    pub most: Point,
}

impl Rectangle {
    pub const WORLD: Rectangle = Rectangle::of(point(0, 0)).widened(MAX_COORDINATE, MAX_COORDINATE);

    pub const fn of(cell: Point) -> Rectangle {
        Rectangle { least: cell, most: cell }
    }

    pub fn between(a: Point, b: Point) -> Rectangle {
        Rectangle::of(a).union(Rectangle::of(b))
    }

    pub fn round(cells: &[Point]) -> Option<Rectangle> {
        cells.iter().copied().map(Rectangle::of).reduce(Rectangle::union)
    }

    pub fn round_disc(centre: Point, radius: f64) -> Rectangle {
        let reach = radius.min(f64::from(4 * MAX_COORDINATE)) as i32;
        Rectangle::of(centre).widened(reach, reach)
    }

    pub const fn widened(self, x: i32, y: i32) -> Rectangle {
        Rectangle {
            least: point(self.least.x - x, self.least.y - y),
            most: point(self.most.x + x, self.most.y + y),
        }
    }

    pub fn union(self, other: Rectangle) -> Rectangle {
        Rectangle {
            least: point(self.least.x.min(other.least.x), self.least.y.min(other.least.y)),
            most: point(self.most.x.max(other.most.x), self.most.y.max(other.most.y)),
        }
    }

    pub fn overlap(self, other: Rectangle) -> Option<Rectangle> {
        let least = point(self.least.x.max(other.least.x), self.least.y.max(other.least.y));
        let most = point(self.most.x.min(other.most.x), self.most.y.min(other.most.y));
        (least.x <= most.x && least.y <= most.y).then_some(Rectangle { least, most })
    }

    #[inline]
    pub fn contains(self, cell: Point) -> bool {
        (self.least.x..=self.most.x).contains(&cell.x) && (self.least.y..=self.most.y).contains(&cell.y)
    }

    pub fn covers(self, other: Rectangle) -> bool {
        self.contains(other.least) && self.contains(other.most)
    }

    #[inline]
    pub fn width(self) -> usize {
        (self.most.x - self.least.x + 1) as usize
    }

    pub fn height(self) -> usize {
        (self.most.y - self.least.y + 1) as usize
    }

    pub fn area(self) -> u64 {
        self.width() as u64 * self.height() as u64
    }

    /// The place of `cell` in [`Rectangle::cells`].
    #[inline]
    pub fn index(self, cell: Point) -> usize {
        (cell.y - self.least.y) as usize * self.width() + (cell.x - self.least.x) as usize
    }

    pub fn cell(self, index: usize) -> Point {
        self.least + point((index % self.width()) as i32, (index / self.width()) as i32)
    }

    pub fn cells(self) -> impl Iterator<Item = Point> {
        let row = move |y| (self.least.x..self.most.x + 1).map(move |x| point(x, y));
        (self.least.y..self.most.y + 1).flat_map(row)
    }
}

/// The cells of `area` whose inside the segment between two centres meets, in order. It is the same both
/// ways, and moves diagonally only where the segment runs exactly through a corner.
pub fn line(from: Point, to: Point, area: Rectangle) -> impl Iterator<Item = Point> {
    let direction = from.direction_to(to);
    let (width, height) = (i64::from((to.x - from.x).abs()), i64::from((to.y - from.y).abs()));
    let area = area.overlap(Rectangle::between(from, to));
    let (x, y) = area.map_or((0, 0), |Rectangle { least, most }| {
        // The columns and rows before the area are skipped, not walked.
        let columns = i64::from((from.x.clamp(least.x, most.x) - from.x).abs());
        let rows = i64::from((from.y.clamp(least.y, most.y) - from.y).abs());
        let across = |steps: i64, length: i64, breadth: i64| {
            if steps == 0 { 0 } else { (breadth * (2 * steps - 1) + length) / (2 * length) }
        };
        (columns.max(across(rows, height, width)), rows.max(across(columns, width, height)))
    });
    // Positive where the segment leaves the cell across a column's border before a row's.
    let mut lead = width - height + 2 * (width * y - height * x);
    let first = from + point(direction.x * x as i32, direction.y * y as i32);
    std::iter::successors(Some(first), move |&cell| {
        let (sideways, lengthways) = (lead >= 0, lead <= 0);
        lead += 2 * (width * i64::from(lengthways) - height * i64::from(sideways));
        let step = point(direction.x * i32::from(sideways), direction.y * i32::from(lengthways));
        (cell != to).then_some(cell + step)
    })
    .take_while(move |&cell| area.is_some_and(|area| area.contains(cell)))
}
