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
        .self_contained();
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
}

jazzyk_sdk::export_module!(Facts);
