//! Places, the distances between them, and an index of what lies near one.

use std::collections::HashMap;

use jazzyk_sdk::Value;

/// No coordinate or length is larger, so that no sum of squares overflows.
pub const FARTHEST: f64 = 1e15;

#[derive(Clone, Debug)]
pub struct Place {
    pub point: [f64; 3],
    /// As it was given. Whole numbers go back as whole numbers, which ASP can hold.
    pub value: Value,
}

impl Place {
    pub fn of(value: &Value) -> Option<Place> {
        let Value::List(items) = value else { return None };
        let mut point = [0.0; 3];
        for (coordinate, item) in point.iter_mut().zip(items.iter()) {
            *coordinate = item.as_number().filter(|number| number.abs() <= FARTHEST)?;
        }
        (2..=3).contains(&items.len()).then(|| Place { point, value: value.clone() })
    }

    /// With each unit of height counted `height_weight` times.
    pub fn distance(&self, other: &Place, height_weight: f64) -> f64 {
        let [x, y, z] = [0, 1, 2].map(|axis| self.point[axis] - other.point[axis]);
        (x * x + y * y + (z * height_weight) * (z * height_weight)).sqrt()
    }
}

/// Numbers, filed by the square of the plane that their place lies in.
pub struct Squares {
    side: f64,
    filed: HashMap<[i64; 2], Vec<usize>>,
}

impl Squares {
    pub fn new(side: f64) -> Squares {
        Squares { side, filed: HashMap::new() }
    }

    fn square(&self, place: &Place, shift: f64) -> [i64; 2] {
        [0, 1].map(|axis| ((place.point[axis] + shift) / self.side).floor() as i64)
    }

    pub fn file(&mut self, place: &Place, number: usize) {
        self.filed.entry(self.square(place, 0.0)).or_default().push(number);
    }

    /// All within `reach` of the place, and some more, in no particular order.
    pub fn around(&self, place: &Place, reach: f64) -> impl Iterator<Item = usize> + use<'_> {
        let ([west, south], [east, north]) = (self.square(place, -reach), self.square(place, reach));
        let count = (east as f64 - west as f64 + 1.0) * (north as f64 - south as f64 + 1.0);
        let is_wide = count > self.filed.len() as f64;
        let all = is_wide.then(|| self.filed.values());
        let near = (!is_wide).then(|| {
            (west..=east).flat_map(move |x| (south..=north).filter_map(move |y| self.filed.get(&[x, y])))
        });
        all.into_iter().flatten().chain(near.into_iter().flatten()).flatten().copied()
    }
}
