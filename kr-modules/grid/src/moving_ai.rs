//! Reads the `.map` files of the Moving AI benchmarks.

use std::ops::Range;

use jazzyk_sdk::{Error, Result};

use crate::geometry::{MAX_COORDINATE, Rectangle, point};
use crate::map::{Kind, Map, check_size};

const NAMES: [&str; 3] = ["unknown", "free", "wall"];
const FREE: Kind = 1;
const WALL: Kind = 2;
const HEADER: &str = "a map starts with the four lines `type octile`, `height H`, `width W` and `map`";

/// Trimmed, with its bytes in the file.
type Line<'a> = (&'a str, Range<usize>);

/// Errors point into `text`.
pub fn read(text: &str, max_cells: u64) -> Result<Map> {
    let mut lines = lines(text);
    let end = text.trim_end().len()..text.trim_end().len();
    let (area, header_end) = header(&mut lines, end.clone())?;
    check_size("the map", area, max_cells).map_err(|error| error.at(header_end))?;
    let (width, height) = (area.width(), area.height());
    let mut cells = Vec::new();
    for rows in 0..height {
        let Some((row, range)) = lines.next() else {
            return Err(Error::new(format!(
                "the height is {height}, but the file ends after {rows} of the rows"
            ))
            .at(end)
            .with_fix("add the missing rows, or correct `height`"));
        };
        for (offset, character) in row.char_indices() {
            cells.push(match character {
                '.' | 'G' | 'S' => FREE,
                '@' | 'O' | 'T' | 'W' => WALL,
                _ => {
                    return Err(Error::new(format!("{character:?} is no cell of a map"))
                        .at(range.start + offset..range.start + offset + character.len_utf8())
                        .with_fix(
                            "write `.`, `G` or `S` for a free cell, and `@`, `O`, `T` or `W` for a wall",
                        ));
                }
            });
        }
        if row.len() != width {
            return Err(Error::new(format!("the width is {width}, but this row has {}", row.len()))
                .at(range.start + width.min(row.len())..range.end)
                .with_fix("make all rows as long as `width` says"));
        }
    }
    if let Some((_, range)) = lines.next() {
        return Err(Error::new(format!("the height is {height}, but this is one more row"))
            .at(range)
            .with_fix("remove it, or correct `height`"));
    }
    Ok(Map::filled(area, NAMES.map(String::from).into(), cells, max_cells))
}

/// Those that are not blank.
fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let mut next = 0;
    text.split_inclusive(['\n', '\r']).filter_map(move |whole| {
        let (line, start) = (whole.trim(), next + whole.len() - whole.trim_start().len());
        next += whole.len();
        (!line.is_empty()).then_some((line, start..start + line.len()))
    })
}

/// The map's rectangle, and the line that gave its size last.
fn header<'a>(lines: impl Iterator<Item = Line<'a>>, end: Range<usize>) -> Result<(Rectangle, Range<usize>)> {
    let (mut width, mut height, mut sized_at) = (None, None, 0..0);
    for (line, range) in lines {
        let fault = |cause: String| Err(Error::new(cause).at(range.clone()).with_fix(HEADER));
        let (key, value) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        match (key.to_ascii_lowercase().as_str(), value.trim_start()) {
            ("type", kind) if kind.eq_ignore_ascii_case("octile") => {}
            ("type", _) => return fault("only maps of the type `octile` can be read".into()),
            (key @ ("width" | "height"), number) => {
                let Some(size) = number.parse().ok().filter(|size| (1..=MAX_COORDINATE).contains(size))
                else {
                    return fault(format!("the {key} must be a whole number from 1 to {MAX_COORDINATE}"));
                };
                if (if key == "width" { &mut width } else { &mut height }).replace(size).is_some() {
                    return fault(format!("the {key} is given twice"));
                }
                sized_at = range;
            }
            ("map", "") => {
                return match (width, height) {
                    (Some(width), Some(height)) => {
                        Ok((Rectangle::between(point(0, 0), point(width - 1, height - 1)), sized_at))
                    }
                    (None, _) => fault("the header lacks `width`".into()),
                    (_, None) => fault("the header lacks `height`".into()),
                };
            }
            ("version", _) => {
                return Err(Error::new("this is a list of scenarios, not a map")
                    .at(range)
                    .with_fix("name the `.map` file, not the `.scen`"));
            }
            _ => return fault("this is no line of a map's header".into()),
        }
    }
    Err(Error::new("the file ends before the line `map`").at(end).with_fix(HEADER))
}
