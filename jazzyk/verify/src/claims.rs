//! What is claimed of an agent's runs.

use std::fmt;
use std::path::PathBuf;

/// Each text is a query, which is true of a state where it has an answer.
#[derive(Clone, Debug)]
pub enum Claim {
    Always(String),
    Eventually(String),
    LeadsTo(String, String),
}

impl Claim {
    fn flag(&self) -> &'static str {
        match self {
            Claim::Always(_) => "always",
            Claim::Eventually(_) => "eventually",
            Claim::LeadsTo(..) => "leads-to",
        }
    }

    fn queries(&self) -> Vec<&str> {
        match self {
            Claim::Always(query) | Claim::Eventually(query) => vec![query],
            Claim::LeadsTo(trigger, goal) => vec![trigger, goal],
        }
    }
}

impl fmt::Display for Claim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = |query: &str| query.split_whitespace().collect::<Vec<_>>().join(" ");
        match self {
            Claim::Always(query) | Claim::Eventually(query) => write!(f, "{} {}", self.flag(), line(query)),
            Claim::LeadsTo(trigger, goal) => write!(f, "{} leads to {}", line(trigger), line(goal)),
        }
    }
}

/// What the program must be loaded with, for these claims to be judged.
pub fn appendices(claims: &[Claim]) -> Vec<(PathBuf, Vec<u8>)> {
    let of_claim = |claim: &Claim| -> Vec<_> {
        let path = PathBuf::from(format!("<--{}>", claim.flag()));
        claim.queries().into_iter().map(|query| (path.clone(), query.into())).collect()
    };
    claims.iter().flat_map(of_claim).collect()
}

/// Each claim, with the number of the aside that is its first query.
pub(crate) fn with_asides(claims: &[Claim]) -> impl Iterator<Item = (&Claim, usize)> {
    claims.iter().scan(0, |next, claim| {
        let first = *next;
        *next += claim.queries().len();
        Some((claim, first))
    })
}
