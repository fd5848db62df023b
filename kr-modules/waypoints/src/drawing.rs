//! The graph as shapes, seen from above.

use jazzyk_sdk::{Drawing, Form};

use crate::graph::Graph;
use crate::space::Place;

pub fn draw(graph: &Graph, drawing: &mut Drawing) {
    let flat = |place: &Place| [place.point[0], place.point[1]];
    for waypoint in &graph.waypoints {
        drawing.add(Form::Dot, [flat(&waypoint.centre)]).radius(waypoint.radius).kind("free");
    }
    for waypoint in &graph.waypoints {
        for link in &waypoint.links {
            let way = [Some(&waypoint.centre), link.via.as_ref(), Some(&graph.waypoints[link.to].centre)];
            drawing.add(Form::Line, way.into_iter().flatten().map(flat)).kind(link.status.name());
        }
    }
    for object in graph.objects.values() {
        drawing
            .add(Form::Dot, object.places.values().map(flat))
            .kind("object")
            .name(&object.name.to_string());
    }
}
