//! The `plan` module: plans on several layers, made only as far as needed and mended as low as possible.

mod agenda;
mod configuration;
mod formulas;
mod frame;
mod inspect;
mod knowledge;
mod outside;
mod queries;
mod saved;
mod searching;
mod stimuli;
mod vocabulary;

use std::sync::Arc;

use jazzyk_sdk::SettingKind::{Float, Int, String as Text};
use jazzyk_sdk::{
    About, Answers, Call, Formula, Module, Operator, Result, Scope, Setting, Settings, Value, Waiting,
};

use crate::agenda::Agenda;
use crate::configuration::Configuration;
use crate::formulas::{Handle, Operation};

pub struct Plan(Agenda);

impl Module for Plan {
    const ABOUT: About = About::new("plan", "layered plans in PDDL, interleaved with their execution")
        .queries(&[
            Operator::new(
                "holds",
                "[{ Fact }]: the facts that match; name an abstract predicate or a type for its own",
            ),
            Operator::new("next", "[{ Action }]: the action to take now, if one is ready"),
            Operator::new(
                "status",
                "[{ S }]: `idle`, `planning`, `ready`, `achieved`, `impossible`, `aborted` or `gave_up(Why)`",
            ),
            Operator::new("wanted", "[{ Condition }]: the parts of the goal"),
            Operator::new("step", "[{ Layer, N, Action, State }]: the plans; `done`, `current` or `waiting`"),
            Operator::new("event", "[{ E }]: what the layers have done since the last step"),
            Operator::new("effort", "[{ Layer, Searches, Actions, States }]: what planning has taken so far"),
        ])
        .updates(&[
            Operator::new("add", "[{ object(home) }]: facts, objects with their types, and costs"),
            Operator::new("del", "[{ object(shed) }]: removes those that match"),
            Operator::new("goal", "[{ or(at(home), at(shed)) }]: replaces the goal"),
            Operator::new("want", "[{ not(at(shed)) }]: adds to the goal"),
            Operator::new("drop", "[{ not(_) }]: removes the parts of the goal that match"),
            Operator::new("done", "[{ go(shed, home) }]: the action has had its effects"),
            Operator::new("failed", "[{ go(shed, home) }]: it has not"),
            Operator::new("stimulus", "[{ alarm(home) }]: goes up to the first layer with a rule for it"),
        ])
        .settings(&[
            Setting::new("domain", Text, "PDDL files with commas between, from the lowest layer up"),
            Setting::new("problem", Text, "a PDDL file with the first objects and facts, and perhaps a goal"),
            Setting::new("slice", Int, "the work of planning in one step; 1000 takes a few microseconds")
                .with_default("500000"),
            Setting::new("max_time", Float, "the seconds that one search may last").with_default("60"),
            Setting::new("max_memory", Int, "the MiB that one search may take").with_default("2048"),
            Setting::new("max_replans", Int, "new plans for one goal in a row that come no nearer to it")
                .with_default("100"),
            Setting::new(
                "retries",
                Int,
                "how often an action is tried again if it fails for no known reason",
            )
            .with_default("2"),
            Setting::new("planner", Text, "a command that reads $DOMAIN and $PROBLEM, and writes $PLAN"),
        ])
        .replays()
        .with_snapshots();

    type Configuration = Arc<Configuration>;
    type Handle = Handle;

    fn configure(settings: &Settings<'_>, call: &mut Call<'_>) -> Result<Arc<Configuration>> {
        Configuration::read(settings, call).map(Arc::new)
    }

    fn prepare(
        configuration: &mut Arc<Configuration>,
        formula: &Formula<'_>,
        scope: &mut Scope<'_>,
    ) -> Result<Handle> {
        Handle::prepare(&configuration.start, formula, scope)
    }

    fn initialize(configuration: &Arc<Configuration>, _: &mut Call<'_>) -> Result<Plan> {
        let mut agenda = Agenda::new(Arc::clone(configuration), configuration.start.clone());
        agenda.set_goal(configuration.goal.clone());
        Ok(Plan(agenda))
    }

    fn receive(&mut self, call: &mut Call<'_>) -> Result<()> {
        match (&mut self.0.search, &self.0.configuration.planner) {
            (Some(search), Some(planner)) => search.listen(planner, call),
            _ => Ok(()),
        }
    }

    fn cycle(&mut self, input: &[u8], call: &mut Call<'_>) -> Result<()> {
        self.0.think(input, call)
    }

    fn query(&mut self, handle: &Handle, arguments: &[&Value], answers: &mut Answers<'_>) -> Result<()> {
        queries::answer(&mut self.0, handle, arguments, answers)
    }

    fn update(&mut self, handle: &Handle, arguments: &[&Value], _: &mut Call<'_>) -> Result<()> {
        let (agenda, mut conditions) = (&mut self.0, Vec::new());
        for pattern in &handle.patterns {
            let value = || pattern.build(arguments);
            let result = match handle.operation {
                Operation::Add => agenda.learn(|knowledge| knowledge.add(&value())),
                Operation::Del => agenda.learn(|knowledge| knowledge.remove(pattern, arguments)),
                Operation::Goal | Operation::Want => {
                    agenda.learn(|knowledge| knowledge.condition(&value()).map(|it| conditions.push(it)))
                }
                Operation::Drop => {
                    agenda.drop_goals(pattern, arguments);
                    Ok(())
                }
                Operation::Done => agenda.knowledge.step(&value()).and_then(|step| agenda.done(&step)),
                Operation::Failed => agenda.knowledge.step(&value()).and_then(|step| agenda.failed(&step)),
                Operation::Stimulus => stimuli::raise(agenda, &value()),
                query => unreachable!("{query:?} is a query"),
            };
            result.map_err(|error| error.at(pattern.range.clone()))?;
        }
        match handle.operation {
            Operation::Goal => agenda.set_goal(conditions),
            Operation::Want => agenda.add_goals(conditions),
            _ => {}
        }
        Ok(())
    }

    fn waiting(&mut self, call: &mut Call<'_>) -> Result<Waiting> {
        Ok(self.0.pause()?.map_or(Waiting::Nothing, |seconds| Waiting::Time(call.host().now() + seconds)))
    }

    fn finalize(&mut self, _: &mut Call<'_>) -> Result<()> {
        self.0.search.iter_mut().for_each(searching::Search::stop);
        Ok(())
    }

    fn snapshot(&mut self, _: &mut Call<'_>) -> Result<Vec<u8>> {
        Ok(saved::snapshot(&self.0))
    }

    fn restore(&mut self, snapshot: &[u8], call: &mut Call<'_>) -> Result<()> {
        self.0 = saved::restore(snapshot, &self.0.configuration, call.host().max_nesting())?;
        Ok(())
    }

    fn inspect(&mut self, _: &mut Call<'_>) -> Result<String> {
        inspect::describe(&mut self.0)
    }
}
