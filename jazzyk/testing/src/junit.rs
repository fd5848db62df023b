//! Results as JUnit's XML, which CI servers read.

use std::fmt::{self, Display, Write};
use std::time::Duration;

pub struct Case {
    pub file: String,
    pub name: String,
    pub line: usize,
    pub time: Duration,
    pub verdict: Verdict,
}

/// A failure and an error each have a message, and the whole of what was shown.
pub enum Verdict {
    Passed,
    Failed(String, String),
    Error(String, String),
}

/// Cases of one file must be next to each other.
pub fn junit(cases: &[Case]) -> String {
    let mut xml = String::new();
    write(cases, &mut xml).expect("a String takes any text");
    xml
}

fn write(cases: &[Case], xml: &mut String) -> fmt::Result {
    writeln!(xml, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {}>", totals(cases))?;
    for suite in cases.chunk_by(|one, other| one.file == other.file) {
        let file = Attribute(&suite[0].file);
        writeln!(xml, "  <testsuite name=\"{file}\" {} skipped=\"0\">", totals(suite))?;
        for Case { name, line, time, verdict, .. } in suite {
            let (name, time) = (Attribute(name), time.as_secs_f64());
            write!(
                xml,
                "    <testcase name=\"{name}\" classname=\"{file}\" file=\"{file}\" line=\"{line}\""
            )?;
            let (tag, message, details) = match verdict {
                Verdict::Passed => {
                    writeln!(xml, " time=\"{time:.3}\"/>")?;
                    continue;
                }
                Verdict::Failed(message, details) => ("failure", Attribute(message), Content(details)),
                Verdict::Error(message, details) => ("error", Attribute(message), Content(details)),
            };
            writeln!(xml, " time=\"{time:.3}\">\n      <{tag} message=\"{message}\">{details}</{tag}>")?;
            writeln!(xml, "    </testcase>")?;
        }
        writeln!(xml, "  </testsuite>")?;
    }
    writeln!(xml, "</testsuites>")
}

fn totals(cases: &[Case]) -> String {
    let failures = cases.iter().filter(|case| matches!(case.verdict, Verdict::Failed(..))).count();
    let errors = cases.iter().filter(|case| matches!(case.verdict, Verdict::Error(..))).count();
    let time = cases.iter().map(|case| case.time).sum::<Duration>().as_secs_f64();
    format!("tests=\"{}\" failures=\"{failures}\" errors=\"{errors}\" time=\"{time:.3}\"", cases.len())
}

struct Content<'a>(&'a str);

/// A reader turns the line ends and tabs of an attribute into spaces, unless they are escaped.
struct Attribute<'a>(&'a str);

impl Display for Content<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            '\r' => f.write_str("&#13;"),
            '\n' | '\t' => f.write_char(character),
            // XML has no way to write these.
            '\0'..='\x1f' | '\u{fffe}' | '\u{ffff}' => f.write_char(char::REPLACEMENT_CHARACTER),
            _ => f.write_char(character),
        })
    }
}

impl Display for Attribute<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Content(self.0).to_string().replace('\n', "&#10;").replace('\t', "&#9;"))
    }
}
