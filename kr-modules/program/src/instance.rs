//! One instance, which is one process.

use std::marker::PhantomData;
use std::sync::Arc;

use jazzyk_sdk::{
    About, Answers, Call, Error, Formula, Module, Result, Scope, Settings, Stream, Value, Waiting,
};
use serde_json::Value as Json;

use crate::configuration::{Configuration, Handle, Shared};
use crate::process::{Caller, Process};
use crate::reply::{Reply, misshapen, parse_json};
use crate::request::Request;
use crate::values::read_value;

/// A type of module that is a program. Its settings include [`MAX_LINE`](crate::MAX_LINE).
pub trait Kind: 'static {
    const ABOUT: About;

    fn configure(settings: &Settings<'_>, call: &mut Call<'_>) -> Result<Configuration>;
}

pub struct Program<K> {
    shared: Arc<Shared>,
    process: Process,
    /// By id, whether the process has been sent a handle.
    has_handle: Vec<bool>,
    kind: PhantomData<fn() -> K>,
}

impl<K> Program<K> {
    fn module(&self) -> &str {
        &self.shared.terms.module
    }

    fn ask(&mut self, request: Request, call: &mut Call<'_>) -> Result<Reply> {
        self.shared.ask(&mut self.process, request, call)
    }

    fn request(&self, name: &'static str, call: &mut Call<'_>) -> Request {
        if self.shared.wants.no_time_or_chance { Request::new(name) } else { Request::in_run(name, call) }
    }

    fn run(
        &mut self,
        name: &'static str,
        handle: &Handle,
        arguments: &[&Value],
        call: &mut Call<'_>,
    ) -> Result<Reply> {
        let inputs = handle.inputs.iter().map(String::as_str).zip(arguments.iter().copied());
        let request = self.request(name, call).with_text("operator", &handle.operator).with("id", handle.id);
        let request = request.with_values("inputs", inputs);
        if self.has_handle.get(handle.id) == Some(&true) {
            return self.ask(request, call);
        }
        let reply = self.ask(request.with("handle", &handle.content), call)?;
        // After an error it is sent again, since the program may not have got as far as keeping it.
        self.has_handle.resize(self.has_handle.len().max(handle.id + 1), false);
        self.has_handle[handle.id] = self.shared.wants.handles_once;
        Ok(reply)
    }

    /// An object with a value for each output, or an array of them in order.
    fn read_answer(&self, answer: &Json, outputs: &[String]) -> Result<Vec<Value>> {
        let module = self.module();
        if !answer.is_object() && answer.as_array().is_none_or(|values| values.len() != outputs.len()) {
            let expected = format!("an object, or an array of {} values", outputs.len());
            return Err(misshapen(module, "an answer", &expected, answer));
        }
        let values = outputs.iter().enumerate().map(|(index, name)| {
            let json = answer.get(index).or_else(|| answer.get(name));
            let json = json.ok_or_else(|| {
                Error::new(format!("the module `{module}` gave an answer without `{name}`"))
            })?;
            read_value(json).map_err(|error| {
                Error::new(format!(
                    "the module `{module}` gave {} for `{name}`, which is not a value",
                    error.cause()
                ))
                .with_fix(error.fix().unwrap_or_default())
            })
        });
        values.collect()
    }
}

/// JSON that the host kept for us, and that may be damaged.
fn recall(what: &str, bytes: &[u8], call: &Call<'_>) -> Result<Json> {
    let json = parse_json(bytes, call.host().max_nesting());
    json.map_err(|why| Error::new(format!("{what} is damaged: it {why}")))
}

impl<K: Kind> Module for Program<K> {
    const ABOUT: About = K::ABOUT;
    type Configuration = Configuration;
    type Handle = Handle;

    fn configure(settings: &Settings<'_>, call: &mut Call<'_>) -> Result<Configuration> {
        K::configure(settings, call)
    }

    fn survey(configuration: &mut Configuration, formula: &Formula<'_>) {
        configuration.survey(formula);
    }

    fn prepare(
        configuration: &mut Configuration,
        formula: &Formula<'_>,
        scope: &mut Scope<'_>,
    ) -> Result<Handle> {
        configuration.prepare(formula, scope)
    }

    fn initialize(configuration: &Configuration, call: &mut Call<'_>) -> Result<Self> {
        let (shared, process) = (Arc::clone(&configuration.shared), configuration.process(call)?);
        let mut program = Program { shared, process, has_handle: Vec::new(), kind: PhantomData };
        program
            .ask(program.request("initialize", call).with("replaying", call.host().is_replaying()), call)?;
        Ok(program)
    }

