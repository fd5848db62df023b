//! Holds the fast path against `engine = "clingo"`, on random programs and random updates.
//!
//! `JAZZYK_CASES` says how many states are compared, and `JAZZYK_FIRST_CASE` the seed of the first program.

mod generate;
pub mod mind;
mod snapshots;

use std::ops::Range;

use jazzyk_sdk::{Origin, Result};

use self::generate::{Generator, PREDICATES};
use self::mind::LIMITS;
use crate::answer::Row;
use crate::clauses::{Clauses, Purpose};
use crate::configuration::Configuration;
use crate::limits::Limits;
use crate::program::Method;
use crate::query::{Conjunction, Form, Query};
use crate::reasoner::Reasoner;
use crate::solver::{self, Check, Clause, Mode};
use crate::symbol::{Map, Symbol};
use crate::syntax::{Mention, Source, Splitter, Statement};
use crate::update;

const STATES_IN_A_CASE: usize = 25;

/// `I` is its input, and all its other variables are shared, but for `Z`.
fn query(id: usize, text: &str, mode: Mode) -> Query {
    let mut splitter = Splitter::new(Source::new(text, Origin::HERE));
    let tokens = splitter.next_statement(LIMITS).unwrap().unwrap();
    let statement = Statement::new(&splitter.source, tokens, true, |name, _| (name == "I").then_some(0));
    let variables = statement.variables.iter().enumerate();
    let outputs = variables.filter(|(_, variable)| !variable.is_local && &*variable.mention.name != "Z");
    let outputs = outputs.map(|(slot, _)| slot).collect();
    let form = Form::Conjunction(Box::new(Conjunction::new(statement, 1, outputs)));
    Query { id, mode, inputs: vec![Mention { name: "I".into(), range: 0..0 }], form }
}

fn change(reasoner: &mut Reasoner, clauses: &Clauses, purpose: Purpose) -> Result<()> {
    let update = if purpose == Purpose::Delete { update::delete } else { update::add };
    update(&mut reasoner.store, clauses, &[], LIMITS).map(|_| reasoner.note_change())
}

fn ask(reasoner: &mut Reasoner, query: &Query, input: i32, limits: Limits<'_>) -> Result<Option<Vec<Row>>> {
    let mut rows = Vec::new();
    Ok(reasoner.ask(query, &[Symbol::Number(input)], &mut rows, limits)?.then_some(rows))
}

fn shown_row(row: &Row) -> String {
    row.iter().map(Symbol::to_string).collect::<Vec<_>>().join(",")
}

fn shown(answers: &Result<Option<Vec<Row>>>) -> String {
    match answers {
        Ok(Some(rows)) => format!("{:?}", rows.iter().map(shown_row).collect::<Vec<_>>()),
        Ok(None) => "no answer set".into(),
        Err(error) => error.cause().into(),
    }
}

/// What the compared states were like.
#[derive(Debug, Default)]
struct Tally {
    states: usize,
    with_answer_sets: usize,
    without_clingo: usize,
    ground_here: usize,
    ground_by_clingo: usize,
    rules_added: usize,
    rules_deleted: usize,
    failures_survived: usize,
    answers: usize,
}

struct Case {
    seed: u64,
    generator: Generator,
    /// The fast one, and clingo.
    reasoners: [Reasoner; 2],
    rules: Vec<String>,
    facts: Vec<String>,
    history: String,
}

impl Case {
    /// Whether both took it.
    fn update(&mut self, text: &str, purpose: Purpose) -> bool {
        let Ok(clauses) = Clauses::from_text(text, purpose, &mut Configuration::default(), LIMITS) else {
            return false;
        };
        for rule in clauses.rules.iter().filter(|rule| rule.is_plainly_safe) {
            let verdict = solver::check([Clause::new(rule, &[])], &Map::default(), Check::Safety, LIMITS);
            assert_eq!(verdict, Ok(()), "case {}: {text}", self.seed);
        }
        self.history += &format!("{} {text}\n", if purpose == Purpose::Delete { "del" } else { "add" });
        let [fast, slow] = self.reasoners.each_mut().map(|reasoner| change(reasoner, &clauses, purpose));
        assert_eq!(fast, slow, "case {}:\n{}", self.seed, self.history);
        fast.is_ok()
    }

    fn add_rule(&mut self, tally: &mut Tally) {
        let rule = self.generator.rule();
        if self.update(&rule, Purpose::Add) {
            self.rules.push(rule);
            tally.rules_added += 1;
        }
    }

    fn add_fact(&mut self) {
        let fact = self.generator.fact(false);
        self.update(&fact, Purpose::Add);
        self.facts.push(fact);
    }

    fn random_update(&mut self, tally: &mut Tally) {
        match self.generator.below(40) {
            0..=3 => self.add_rule(tally),
            4..=7 if !self.rules.is_empty() => {
                let rule = self.rules.swap_remove(self.generator.below(self.rules.len()));
                tally.rules_deleted += usize::from(self.update(&rule, Purpose::Delete));
                if self.generator.one_in(4) && self.update(&rule, Purpose::Add) {
                    self.rules.push(rule);
                }
            }
            8 => {
                let purpose = if self.generator.one_in(2) { Purpose::Add } else { Purpose::Delete };
                self.update("#const k = 1.", purpose);
            }
            9..=11 => {
                let pattern = self.generator.fact(true);
                self.update(&pattern, Purpose::Delete);
            }
            12..=23 if !self.facts.is_empty() => {
                let fact = self.facts.swap_remove(self.generator.below(self.facts.len()));
                self.update(&fact, Purpose::Delete);
            }
            _ => self.add_fact(),
        }
    }

