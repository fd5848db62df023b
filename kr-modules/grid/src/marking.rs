//! Makes updates.

use jazzyk_sdk::{Error, Host, Result};

use crate::Grid;
use crate::arguments::Arguments;
use crate::formula::{MAX_VIEW, Request, Shape};
use crate::geometry::{Rectangle, line};
use crate::map::{Kinds, UNKNOWN};
use crate::view::sweep;

pub fn mark(grid: &mut Grid, request: &Request<Shape>, arguments: Arguments<'_>, host: &Host) -> Result<()> {
    let patterns = &request.form.patterns[..];
    let name = &arguments.kind(&patterns[patterns.len() - 1])?;
    let over = &match request.options.first() {
        Some(option) => grid.map.kinds(&arguments.kinds(&option.patterns)?),
        None => Kinds::ALL,
    };
    let corners = || Ok::<_, Error>((arguments.point(patterns)?, arguments.point(&patterns[2..])?));
    match request.form.meaning {
        Shape::Cell => grid.map.mark_cells(&[arguments.point(patterns)?], name, over),
        Shape::Cells => grid.map.mark_cells(&arguments.cells(&patterns[0])?, name, over),
        Shape::Line => {
            let (from, to) = corners()?;
            grid.map.mark(Rectangle::between(from, to), |area| line(from, to, area), name, over)
        }
        Shape::Box => {
            let (from, to) = corners()?;
            grid.map.mark(Rectangle::between(from, to), Rectangle::cells, name, over)
        }
        Shape::Disc => {
            let (centre, radius) =
                (arguments.point(patterns)?, arguments.length(&patterns[2], f64::INFINITY)?);
            let disc = |area: Rectangle| area.cells().filter(move |cell| cell.is_within(radius, centre));
            grid.map.mark(Rectangle::round_disc(centre, radius), disc, name, over)
        }
        Shape::View => {
            let (centre, radius) = (arguments.point(patterns)?, arguments.length(&patterns[2], MAX_VIEW)?);
            let (map, solid) = (&grid.map, grid.solid());
            let disc = Rectangle::round_disc(centre, radius);
            let may_grow = over.has(UNKNOWN) && !solid.has(UNKNOWN) && map.kind(name) != Some(UNKNOWN);
            let area =
                if may_grow { Some(disc) } else { map.bounds().and_then(|bounds| bounds.overlap(disc)) };
            let Some(area) = area else { return Ok(()) };
            let mut seen = Vec::new();
            sweep(map, &solid, centre, area, |cell| {
                let kind = map.get(cell);
                if over.has(kind) && !solid.has(kind) && cell.is_within(radius, centre) {
                    seen.push(cell);
                }
            });
            if host.interrupted() {
                return Err(Error::interrupted());
            }
            grid.map.mark_cells(&seen, name, over)
        }
        Shape::All => grid.map.mark(Rectangle::WORLD, Rectangle::cells, name, &over.with(UNKNOWN, false)),
    }
}
