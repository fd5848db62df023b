//! Draws shapes as PNG or SVG.

use std::path::Path;

use jazzyk_sdk::Result;
use tiny_skia::{Color, FillRule, Paint, PathBuilder, Pixmap, Stroke, Transform};

use crate::shapes::{Colour, Shape};
use crate::sheets::unwritable;
use crate::space::Point;

/// The pixels of the longer side.
const SIDE: f64 = 1000.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Png,
    Svg,
}

impl Format {
    pub fn of(path: &Path) -> Option<Format> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "png" => Some(Format::Png),
            "svg" => Some(Format::Svg),
            _ => None,
        }
    }
}

/// From the world's units to pixels, whose y goes downward.
struct Canvas {
    scale: f64,
    size: Point,
}

impl Canvas {
    fn pixel(&self, point: Point) -> [f32; 2] {
        [point.x * self.scale, self.size.y - point.y * self.scale].map(|it| it as f32)
    }
}

pub fn save(shapes: &[Shape], size: Point, path: &Path, format: Format) -> Result<()> {
    let scale = SIDE / size.max_element();
    let canvas = Canvas { scale, size: (size * scale).round().max(Point::ONE) };
    let bytes = match format {
        Format::Png => {
            png(shapes, &canvas).ok_or_else(|| unwritable(path, "the picture cannot be encoded"))?
        }
        Format::Svg => svg(shapes, &canvas).into_bytes(),
    };
    std::fs::write(path, bytes).map_err(|error| unwritable(path, error))
}

fn png(shapes: &[Shape], canvas: &Canvas) -> Option<Vec<u8>> {
    let mut pixmap = Pixmap::new(canvas.size.x as u32, canvas.size.y as u32)?;
    pixmap.fill(Color::WHITE);
    let through = |points: &[Point]| {
        let mut path = PathBuilder::new();
        for [x, y] in points.iter().map(|&point| canvas.pixel(point)) {
            if path.is_empty() { path.move_to(x, y) } else { path.line_to(x, y) }
        }
        path.finish()
    };
    for shape in shapes {
        let (path, &[red, green, blue, opacity]) = match shape {
            Shape::Disc { centre, radius, colour } => {
                let [x, y] = canvas.pixel(*centre);
                (PathBuilder::from_circle(x, y, (radius * canvas.scale).min(2.0 * SIDE) as f32), colour)
            }
            Shape::Polygon { corners: points, colour } | Shape::Line { points, colour } => {
                (through(points), colour)
            }
            // A PNG would need a font.
            Shape::Label { .. } => continue,
        };
        let (Some(path), mut paint) = (path, Paint::default()) else { continue };
        paint.set_color_rgba8(red, green, blue, opacity);
        match shape {
            Shape::Line { .. } => {
                pixmap.stroke_path(&path, &paint, &Stroke::default(), Transform::identity(), None)
            }
            _ => pixmap.fill_path(&path, &paint, FillRule::Winding, Transform::identity(), None),
        }
    }
    pixmap.encode_png().ok()
}

fn svg(shapes: &[Shape], canvas: &Canvas) -> String {
    let paint = |what: &str, [red, green, blue, opacity]: &Colour| {
        format!(
            r##"{what}="#{red:02x}{green:02x}{blue:02x}" {what}-opacity="{:.2}""##,
            f32::from(*opacity) / 255.0
        )
    };
    let list = |points: &[Point]| {
        let pixels = points.iter().map(|&point| canvas.pixel(point));
        pixels.map(|[x, y]| format!("{x:.1},{y:.1}")).collect::<Vec<_>>().join(" ")
    };
    let elements = shapes.iter().map(|shape| match shape {
        Shape::Disc { centre, radius, colour } => {
            let ([x, y], radius) = (canvas.pixel(*centre), radius * canvas.scale);
            format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius:.1}" {}/>"#, paint("fill", colour))
        }
        Shape::Polygon { corners, colour } => {
            format!(r#"<polygon points="{}" {}/>"#, list(corners), paint("fill", colour))
        }
        Shape::Line { points, colour } => {
            format!(r#"<polyline points="{}" fill="none" {}/>"#, list(points), paint("stroke", colour))
        }
        Shape::Label { at, text } => {
            let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
            let ([x, y], text) = (canvas.pixel(*at), text.replace(char::is_control, " "));
            format!(r#"<text x="{x:.1}" y="{y:.1}" dy="5">{text}</text>"#)
        }
    });
    let Point { x: width, y: height } = canvas.size;
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {width} {height}\" font-family=\"sans-serif\" \
         font-size=\"16\" text-anchor=\"middle\">\n\
         <rect width=\"{width}\" height=\"{height}\" fill=\"white\" stroke=\"gray\"/>\n{}\n</svg>\n",
        elements.collect::<Vec<_>>().join("\n")
    )
}
