//! Runs program text on a small module, `bits`, whose state is a set of the numbers 0 to 2.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use jazzyk_engine::{Call, Event, Modules, Picking, Program, Sifter, Stepper, Stop, Surroundings, check};
use jazzyk_sdk::host::{self, Failed, Instance, Level, ModuleType, Services, Sink};
use jazzyk_sdk::{
    About, Answers, Error, Formula, Host, Module, Operator, Result, Role, Scope, Settings, Sieve, Stream,
    Value, Variable,
};
use jazzyk_syntax::{Environment, File, Limits, Span};

/// If `CLEVER`, it has the engine sift and remember.
struct Bits<const CLEVER: bool>(u8);

#[derive(Clone, Copy)]
enum Operand {
    Number(i64),
    Input,
    Output,
}

const PLAIN: About = About::new("bits", "")
    .queries(&[Operator::new("has", "")])
    .updates(&[Operator::new("flip", ""), Operator::new("say", "")]);

impl<const CLEVER: bool> Module for Bits<CLEVER> {
    const ABOUT: About = if CLEVER { PLAIN.self_contained() } else { PLAIN };
    type Configuration = ();
    /// With whether it flips.
    type Handle = (Operand, bool);

    fn configure(_: &Settings, _: &mut jazzyk_sdk::Call) -> Result<()> {
        Ok(())
    }

    fn prepare(_: &mut (), formula: &Formula, scope: &mut Scope) -> Result<Self::Handle> {
        let word = formula.text.trim();
        let operand = match scope.variable(word) {
            Variable::Private => Operand::Number(word.parse()?),
            Variable::Free if formula.role == Role::Query => {
                scope.output(word, 0..0);
                Operand::Output
            }
            _ => {
                scope.input(word, 0..0);
                Operand::Input
            }
        };
        Ok((operand, formula.operator == "flip"))
    }

    fn sieve(_: &mut (), guards: &[&Self::Handle]) -> Option<Sieve<Self>> {
        let needs =
            guards.iter().map(|guard| if let Operand::Number(member) = guard.0 { 1 << member } else { 7 });
        let needs: Vec<u8> = needs.collect();
        CLEVER.then_some(Box::new(move |bits, candidates| {
            let kept = (0..needs.len() as u32).rev().filter(|&guard| bits.0 & needs[guard as usize] != 0);
            candidates.keep(&kept.collect::<Vec<_>>());
            Ok(())
        }))
    }

    fn initialize(_: &(), _: &mut jazzyk_sdk::Call) -> Result<Self> {
        Ok(Bits(0))
    }

    fn query(
        &mut self,
        (operand, _): &Self::Handle,
        arguments: &[&Value],
        answers: &mut Answers,
    ) -> Result<()> {
        for member in (0..3).filter(|member| self.0 >> member & 1 == 1) {
            match number(*operand, arguments) {
                None => answers.give(&[Value::Int(member)]),
                Some(wanted) => wanted == member && answers.give(&[]),
            };
        }
        Ok(())
    }

    fn update(
        &mut self,
        &(operand, flips): &Self::Handle,
        arguments: &[&Value],
        _: &mut jazzyk_sdk::Call,
    ) -> Result<()> {
        if flips {
            self.0 ^= 1 << number(operand, arguments).unwrap();
        }
        Ok(())
    }
}

fn number(operand: Operand, arguments: &[&Value]) -> Option<i64> {
    match (operand, arguments) {
        (Operand::Number(number), _) | (Operand::Input, &[&Value::Int(number)]) => Some(number),
        _ => None,
    }
}

/// An outside that nothing here should need.
struct Outside;

impl host::Agent for Outside {
    fn print(&self, _: Stream, _: &str) {
        unreachable!()
    }
    fn wake(&self) {
        unreachable!()
    }
    fn now(&self) -> f64 {
        unreachable!()
    }
    fn interrupted(&self) -> bool {
        false
    }
}

impl Services for Outside {
    fn report(&mut self, _: Level, error: Error) {
        panic!("{error:?}")
    }
}

impl Environment for Outside {
    fn include(&mut self, _: &str, _: &Path) -> Result<(PathBuf, Vec<u8>), String> {
        unreachable!()
    }
    fn shell(&mut self, _: &str, _: &Path) -> Result<(String, i32), String> {
        unreachable!()
    }
    fn message(&mut self, _: &str) {
        unreachable!()
    }
    fn elapsed(&self) -> Duration {
        Duration::ZERO
    }
}

struct Offer(Vec<(String, Arc<ModuleType>)>, Host);

