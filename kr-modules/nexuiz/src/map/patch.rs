//! Curved patches: grids of quadratic Bézier spans, cut into triangles as coarsely as the server cuts them.

use glam::Vec3;

/// Control points, row by row. Both sides are odd and at least 3.
pub struct Patch {
    pub points: Vec<Vec3>,
    pub width: usize,
}

impl Patch {
    pub fn triangles(&self) -> impl Iterator<Item = [Vec3; 3]> {
        let (width, height) = (self.width, self.points.len() / self.width);
        let across =
            self.cuts((0..height).flat_map(|y| (0..width - 2).step_by(2).map(move |x| y * width + x)), 1);
        let down = self.cuts((0..height - 2).step_by(2).flat_map(|y| y * width..(y + 1) * width), width);
        let (columns, rows) = (width / 2 * across, height / 2 * down);
        (0..rows).flat_map(move |y| (0..columns).map(move |x| (x, y))).flat_map(move |(x, y)| {
            let corner = |x, y| self.point(span(x, across, width), span(y, down, height));
            let [a, b, c, d] = [corner(x, y), corner(x + 1, y), corner(x, y + 1), corner(x + 1, y + 1)];
            [[a, c, b], [b, c, d]]
        })
    }

    /// Into how many pieces each span in one direction is cut. It grows with the log of the largest bulge.
    /// The figures are those by which the server cuts, so that sonar meets the same facets as a player.
    fn cuts(&self, starts: impl Iterator<Item = usize>, stride: usize) -> usize {
        let bulge = |start: usize| {
            let [from, control, to] = [0, 1, 2].map(|step| self.points[start + step * stride]);
            (from - control).cross(to - control).length()
        };
        match (starts.map(bulge).fold(0.0, f32::max) / 8.0).sqrt() / 15.0 {
            ..0.0001 => 1,
            coarseness => 2 * ((coarseness as u32).max(1).ilog2() as usize + 1),
        }
    }

    fn point(&self, (column, u): (usize, f32), (row, v): (usize, f32)) -> Vec3 {
        let curve = |[a, b, c]: [Vec3; 3], t| a.lerp(b, t).lerp(b.lerp(c, t), t);
        let along = |y| curve([0, 1, 2].map(|x| self.points[(row + y) * self.width + column + x]), u);
        curve([0, 1, 2].map(along), v)
    }
}

/// The first control point of the span that holds cut number `cut`, and how far along the span that is.
fn span(cut: usize, cuts: usize, side: usize) -> (usize, f32) {
    let index = (cut / cuts).min(side / 2 - 1);
    (index * 2, (cut - index * cuts) as f32 / cuts as f32)
}
