//! The `mail` module: messages between the agents of a team.

mod broker;
mod configuration;
mod letter;
mod mailbox;
mod office;
mod operation;
mod pile;
mod slot;
mod tally;

use std::mem::take;
use std::sync::Arc;

use jazzyk_sdk::bytes::{Reader, Writer};
use jazzyk_sdk::pattern::{Key, Matcher, Pattern};
use jazzyk_sdk::{
    About, Answers, Call, Commons, Error, Formula, Module, Operator, Result, Scope, Settings, Team, Value,
    Waiting,
};

use crate::broker::Link;
use crate::configuration::{Configuration, SETTINGS};
use crate::letter::{Kind, Letter, Ticket, nests_past};
use crate::mailbox::Mailbox;
use crate::office::Office;
use crate::operation::Operation;
use crate::slot::Load;

/// Of a snapshot, and of a step's input unless that is empty. Both are the version and then letters.
const FORMAT: u64 = 1;

pub struct Mail {
    mailbox: Mailbox,
    /// `None` in a replay or a test, where nothing is sent.
    office: Option<Arc<Office>>,
    name: Value,
    number: usize,
    /// Whom it sent to last. The next letter tends to go there too, and then needs no key.
    last_receiver: usize,
    /// What `receive` has fetched, and the input that it made of them. Given that, `cycle` need not read it.
    fetched: Vec<Letter>,
    input: Writer,
    /// Of the broker's letters that this step has removed.
    removed: Vec<Ticket>,
}

pub struct Handle(Operation);

impl Module for Mail {
    const ABOUT: About = About::new("mail", "messages between the agents of a team")
        .queries(&[
            Operator::new("received", "[{ From, Message }]: the letters that match, oldest first"),
            Operator::new("oldest", "[{ From, Message }]: the oldest letter that matches"),
            Operator::new("self", "[{ Name }]: this agent's name"),
        ])
        .updates(&[
            Operator::new("send", "[{ To, Message }]: sends a letter"),
            Operator::new(
                "broadcast",
                "[{ Message }] or [{ node(_), Message }]: to all others, or all that match",
            ),
            Operator::new("remove", "[{ From, Message }]: takes the oldest letter that matches"),
        ])
        .settings(SETTINGS)
        .replays()
        .with_snapshots()
        .with_commons();

    type Configuration = Configuration;
    type Handle = Handle;

    fn configure(settings: &Settings<'_>, _: &mut Call<'_>) -> Result<Configuration> {
        Configuration::new(settings)
    }

    fn prepare(_: &mut Configuration, formula: &Formula<'_>, scope: &mut Scope<'_>) -> Result<Handle> {
        Operation::parse(formula, scope).map(Handle)
    }

    fn open_commons(
        configuration: &Configuration,
        team: &Team<'_>,
        call: &mut Call<'_>,
    ) -> Result<Arc<dyn Commons>> {
        Ok(Office::open(team, configuration.broker.as_ref(), call.host())?)
    }

    fn initialize(configuration: &Configuration, call: &mut Call<'_>) -> Result<Mail> {
        let office = call.commons::<Office>();
        if let Some(office) = &office {
            office.enter(call.host(), configuration)?;
        }
        let number = call.host().number();
        Ok(Mail {
            mailbox: Mailbox::default(),
            office,
            name: call.host().name().clone(),
            number,
            last_receiver: number,
            fetched: Vec::new(),
            input: Writer::default(),
            removed: Vec::new(),
        })
    }

    fn receive(&mut self, call: &mut Call<'_>) -> Result<()> {
        if let Some(office) = &self.office {
            office.slot(self.number).hand_over(&mut self.fetched);
        }
        self.input.clear();
        if !self.fetched.is_empty() {
            write_letters(self.fetched.len(), self.fetched.iter(), &mut self.input);
            call.deliver(self.input.as_bytes());
        }
        Ok(())
    }

    fn cycle(&mut self, input: &[u8], call: &mut Call<'_>) -> Result<()> {
        if input.is_empty() {
            return Ok(());
        }
        if input == self.input.as_bytes() && !self.fetched.is_empty() {
            self.fetched.drain(..).for_each(|letter| self.mailbox.push(letter));
        } else {
            read_letters(input, call)?.into_iter().for_each(|letter| self.mailbox.push(letter));
            self.report_load();
        }
        Ok(())
    }

    fn query(&mut self, handle: &Handle, arguments: &[&Value], answers: &mut Answers<'_>) -> Result<()> {
        match &handle.0 {
            Operation::Received(selector) | Operation::Oldest(selector) => {
                let wants_all = matches!(handle.0, Operation::Received(_));
                self.mailbox.search(selector, arguments, |found| found.give(answers) && wants_all);
            }
            Operation::Name(pattern) => {
                let mut matcher = Matcher::new(arguments);
                if matcher.matches(pattern, &self.name) {
                    matcher.give(answers);
                }
            }
            _ => unreachable!("the others are updates"),
        }
        Ok(())
    }

