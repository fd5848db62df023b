//! The map as shapes.

use std::collections::BTreeMap;

use jazzyk_sdk::{Drawing, Form};

use crate::geometry::{Rectangle, point};
use crate::map::{Map, UNKNOWN};

/// A box for each stretch of a row that is of one kind. A cell is the unit square round its coordinates.
pub fn draw(map: &Map, drawing: &mut Drawing) {
    let Some(Rectangle { least, most }) = map.bounds() else { return };
    let corner = |x, y| [x as f64 - 0.5, y as f64 - 0.5];
    drawing.add(Form::Bounds, [corner(least.x, least.y), corner(most.x + 1, most.y + 1)]).y_down();
    let mut corners: BTreeMap<&str, Vec<[f64; 2]>> = BTreeMap::new();
    for y in least.y..=most.y {
        let mut start = least.x;
        for x in least.x..=most.x {
            let kind = map.get(point(x, y));
            if x == most.x || map.get(point(x + 1, y)) != kind {
                if kind != UNKNOWN {
                    corners
                        .entry(map.name(kind))
                        .or_default()
                        .extend([corner(start, y), corner(x + 1, y + 1)]);
                }
                start = x + 1;
            }
        }
    }
    for (kind, corners) in corners {
        drawing.add(Form::Boxes, corners).kind(kind);
    }
}
