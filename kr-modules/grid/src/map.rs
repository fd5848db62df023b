//! The cells and their kinds.

use std::sync::Arc;

use jazzyk_sdk::{Error, Result};

use crate::geometry::{MAX_COORDINATE, Point, Rectangle, SIDES, line, point};

/// An index into one map's names.
pub type Kind = u8;
pub const UNKNOWN: Kind = 0;
pub const KINDS: usize = 256;

#[derive(Clone, Copy)]
pub struct Kinds([bool; KINDS]);

impl Kinds {
    pub const NONE: Kinds = Kinds([false; KINDS]);
    pub const ALL: Kinds = Kinds([true; KINDS]);

    #[inline]
    pub fn has(&self, kind: Kind) -> bool {
        self.0[usize::from(kind)]
    }

    pub fn with(mut self, kind: Kind, is_in: bool) -> Kinds {
        self.0[usize::from(kind)] = is_in;
        self
    }

    pub fn iter(&self) -> impl Iterator<Item = Kind> {
        (0..=Kind::MAX).filter(|&kind| self.has(kind))
    }
}

#[derive(Clone)]
pub struct Map {
    /// Row by row. Agents that start from one file share it until they change it.
    cells: Arc<Vec<Kind>>,
    /// What `cells` covers: the bounds, and room to grow.
    stored: Rectangle,
    bounds: Option<Rectangle>,
    names: Vec<String>,
    /// By kind; 0 for `UNKNOWN`. A kind with no cells gives its place to the next new one.
    counts: Vec<u64>,
    max_cells: u64,
}

impl Map {
    pub fn new(max_cells: u64) -> Map {
        Map {
            cells: Arc::new(vec![UNKNOWN]),
            stored: Rectangle::of(point(0, 0)),
            bounds: None,
            names: vec!["unknown".into()],
            counts: vec![0],
            max_cells,
        }
    }

    /// `cells` fill `area` row by row, and index `names`, of which the first is `unknown`.
    pub fn filled(area: Rectangle, names: Vec<String>, cells: Vec<Kind>, max_cells: u64) -> Map {
        let mut counts = vec![0; names.len()];
        cells.iter().for_each(|&kind| counts[usize::from(kind)] += u64::from(kind != UNKNOWN));
        let mut map =
            Map { cells: Arc::new(cells), stored: area, bounds: Some(area), names, counts, max_cells };
        map.tighten_bounds();
        map
    }

    #[inline]
    pub fn get(&self, cell: Point) -> Kind {
        if self.stored.contains(cell) { self.cells[self.stored.index(cell)] } else { UNKNOWN }
    }

    /// The smallest rectangle round the known cells.
    pub fn bounds(&self) -> Option<Rectangle> {
        self.bounds
    }

    pub fn max_cells(&self) -> u64 {
        self.max_cells
    }

    pub fn name(&self, kind: Kind) -> &str {
        &self.names[usize::from(kind)]
    }

    pub fn kind(&self, name: &str) -> Option<Kind> {
        self.names.iter().position(|known| known == name).map(|index| index as Kind)
    }

    pub fn kinds(&self, names: &[impl AsRef<str>]) -> Kinds {
        let kinds = names.iter().filter_map(|name| self.kind(name.as_ref()));
        kinds.fold(Kinds::NONE, |set, kind| set.with(kind, true))
    }

    /// The known kinds that have cells, by name.
    pub fn present(&self) -> Vec<Kind> {
        let kinds = (0..=Kind::MAX).zip(&self.counts).filter(|(_, count)| **count > 0);
        let mut kinds: Vec<Kind> = kinds.map(|(kind, _)| kind).collect();
        kinds.sort_by_key(|&kind| self.name(kind));
        kinds
    }

    /// Inside the bounds.
    pub fn count(&self, kind: Kind) -> u64 {
        match kind {
            UNKNOWN => self.bounds.map_or(0, Rectangle::area) - self.counts.iter().sum::<u64>(),
            _ => self.counts[usize::from(kind)],
        }
    }

    pub fn is_frontier(&self, cell: Point) -> bool {
        self.get(cell) != UNKNOWN && SIDES.iter().any(|&side| self.get(cell + side) == UNKNOWN)
    }

    pub fn has_sight(&self, from: Point, to: Point, solid: &Kinds) -> bool {
        let is_solid = |cell| solid.has(self.get(cell));
        let area = if solid.has(UNKNOWN) { Some(Rectangle::between(from, to)) } else { self.bounds };
        let mut before: Option<Point> = None;
        area.into_iter().flat_map(|area| line(from, to, area)).all(|cell| {
            let is_squeezed = before.replace(cell).is_some_and(|before| {
                (cell - before).is_diagonal() && before.flanks(cell - before).into_iter().all(is_solid)
            });
            !is_squeezed && (cell == from || cell == to || !is_solid(cell))
        })
    }