    fn update(&mut self, handle: &Handle, arguments: &[&Value], call: &mut Call<'_>) -> Result<()> {
        match &handle.0 {
            Operation::Send { to, message } => {
                let message = build(message, arguments, call)?;
                if let Some(office) = &self.office {
                    let is_same = Matcher::new(arguments).matches(to, office.name_of(self.last_receiver));
                    let known = is_same.then_some(self.last_receiver);
                    let to = match known.or_else(|| office.number(&Key::prefix(to, arguments))) {
                        Some(number) => Ok(number),
                        None => office.address_spelt(build(to, arguments, call)?),
                    };
                    self.last_receiver = *to.as_ref().unwrap_or(&self.last_receiver);
                    office.post(call.host(), to, message, Kind::Addressed)?;
                }
            }
            Operation::Broadcast { to, message } => {
                let message = build(message, arguments, call)?;
                let Some(office) = &self.office else { return Ok(()) };
                let mut matcher = Matcher::new(arguments);
                for (number, name) in office.members().iter().enumerate() {
                    if number != self.number && to.as_ref().is_none_or(|to| matcher.matches(to, name)) {
                        office.post(call.host(), Ok(number), message.clone(), Kind::Broadcast)?;
                    }
                }
            }
            Operation::Remove(selector) => {
                if let Some(letter) = self.mailbox.remove_oldest(selector, arguments)
                    && let Some(office) = &self.office
                {
                    *office.slot(self.number).held.count(letter.kind) -= 1;
                    self.removed.extend(letter.ticket);
                }
            }
            _ => unreachable!("the others are queries"),
        }
        Ok(())
    }

    /// Only now, so that the broker has what the step has sent before it forgets what the step has removed.
    fn end_step(&mut self, _: &mut Call<'_>) -> Result<()> {
        if !self.removed.is_empty()
            && let Some(link) = self.link()
        {
            link.release(self.removed.iter().copied());
            self.removed.clear();
        }
        Ok(())
    }

    fn waiting(&mut self, _: &mut Call<'_>) -> Result<Waiting> {
        Ok(if self.link().is_some() { Waiting::Input } else { Waiting::Nothing })
    }

    /// The letters go back to the office, where they wait in case the agent starts again.
    fn finalize(&mut self, call: &mut Call<'_>) -> Result<()> {
        self.end_step(call)?;
        if let Some(office) = self.office.take() {
            // One that was delivered before a restart has been counted then.
            let unnoticed = self.mailbox.unnoticed().filter(|letter| !letter.was_delivered);
            unnoticed.for_each(|letter| office.unnoticed(self.number, letter));
            let held = take(&mut self.mailbox).into_letters();
            let held = held.map(|letter| Letter { was_delivered: true, ..letter });
            let mut slot = office.slot(self.number);
            slot.put_back(held.chain(take(&mut self.fetched)).collect());
            (slot.owner, slot.held) = (None, Load::default());
        }
        Ok(())
    }

    fn snapshot(&mut self, _: &mut Call<'_>) -> Result<Vec<u8>> {
        let mut writer = Writer::default();
        write_letters(self.mailbox.count(), self.mailbox.letters(), &mut writer);
        Ok(writer.finish())
    }

    fn restore(&mut self, snapshot: &[u8], call: &mut Call<'_>) -> Result<()> {
        self.mailbox = read_letters(snapshot, call)?.into_iter().collect();
        self.report_load();
        Ok(())
    }

    fn inspect(&mut self, _: &mut Call<'_>) -> Result<String> {
        Ok(self
            .mailbox
            .letters()
            .map(|letter| format!("from {}: {}\n", letter.from, letter.message))
            .collect())
    }
}

impl Mail {
    fn link(&self) -> Option<&Arc<Link>> {
        self.office.as_ref()?.link()
    }

    /// After letters have come by another way than through the office.
    fn report_load(&self) {
        if let Some(office) = &self.office {
            office.slot(self.number).held = Load::of(self.mailbox.letters().chain(&self.fetched));
        }
    }
}

fn build(pattern: &Pattern, arguments: &[&Value], call: &Call<'_>) -> Result<Value> {
    let (value, most) = (pattern.build(arguments), call.host().max_nesting());
    if nests_past(&value, most) {
        return Err(Error::new(format!("the term nests more than {most} deep"))
            .at(pattern.range.clone())
            .with_fix("raise the limit with --max-nesting"));
    }
    Ok(value.into_owned())
}

fn write_letters<'a>(count: usize, letters: impl Iterator<Item = &'a Letter>, writer: &mut Writer) {
    writer.unsigned(FORMAT).count(count);
    letters.for_each(|letter| letter.write(writer));
}

fn read_letters(bytes: &[u8], call: &Call<'_>) -> Result<Vec<Letter>> {
    let mut reader = Reader::new(bytes);
    reader.version(FORMAT)?;
    let count = reader.count()?;
    let letters =
        (0..count).map(|_| Letter::read(&mut reader, call.host().max_nesting())).collect::<Result<_>>()?;
    reader.finish().map(|()| letters)
}
