//! The graph as bytes and as text. Radii and assumed links follow from the rest, and are not saved.

use std::fmt::Write;

use jazzyk_sdk::Result;
use jazzyk_sdk::bytes::{Reader, Writer, damaged};

use crate::graph::{Ending, Graph, Shape, Status};
use crate::space::Place;

const VERSION: u64 = 1;

pub fn snapshot(graph: &Graph) -> Vec<u8> {
    let mut writer = Writer::default();
    writer.unsigned(VERSION).count(graph.waypoints.len());
    for waypoint in &graph.waypoints {
        writer.value(&waypoint.centre.value).count(waypoint.rays.len());
        for ray in &waypoint.rays {
            writer.value(&ray.end.value).byte(ray.ending as u8).byte(ray.is_tried.into());
        }
    }
    for waypoint in &graph.waypoints {
        let decided = || waypoint.links.iter().filter(|link| link.status != Status::Assumed);
        writer.count(decided().count());
        for link in decided() {
            writer.count(link.to);
            match &link.via {
                Some(via) => writer.byte(2).value(&via.value),
                None => writer.byte((link.status == Status::Known).into()),
            };
        }
    }
    writer.count(graph.objects.len());
    for object in graph.objects.values() {
        writer.value(&object.name).count(object.places.len());
        object.places.values().fold(&mut writer, |writer, place| writer.value(&place.value));
    }
    writer.finish()
}

fn place(reader: &mut Reader<'_>) -> Result<Place> {
    reader.value(1).ok().as_ref().and_then(Place::of).ok_or_else(damaged)
}

pub fn restore(bytes: &[u8], shape: Shape, nesting: usize) -> Result<Graph> {
    let (mut reader, mut graph) = (Reader::new(bytes), Graph::new(shape));
    reader.version(VERSION)?;
    let count = reader.count()?;
    for index in 0..count {
        graph.push(place(&mut reader)?);
        for _ in 0..reader.count()? {
            let end = place(&mut reader)?;
            let ending = *Ending::ALL.get(usize::from(reader.byte()?)).ok_or_else(damaged)?;
            graph.add_ray(index, end.clone(), ending);
            match reader.byte()? {
                0 => {}
                1 => drop(graph.dismiss(index, &end)),
                _ => return Err(damaged()),
            }
        }
    }
    for from in 0..count {
        for _ in 0..reader.count()? {
            let to = usize::try_from(reader.unsigned()?).ok().filter(|&to| to < count).ok_or_else(damaged)?;
            match reader.byte()? {
                0 => graph.set_link(from, to, Status::Blocked, None),
                1 => graph.set_link(from, to, Status::Known, None),
                2 => graph.set_link(from, to, Status::Known, Some(place(&mut reader)?)),
                _ => return Err(damaged()),
            }
        }
    }
    for _ in 0..reader.count()? {
        let name = reader.value(nesting)?;
        for _ in 0..reader.count()? {
            graph.note(&name, place(&mut reader)?);
        }
    }
    reader.finish().map(|()| graph)
}

pub fn inspect(graph: &Graph) -> String {
    let mut text = String::new();
    let mut line = |line: std::fmt::Arguments<'_>| writeln!(text, "{line}").expect("a string takes any text");
    for (number, waypoint) in (1..).zip(&graph.waypoints) {
        line(format_args!("waypoint {number} at {}, radius {:.1}", waypoint.centre.value, waypoint.radius));
        for ray in &waypoint.rays {
            let tried = if ray.is_tried { ", dismissed" } else { "" };
            line(format_args!("ray {number} to {}: {}{tried}", ray.end.value, ray.ending.name()));
        }
        for link in &waypoint.links {
            let via = link.via.as_ref().map(|via| format!(" via {}", via.value)).unwrap_or_default();
            line(format_args!("link {number} to {}{via}: {}", link.to + 1, link.status.name()));
        }
    }
    for object in graph.objects.values() {
        object
            .places
            .values()
            .for_each(|place| line(format_args!("object {} at {}", object.name, place.value)));
    }
    text
}