    fn compare(&mut self, (text, query): &(String, Query), tally: &mut Tally) {
        let input = self.generator.below(3) as i32;
        let [fast, slow] = self.reasoners.each_mut().map(|reasoner| ask(reasoner, query, input, LIMITS));
        let is_same = match (&fast, &slow) {
            (Ok(fast), Ok(slow)) => fast == slow,
            // Whether a query meets an overflow before it has its answer depends on the order of rows.
            (Err(error), _) | (_, Err(error)) => error.cause().starts_with("integer overflow"),
        };
        let (seed, history, mode) = (self.seed, &self.history, query.mode);
        assert!(
            is_same,
            "case {seed}:\n{history}{mode:?} {text}, I = {input}\n{}\n{}",
            shown(&fast),
            shown(&slow)
        );
        tally.answers += fast.ok().flatten().map_or(0, |rows| rows.len());
    }
}

fn run_case(seed: u64, listings: &[(String, Query)], tally: &mut Tally) {
    let reasoners = [Method::Auto, Method::Clingo].map(|method| Reasoner::new(method, false));
    let (rules, facts, history) = Default::default();
    let mut case = Case { seed, generator: Generator::new(seed), reasoners, rules, facts, history };
    let mut queries = Vec::new();
    for mode in [Mode::Sure, Mode::Possible] {
        let text = case.generator.query();
        let query = query(listings.len() + queries.len(), &text, mode);
        let Form::Conjunction(conjunction) = &query.form else { unreachable!() };
        let clause = Clause { head: ":-", rule: &conjunction.rule, inputs: Some(&[Symbol::Number(7)]) };
        let is_safe = solver::check([clause], &Map::default(), Check::Safety, LIMITS).is_ok();
        assert!(is_safe || !conjunction.rule.is_plainly_safe, "case {seed}: {text}");
        queries.extend(is_safe.then_some((text, query)));
    }
    (0..case.generator.below(9)).for_each(|_| case.add_rule(tally));
    (0..case.generator.below(20)).for_each(|_| case.add_fact());
    for _ in 0..STATES_IN_A_CASE {
        let updates = if case.generator.one_in(3) { 2 + case.generator.below(4) } else { 1 };
        (0..updates).for_each(|_| case.random_update(tally));
        if case.generator.one_in(30) {
            let tight = Limits::fixed(100, 1 + case.generator.below(20));
            tally.failures_survived += usize::from(case.reasoners[0].is_consistent(tight).is_err());
        }
        case.history += "query\n";
        listings.iter().for_each(|listing| case.compare(listing, tally));
        if !queries.is_empty() && case.generator.one_in(2) {
            let chosen = case.generator.below(queries.len());
            case.compare(&queries[chosen], tally);
        }
        let [fast, slow] = &mut case.reasoners;
        assert_eq!(slow.program.searching().len(), slow.store.rules().len());
        tally.states += 1;
        tally.with_answer_sets += usize::from(fast.is_consistent(LIMITS).unwrap());
        match (fast.program.searching().len(), fast.program.grounding()) {
            (0, _) => tally.without_clingo += usize::from(!fast.store.rules().is_empty()),
            (_, Some(_)) => tally.ground_here += 1,
            (_, None) => tally.ground_by_clingo += 1,
        }
    }
}

fn seeds(usual_states: u64, states_in_a_case: usize) -> Range<u64> {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().expect(name));
    let first = setting("JAZZYK_FIRST_CASE", 0u64);
    first..first + setting("JAZZYK_CASES", usual_states).div_ceil(states_in_a_case as u64)
}

/// A query for the atoms of each predicate, in each mode.
fn listings() -> Vec<(String, Query)> {
    let mut listings = Vec::new();
    for (name, arity, _) in PREDICATES {
        let text = format!("{name}({})", ["X", "Y"][..arity].join(","));
        for mode in [Mode::Sure, Mode::Possible] {
            listings.push((text.clone(), query(listings.len(), &text, mode)));
        }
    }
    listings
}

#[test]
fn the_fast_path_agrees_with_clingo_after_every_update() {
    let (listings, mut tally) = (listings(), Tally::default());
    seeds(4000, STATES_IN_A_CASE).for_each(|seed| run_case(seed, &listings, &mut tally));
    let states = tally.states;
    println!("{tally:?}");
    if states >= 2000 {
        assert!(tally.without_clingo > states / 2 && tally.with_answer_sets > states / 2, "{tally:?}");
        assert!(tally.ground_here > states / 20 && tally.ground_by_clingo > states / 100, "{tally:?}");
        assert!(tally.rules_deleted > states / 20 && tally.failures_survived > 0, "{tally:?}");
    }
}
