//! A step's input as the host sees it, and may record it: lines of a letter and some JSON.

use jazzyk_sdk::{Error, Result};

/// Something that the world did wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// Follows "the world at ADDRESS".
    pub deed: String,
    pub fix: String,
}

impl Fault {
    pub fn new(deed: impl Into<String>, fix: impl Into<String>) -> Fault {
        Fault { deed: deed.into(), fix: fix.into() }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Record<'a> {
    /// A JSON array of terms.
    Percepts(&'a str),
    Events(&'a str),
    /// The world waits for `done`.
    Turn,
    End(String),
    /// An error that ends the step.
    BadLine(Fault),
    /// An error that ends the run.
    Lost(Fault),
}

impl<'a> Record<'a> {
    pub fn write(&self, block: &mut String) {
        let json = |fault: &Fault| serde_json::json!([fault.deed, fault.fix]).to_string();
        match self {
            Record::Percepts(terms) => block.extend(["P", terms]),
            Record::Events(terms) => block.extend(["E", terms]),
            Record::Turn => block.push('T'),
            Record::End(why) => block.extend(["Z", &serde_json::json!(why).to_string()]),
            Record::BadLine(fault) => block.extend(["B", &json(fault)]),
            Record::Lost(fault) => block.extend(["L", &json(fault)]),
        }
        block.push('\n');
    }

    pub fn read(line: &'a str) -> Result<Record<'a>> {
        let fault = |json| serde_json::from_str(json).map(|(deed, fix)| Fault { deed, fix });
        Ok(match line.split_at_checked(1) {
            Some(("P", terms)) => Record::Percepts(terms),
            Some(("E", terms)) => Record::Events(terms),
            Some(("T", "")) => Record::Turn,
            Some(("Z", json)) => Record::End(serde_json::from_str(json)?),
            Some(("B", json)) => Record::BadLine(fault(json)?),
            Some(("L", json)) => Record::Lost(fault(json)?),
            _ => return Err(Error::new("this step's input does not come from a socket module")),
        })
    }
}
