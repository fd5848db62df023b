//! Makes updates.

use jazzyk_sdk::{Error, Host, Result};

use crate::Grid;
use crate::arguments::Arguments;
use crate::formula::{MAX_VIEW, Request, Shape};
use crate::geometry::{Rectangle, line};
use crate::map::{Kinds, UNKNOWN};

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
            grid.map.mark(Rectangle::between(from, to), |_| line(from, to), name, over)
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
            let seen = Rectangle::round_disc(centre, radius).cells().filter(|&cell| {
                let kind = map.get(cell);
                (over.has(kind) && !solid.has(kind) && cell.is_within(radius, centre))
                    && (!host.interrupted() && map.has_sight(centre, cell, &solid))
            });
            let seen: Vec<_> = seen.collect();
            if host.interrupted() {
                return Err(Error::interrupted());
            }
            grid.map.mark_cells(&seen, name, over)
        }
        Shape::All => grid.map.mark(Rectangle::WORLD, Rectangle::cells, name, &over.with(UNKNOWN, false)),
    }
}
