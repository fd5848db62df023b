//! A module's map, as the lines of JSON that `jazzyk.h` describes at `draw`.

use std::fmt::Write;

/// What a shape's points mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// Two opposite corners of the whole map.
    Bounds,
    /// The corners of a filled polygon.
    Area,
    /// Filled rectangles: two opposite corners for each.
    Boxes,
    /// A path.
    Line,
    /// A circle round each point.
    Dot,
}

impl Form {
    pub fn named(name: &str) -> Option<Form> {
        [Form::Bounds, Form::Area, Form::Boxes, Form::Line, Form::Dot]
            .into_iter()
            .find(|it| it.name() == name)
    }

    fn name(self) -> &'static str {
        ["bounds", "area", "boxes", "line", "dot"][self as usize]
    }
}

/// Shapes in the plane. Later ones cover earlier ones.
#[derive(Default)]
pub struct Drawing {
    lines: String,
}

impl Drawing {
    /// Points that are not finite are left out.
    pub fn add(&mut self, form: Form, points: impl IntoIterator<Item = [f64; 2]>) -> Shape<'_> {
        _ = write!(self.lines, r#"{{"shape":"{}","points":["#, form.name());
        for (index, [x, y]) in points.into_iter().filter(|[x, y]| x.is_finite() && y.is_finite()).enumerate()
        {
            _ = write!(self.lines, "{}[{x},{y}]", if index == 0 { "" } else { "," });
        }
        self.lines.push(']');
        Shape { line: &mut self.lines }
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        self.lines.as_bytes()
    }
}

/// The shape that was last added.
pub struct Shape<'a> {
    line: &'a mut String,
}

impl Shape<'_> {
    /// What it stands for, such as `wall`. Shapes of one kind look alike.
    pub fn kind(&mut self, kind: &str) -> &mut Self {
        self.text("kind", kind)
    }

    pub fn name(&mut self, name: &str) -> &mut Self {
        self.text("name", name)
    }

    pub fn says(&mut self, speech: &str) -> &mut Self {
        self.text("says", speech)
    }

    /// Red, green and blue, in place of its kind's colour.
    pub fn colour(&mut self, [red, green, blue]: [u8; 3]) -> &mut Self {
        self.text("colour", &format!("#{red:02x}{green:02x}{blue:02x}"))
    }

    pub fn radius(&mut self, radius: f64) -> &mut Self {
        self.number("radius", radius)
    }

    /// In radians, from the x axis towards the y axis.
    pub fn heading(&mut self, heading: f64) -> &mut Self {
        self.number("heading", heading)
    }

    /// It is the body of the agent whose module draws.
    pub fn own(&mut self) -> &mut Self {
        self.line.push_str(r#","own":true"#);
        self
    }

    /// For the bounds: y grows downwards, as in a picture.
    pub fn y_down(&mut self) -> &mut Self {
        self.line.push_str(r#","y_down":true"#);
        self
    }

    fn number(&mut self, key: &str, number: f64) -> &mut Self {
        if number.is_finite() {
            _ = write!(self.line, r#","{key}":{number}"#);
        }
        self
    }

    fn text(&mut self, key: &str, text: &str) -> &mut Self {
        _ = write!(self.line, r#","{key}":""#);
        for character in text.chars() {
            match character {
                '"' | '\\' | '\0'..='\x1f' => _ = write!(self.line, "\\u{:04x}", u32::from(character)),
                _ => self.line.push(character),
            }
        }
        self.line.push('"');
        self
    }
}

impl Drop for Shape<'_> {
    fn drop(&mut self) {
        self.line.push_str("}\n");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_shape_is_one_line_of_json_whatever_its_text_and_numbers() {
        let mut drawing = Drawing::default();
        drawing.add(Form::Line, [[f64::NAN, 0.0], [1.0, -2.5], [3.0, 4.0]]).radius(f64::INFINITY);
        drawing.add(Form::Dot, [[0.0, 0.0]]).says("a \"b\"\né\\").colour([255, 0, 10]).own();
        let expected = concat!(
            r#"{"shape":"line","points":[[1,-2.5],[3,4]]}"#,
            "\n",
            r##"{"shape":"dot","points":[[0,0]],"says":"a \u0022b\u0022\u000aé\u005c","colour":"#ff000a","own":true}"##,
            "\n",
        );
        assert_eq!(drawing.lines, expected);
    }
}