    /// Gives the kind `name` to those cells of a shape whose kind is in `over`. `area` is the rectangle
    /// round the shape. `shape` is told the part of it that can change, and may yield cells outside that.
    pub fn mark<I: IntoIterator<Item = Point>>(
        &mut self,
        area: Rectangle,
        shape: impl FnOnce(Rectangle) -> I,
        name: &str,
        over: &Kinds,
    ) -> Result<()> {
        let kind = self.enrol(name)?;
        if kind != UNKNOWN && over.has(UNKNOWN) {
            self.grow(area)?;
        }
        let Some(bounds) = self.bounds else { return Ok(()) };
        let Some(area) = bounds.overlap(area) else { return Ok(()) };
        let cells = Arc::make_mut(&mut self.cells).as_mut_slice();
        let mut lost_edge = false;
        for cell in shape(area).into_iter().filter(|&cell| area.contains(cell)) {
            let old = &mut cells[self.stored.index(cell)];
            if *old != kind && over.has(*old) {
                self.counts[usize::from(*old)] -= u64::from(*old != UNKNOWN);
                self.counts[usize::from(kind)] += u64::from(kind != UNKNOWN);
                lost_edge |= kind == UNKNOWN && !bounds.widened(-1, -1).contains(cell);
                *old = kind;
            }
        }
        if lost_edge {
            self.tighten_bounds();
        }
        Ok(())
    }

    pub fn mark_cells(&mut self, cells: &[Point], name: &str, over: &Kinds) -> Result<()> {
        Rectangle::round(cells).map_or(Ok(()), |area| self.mark(area, |_| cells.iter().copied(), name, over))
    }

    fn enrol(&mut self, name: &str) -> Result<Kind> {
        if let Some(kind) = self.kind(name) {
            return Ok(kind);
        }
        match (1..self.names.len()).find(|&kind| self.counts[kind] == 0) {
            Some(unused) => {
                self.names[unused] = name.into();
                Ok(unused as Kind)
            }
            None if self.names.len() < KINDS => {
                self.names.push(name.into());
                self.counts.push(0);
                Ok((self.names.len() - 1) as Kind)
            }
            None => Err(Error::new(format!("the map holds {} kinds, which is the limit", KINDS - 1))
                .with_fix("keep facts about single cells in another module, such as `asp`")),
        }
    }

    fn grow(&mut self, area: Rectangle) -> Result<()> {
        let bounds = self.bounds.map_or(area, |bounds| bounds.union(area));
        if !Rectangle::WORLD.covers(bounds) {
            return Err(Error::new(format!("the shape reaches past the last coordinate, ±{MAX_COORDINATE}")));
        }
        check_size("the map", bounds, self.max_cells)?;
        if !self.stored.covers(bounds) {
            // Room in proportion keeps the cost of growing cell by cell linear.
            let stored = bounds.widened((bounds.width() as i32 + 2) / 4, (bounds.height() as i32 + 2) / 4);
            let mut cells = vec![UNKNOWN; stored.area() as usize];
            if let Some(old) = self.bounds {
                for start in (old.least.y..=old.most.y).map(|y| point(old.least.x, y)) {
                    cells[stored.index(start)..][..old.width()]
                        .copy_from_slice(&self.cells[self.stored.index(start)..][..old.width()]);
                }
            }
            (self.cells, self.stored) = (Arc::new(cells), stored);
        }
        self.bounds = Some(bounds);
        Ok(())
    }

    fn tighten_bounds(&mut self) {
        let Some(Rectangle { mut least, mut most }) = self.bounds else { return };
        if self.counts.iter().all(|&count| count == 0) {
            self.bounds = None;
            return;
        }
        let is_blank = |least, most| Rectangle { least, most }.cells().all(|cell| self.get(cell) == UNKNOWN);
        while is_blank(least, point(most.x, least.y)) {
            least.y += 1;
        }
        while is_blank(point(least.x, most.y), most) {
            most.y -= 1;
        }
        while is_blank(least, point(least.x, most.y)) {
            least.x += 1;
        }
        while is_blank(point(most.x, least.y), most) {
            most.x -= 1;
        }
        self.bounds = Some(Rectangle { least, most });
    }
}

pub fn check_size(what: &str, area: Rectangle, max_cells: u64) -> Result<()> {
    if area.area() <= max_cells {
        return Ok(());
    }
    let Rectangle { least, most } = area;
    Err(Error::new(format!(
        "{what} would span {} by {} cells, from {},{} to {},{}, and the limit is {max_cells} cells",
        area.width(),
        area.height(),
        least.x,
        least.y,
        most.x,
        most.y
    ))
    .with_fix("use larger cells, or raise the setting `max_cells`"))
}
