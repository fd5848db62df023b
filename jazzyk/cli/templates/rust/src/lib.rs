use jazzyk_sdk::bytes::{Reader, Writer};
use jazzyk_sdk::terms::{Query, TermModule, Update};
use jazzyk_sdk::{About, Operator, Result, Value};

#[derive(Clone, Default)]
struct Facts(Vec<Value>);

impl TermModule for Facts {
    const ABOUT: About = About::new("__NAME__", "a list of facts")
        .queries(&[
            Operator::new("holds", "[{ at(Who, Place) }]: the facts that match"),
            Operator::new("count", "[{ N }]: how many facts there are"),
        ])
        .updates(&[
            Operator::new("add", "[{ at(ada, home) }]: adds a fact"),
            Operator::new("del", "[{ at(ada, _) }]: removes those that match"),
        ])
        .self_contained()
        .with_snapshots();
    const SELECTING: &[&str] = &["del"];

    fn query(&self, query: &mut Query) -> Result<()> {
        match query.operator() {
            "count" => query.offer([Value::Int(self.0.len() as i64)]),
            _ => query.offer(&self.0),
        }
    }

    fn update(&mut self, update: &mut Update) -> Result<()> {
        match update.operator() {
            "del" => self.0.retain(|fact| !update.matches(fact)),
            _ => self.0.push(update.value()?),
        }
        Ok(())
    }

    // For checkpoints, the debugger and `jazzyk verify`. Keep these three in step with the state.
    fn snapshot(&self) -> Result<Vec<u8>> {
        let mut writer = Writer::default();
        writer.unsigned(SNAPSHOT_VERSION).values(&self.0);
        Ok(writer.finish())
    }

    fn restore(&mut self, snapshot: &[u8]) -> Result<()> {
        let mut reader = Reader::new(snapshot);
        reader.version(SNAPSHOT_VERSION)?;
        let facts = reader.values(MAX_NESTING)?;
        reader.finish()?;
        self.0 = facts;
        Ok(())
    }

    fn inspect(&self) -> String {
        self.0.iter().map(|fact| format!("{fact}\n")).collect()
    }
}

const SNAPSHOT_VERSION: u64 = 1;
const MAX_NESTING: usize = 10_000;

jazzyk_sdk::export_module!(Facts);
