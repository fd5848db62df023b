//! The map as bytes, and as a drawing.

use std::collections::BTreeMap;

use jazzyk_sdk::Result;
use jazzyk_sdk::bytes::{Reader, Writer, damaged};

use crate::arguments::is_kind;
use crate::geometry::{Point, Rectangle, point};
use crate::map::{KINDS, Kind, Kinds, Map, UNKNOWN, check_size};

const VERSION: u64 = 1;

/// The sorted names of the kinds and, unless there are none, the bounds and then runs of equal cells.
pub fn snapshot(map: &Map) -> Vec<u8> {
    let (mut writer, present) = (Writer::default(), map.present());
    writer.unsigned(VERSION).count(present.len());
    let mut numbers = [UNKNOWN; KINDS];
    for (&kind, number) in present.iter().zip(1..=Kind::MAX) {
        numbers[usize::from(kind)] = number;
        writer.text(map.name(kind));
    }
    if let Some(bounds) = map.bounds() {
        for corner in [bounds.least, bounds.most] {
            writer.signed(corner.x.into()).signed(corner.y.into());
        }
        let mut kinds = bounds.cells().map(|cell| map.get(cell)).peekable();
        while let Some(kind) = kinds.next() {
            let length = 1 + std::iter::from_fn(|| kinds.next_if_eq(&kind)).count();
            writer.byte(numbers[usize::from(kind)]).unsigned(length as u64);
        }
    }
    writer.finish()
}

pub fn restore(bytes: &[u8], max_cells: u64) -> Result<Map> {
    let mut reader = Reader::new(bytes);
    reader.version(VERSION)?;
    let known = (0..reader.count()?).map(|_| reader.text()).collect::<Result<Vec<_>>>()?;
    let are_names = known.iter().all(|name| is_kind(name) && *name != "unknown");
    if known.len() >= KINDS || !are_names || !known.is_sorted_by(|a, b| a < b) {
        return Err(damaged());
    }
    if known.is_empty() {
        return reader.finish().map(|()| Map::new(max_cells));
    }
    let mut coordinate = || i32::try_from(reader.signed()?).map_err(|_| damaged());
    let area =
        Rectangle { least: point(coordinate()?, coordinate()?), most: point(coordinate()?, coordinate()?) };
    if Rectangle::WORLD.overlap(area) != Some(area) {
        return Err(damaged());
    }
    check_size("the saved map", area, max_cells)?;
    let mut cells = Vec::new();
    while let missing @ 1.. = area.area() - cells.len() as u64 {
        let (kind, length) = (reader.byte()?, reader.unsigned()?);
        if usize::from(kind) > known.len() || length > missing {
            return Err(damaged());
        }
        cells.resize(cells.len() + length as usize, kind);
    }
    reader.finish()?;
    Ok(Map::filled(area, ["unknown"].into_iter().chain(known).map(String::from).collect(), cells, max_cells))
}

/// `map`, with each cell that differs between `start` and `now` as it is now.
pub fn rebase(map: &Map, start: &Map, now: &Map) -> Result<Map> {
    let cells = [start, now].into_iter().filter_map(Map::bounds).flat_map(Rectangle::cells);
    let mut changes: BTreeMap<&str, Vec<Point>> = BTreeMap::new();
    for cell in cells.filter(|&cell| start.name(start.get(cell)) != now.name(now.get(cell))) {
        changes.entry(now.name(now.get(cell))).or_default().push(cell);
    }
    // Forgetting comes first, so that no limit is passed on the way to a map that is within them.
    let mut map = map.clone();
    for cells in changes.values() {
        map.mark_cells(cells, "unknown", &Kinds::ALL)?;
    }
    for (name, cells) in &changes {
        map.mark_cells(cells, name, &Kinds::ALL)?;
    }
    Ok(map)
}

/// The bounds, a key, and a row of text for each Y, the least first.
pub fn inspect(map: &Map) -> String {
    let Some(bounds @ Rectangle { least, most }) = map.bounds() else { return String::new() };
    let mut text = format!("x from {} to {}, y from {} (top) to {}\n", least.x, most.x, least.y, most.y);
    let mut signs = ['?'; KINDS];
    for kind in map.present().into_iter().chain([UNKNOWN]) {
        let name = map.name(kind);
        let sign = match name {
            "unknown" => '?',
            "free" => '.',
            "wall" => '#',
            _ => {
                let initial = name.chars().take(1).flat_map(|first| [first, first.to_ascii_uppercase()]);
                // From U+0100 on there are enough letters of one width for every kind.
                let mut choices = initial.chain('0'..='9').chain('A'..='Z').chain('\u{100}'..);
                choices.find(|sign| !signs.contains(sign)).unwrap_or('*')
            }
        };
        signs[usize::from(kind)] = sign;
        text += &format!("{sign} {name}: {}\n", map.count(kind));
    }
    for cell in bounds.cells() {
        text.push(signs[usize::from(map.get(cell))]);
        text.extend((cell.x == most.x).then_some('\n'));
    }
    text
}