impl Surroundings for Offer {
    fn types(&self) -> &[(String, Arc<ModuleType>)] {
        &self.0
    }
    fn host(&self) -> &Host {
        &self.1
    }
    fn read(&mut self, _: &Path) -> Result<Vec<u8>, String> {
        unreachable!()
    }
    fn identify(&mut self, _: &Path) -> PathBuf {
        unreachable!()
    }
    fn enter(&mut self, _: Span) {}
    fn leave(&mut self) -> Option<Error> {
        None
    }
}

pub struct Rig {
    pub program: Program,
    text: String,
    host: Host,
}

impl Rig {
    pub fn new(text: &str) -> Rig {
        Rig::on::<true>(text)
    }

    pub fn on<const CLEVER: bool>(text: &str) -> Rig {
        let file =
            File::decode("test.jz".into(), format!("declare module m as bits\n{text}").as_bytes()).unwrap();
        let (source, _) = jazzyk_syntax::expand(file, &[], Limits::default(), &mut Outside);
        let (tree, problems) = jazzyk_syntax::parse(&source, Limits::default());
        assert!(!problems.iter().any(|problem| problem.is_error()), "{text}: {problems:?}");
        let bits = Arc::new(ModuleType::linked(jazzyk_sdk::table::<Bits<CLEVER>>()).unwrap());
        let mut offer = Offer(vec![("bits".into(), bits)], host::link(Arc::new(Outside), 10, false));
        let checked = check(&source, &tree, &[], &mut offer);
        let program = checked.program.unwrap_or_else(|| panic!("{text}: {:?}", checked.diagnostics));
        Rig { program, text: source.text().into(), host: offer.1 }
    }

    /// An agent whose notifications on initialize have run.
    pub fn start(&self, picking: Picking, seed: u64) -> (Stepper, Mind<'_>) {
        let module = &self.program.modules[0];
        let instance = module.configuration.initialize(&self.host, &mut Outside).unwrap();
        for call in &module.on_initialize {
            instance.update(&call.handle, &[], &mut Outside).unwrap();
        }
        (
            Stepper::new(&self.program, picking, seed, 1000),
            Mind { rig: self, instance, done: Vec::new(), queries: 0 },
        )
    }

    /// What each of so many steps says.
    pub fn sayings(&self, picking: Picking, seed: u64, steps: usize) -> Vec<Vec<i64>> {
        let (mut stepper, mut mind) = self.start(picking, seed);
        let said = |deed| if let Deed::Say(number) = deed { Some(number) } else { None };
        (0..steps).map(|_| mind.step(&mut stepper).0.into_iter().filter_map(said).collect()).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Deed {
    Flip(i64),
    Say(i64),
    Exit,
}

pub struct Mind<'a> {
    rig: &'a Rig,
    instance: Instance,
    done: Vec<Deed>,
    pub queries: usize,
}

impl Mind<'_> {
    /// Changes the state as a world would, by the program's notification on finalize.
    pub fn flip_from_outside(&mut self) {
        let rig = self.rig;
        self.update(&rig.program.modules[0].on_finalize[0], &[]).unwrap();
    }

    /// What a step did, and whether the agent may rest after it.
    pub fn step(&mut self, stepper: &mut Stepper) -> (Vec<Deed>, bool) {
        let outcome = stepper.step(&self.rig.program, self);
        assert!(matches!(outcome, Ok(_) | Err(Stop::Exit(0))), "{outcome:?}");
        (std::mem::take(&mut self.done), outcome == Ok(true))
    }
}

impl Modules for Mind<'_> {
    type Error = Failed;

    fn query(&mut self, call: &Call, bindings: &[Value], sink: &mut Sink) -> Result<(), Failed> {
        self.queries += 1;
        self.instance.query(&call.handle, &call.arguments(bindings), sink, &mut Outside)
    }

    fn update(&mut self, call: &Call, bindings: &[Value]) -> Result<(), Failed> {
        self.instance.update(&call.handle, &call.arguments(bindings), &mut Outside)
    }

    fn sift(&mut self, sifter: &Sifter, kept: &mut Vec<u32>) -> Result<(), Failed> {
        self.instance.sift(&sifter.sieve, kept, &mut Outside)
    }

    fn observe(&mut self, event: Event) {
        match event {
            Event::Updating { call, bindings } => {
                let text = |span: Span| self.rig.text[span.start as usize..span.end as usize].trim();
                let operand = text(call.formula).parse().map_or(Operand::Input, Operand::Number);
                let number = number(operand, &call.arguments(bindings)).unwrap();
                self.done.push(if text(call.span).starts_with("flip") {
                    Deed::Flip(number)
                } else {
                    Deed::Say(number)
                });
            }
            Event::Exit(_) => self.done.push(Deed::Exit),
            _ => {}
        }
    }
}
