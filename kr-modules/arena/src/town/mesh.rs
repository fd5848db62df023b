//! The navigation mesh: all the ground on which the centre of a body of one radius can be.

use std::f64::consts::{PI, TAU};

use polyanya::geo::{
    BooleanOps, LineString, MapCoords, Orient, Polygon, coord, orient::Direction, unary_union,
};
use polyanya::{Coords, Triangulation};

use super::walls::nearest_on;
use crate::space::{Point, direction};
use crate::world::World;

/// The library has single precision and fixed tolerances, so each map is scaled to this many units.
const SIDE: f64 = 500.0;
/// In those units: how far off the mesh a point may be rounded, and the least room between a route and a wall.
const SLACK: f64 = 0.002;
const CLEARANCE: f64 = 0.02;

pub struct Mesh {
    scale: f64,
    /// No way leads from one to another.
    regions: Vec<Region>,
}

struct Region {
    mesh: polyanya::Mesh,
    /// Closed, in the world's units.
    rings: Vec<Vec<Point>>,
}

/// The corners of a polygon that holds all points within `reach` of the line from `a` to `b`.
pub fn outline(a: Point, b: Point, reach: f64, corners: usize) -> Vec<Point> {
    let along = (b - a).try_normalize().unwrap_or(Point::X);
    let ahead = along * reach / direction(PI / corners as f64).x;
    let corner = |index: usize| {
        let turn = direction(TAU * (index as f64 + 0.5) / corners as f64);
        turn.rotate(ahead) + if turn.x > 0.0 { b } else { a }
    };
    (0..corners).map(corner).collect()
}

impl Mesh {
    pub fn new(world: &World, radius: f64) -> Mesh {
        let (size, scale) = (world.space.size, SIDE / world.space.size.max_element());
        let reach = radius + CLEARANCE / scale;
        let polygon = |corners: &[Point]| {
            let ring: LineString = corners.iter().map(|corner| (*corner * scale).to_array()).collect();
            Polygon::new(ring, Vec::new()).orient(Direction::Default)
        };
        let mut obstacles = Vec::new();
        for wall in &world.walls.all {
            obstacles
                .extend(wall.sides().map(|(a, b)| polygon(&outline(a, b, reach + wall.half_thickness, 8))));
            if wall.is_block {
                // A block's sides may cross, and a union needs rings that do not.
                let block = polygon(&wall.corners);
                obstacles.extend(block.intersection(&block).orient(Direction::Default));
            }
        }
        let solids = world.things().iter().filter(|thing| thing.is_solid);
        obstacles.extend(solids.map(|thing| polygon(&outline(thing.at, thing.at, reach + thing.radius, 16))));
        let (least, most) = (Point::splat(reach).min(size / 2.0), (size - reach).max(size / 2.0));
        let ground = polygon(&[least, Point::new(most.x, least.y), most, Point::new(least.x, most.y)]);
        // The triangulation is spared all overlaps.
        let free = ground.difference(&unary_union(&obstacles));
        Mesh { scale, regions: free.iter().filter_map(|region| Region::new(region, scale)).collect() }
    }

    /// The corners of the shortest way, its end last. It ends as near to `to` as the mesh allows.
    pub fn route(&self, from: Point, to: Point) -> Option<Vec<Point>> {
        let on_mesh = |region: &Region, point| region.locate(point, self.scale);
        let near_mesh = |region: &Region, point| {
            on_mesh(region, point).or_else(|| on_mesh(region, region.nearest(point)))
        };
        let gap = |region: &&Region| region.nearest(from).distance(from).to_bits();
        let inside = self.regions.iter().find(|region| on_mesh(region, from).is_some());
        let region = inside.or_else(|| self.regions.iter().min_by_key(gap))?;
        let (start, end) = (near_mesh(region, from)?, near_mesh(region, to)?);
        let corners = std::iter::once(start.position()).chain(region.mesh.path(start, end)?.path);
        Some(corners.map(|corner| Point::from(corner.to_array().map(f64::from)) / self.scale).collect())
    }
}

impl Region {
    fn new(polygon: &Polygon, scale: f64) -> Option<Region> {
        let single = polygon.map_coords(|it| coord! { x: it.x as f32, y: it.y as f32 });
        let mut mesh = Triangulation::from_geo_polygon(single).as_navmesh();
        if mesh.layers[0].polygons.is_empty() {
            return None;
        }
        mesh.set_search_delta(SLACK as f32).set_search_steps(3);
        mesh.layers[0].bake_polygon_finder();
        let rings = std::iter::once(polygon.exterior()).chain(polygon.interiors());
        let rings = rings.map(|ring| ring.coords().map(|it| Point::new(it.x, it.y) / scale).collect());
        Some(Region { mesh, rings: rings.collect() })
    }

    fn locate(&self, point: Point, scale: f64) -> Option<Coords> {
        self.mesh.get_closest_point(Coords::on_mesh((point * scale).as_vec2().to_array().into()))
    }

    /// On its border.
    fn nearest(&self, point: Point) -> Point {
        let sides = self.rings.iter().flat_map(|ring| ring.windows(2));
        let candidates = sides.map(|side| nearest_on(side[0], side[1], point));
        candidates.min_by_key(|it| it.distance_squared(point).to_bits()).unwrap_or(point)
    }
}