    fn receive(&mut self, call: &mut Call<'_>) -> Result<()> {
        if self.shared.wants.receive
            && let Some(input) = self.ask(Request::new("receive").at_time(call), call)?.get("input")
        {
            call.deliver(input.to_string().as_bytes());
        }
        Ok(())
    }

    fn cycle(&mut self, input: &[u8], call: &mut Call<'_>) -> Result<()> {
        if self.shared.wants.cycle {
            let input = if input.is_empty() { Json::Null } else { recall("the input", input, call)? };
            self.ask(self.request("cycle", call).with("input", input), call)?;
        }
        Ok(())
    }

    fn query(&mut self, handle: &Handle, arguments: &[&Value], answers: &mut Answers<'_>) -> Result<()> {
        let reply = self.run("query", handle, arguments, answers)?;
        let found = match reply.get("answers") {
            Some(Json::Array(found)) => found.as_slice(),
            Some(Json::Bool(true)) => &[Json::Object(Default::default())],
            Some(Json::Bool(false)) | None => &[],
            Some(other) => return Err(misshapen(self.module(), "`answers`", "an array or a boolean", other)),
        };
        for answer in found {
            if !answers.give(&self.read_answer(answer, &handle.outputs)?) {
                break;
            }
        }
        Ok(())
    }

    fn update(&mut self, handle: &Handle, arguments: &[&Value], call: &mut Call<'_>) -> Result<()> {
        self.run("update", handle, arguments, call).map(drop)
    }

    fn end_step(&mut self, call: &mut Call<'_>) -> Result<()> {
        if self.shared.wants.end_step {
            self.ask(self.request("end_step", call), call)?;
        }
        Ok(())
    }

    fn waiting(&mut self, call: &mut Call<'_>) -> Result<Waiting> {
        if !self.shared.wants.waiting {
            return Ok(Waiting::Nothing);
        }
        let reply = self.ask(Request::new("waiting").at_time(call), call)?;
        let waiting = match reply.get("waiting") {
            None => Waiting::Input,
            Some(what) if what == "input" => Waiting::Input,
            Some(what) if what == "nothing" => Waiting::Nothing,
            Some(what) if what == "hold" => Waiting::Hold,
            Some(what) => Waiting::Time(what.as_f64().ok_or_else(|| {
                misshapen(self.module(), "`waiting`", r#""nothing", "input", "hold" or a time"#, what)
            })?),
        };
        self.process.watch(call.host())?;
        Ok(waiting)
    }

    fn finalize(&mut self, call: &mut Call<'_>) -> Result<()> {
        // Its end has been reported.
        if !self.process.is_alive() {
            return Ok(());
        }
        let outcome = self.ask(self.request("finalize", call), call);
        self.process.see_off(Caller::Agent(call.host(), Stream::Output))?;
        outcome.map(drop)
    }

    fn snapshot(&mut self, call: &mut Call<'_>) -> Result<Vec<u8>> {
        let reply = self.ask(Request::new("snapshot"), call)?;
        let missing =
            || Error::new(format!("the module `{}` replied to `snapshot` with no `state`", self.module()));
        // An object's keys come out sorted, so equal states give equal bytes.
        Ok(reply.get("state").ok_or_else(missing)?.to_string().into_bytes())
    }

    fn restore(&mut self, snapshot: &[u8], call: &mut Call<'_>) -> Result<()> {
        let state = recall("the snapshot", snapshot, call)?;
        self.ask(Request::new("restore").with("state", state), call).map(drop)
    }

    fn rebase(&mut self, start: &[u8], now: &[u8], call: &mut Call<'_>) -> Result<()> {
        let (start, state) = (recall("the snapshot", start, call)?, recall("the snapshot", now, call)?);
        self.ask(Request::new("rebase").with("start", start).with("state", state), call).map(drop)
    }

    fn inspect(&mut self, call: &mut Call<'_>) -> Result<String> {
        let reply = self.ask(Request::new("inspect"), call)?;
        let line = |json: &Json| match json.as_str() {
            Some(text) => Ok(format!("{text}\n")),
            None => Err(misshapen(self.module(), "one of its `lines`", "a string", json)),
        };
        reply.all("lines").iter().map(line).collect()
    }

    fn draw(&mut self, drawing: &mut jazzyk_sdk::Drawing, call: &mut Call<'_>) -> Result<()> {
        if !self.shared.wants.draw {
            return Ok(());
        }
        let reply = self.ask(Request::new("draw"), call)?;
        reply.all("shapes").iter().try_for_each(|shape| {
            crate::shapes::add(shape, drawing)
                .ok_or_else(|| misshapen(self.module(), "one of its `shapes`", crate::shapes::A_SHAPE, shape))
        })
    }
}
