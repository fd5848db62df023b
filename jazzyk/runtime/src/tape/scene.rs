//! A scene is one part of a run, with the time and the outcomes of calls that the world had a hand in.

use jazzyk_sdk::bytes::{Reader, Writer, damaged};
use jazzyk_sdk::host::{origin, origin_number};
use jazzyk_sdk::{Error, Result, Stream, Value};

use crate::Ending;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Part {
    /// Of the module with this name.
    Initialize(String),
    #[default]
    Step,
    /// What ended the run. Its outcomes are those of the last wait.
    End(Ending),
    Finalize(String),
}

#[derive(Default)]
pub(super) struct Scene {
    pub part: Part,
    /// If any module read it.
    pub time: Option<f64>,
    /// If they were not drawn.
    pub picks: Option<Vec<u32>>,
    /// Each with the key of its call.
    pub outcomes: Vec<(u64, Outcome)>,
    /// Of the updates, the output and how the scene ended.
    pub digest: u32,
}

/// What one call did, as far as the host can see.
#[derive(Clone, Default)]
pub(crate) struct Outcome {
    pub input: Vec<u8>,
    /// One answer after another.
    pub values: Vec<Value>,
    pub answers: usize,
    /// The query had more answers, perhaps, than were wanted.
    pub is_cut: bool,
    pub prints: Vec<(Stream, String)>,
    pub warnings: Vec<Error>,
    /// How many random numbers it took.
    pub draws: u64,
    pub end: Option<String>,
    pub errors: Vec<Error>,
    pub has_failed: bool,
    pub was_interrupted: bool,
}

fn flags<const N: usize>(bits: [bool; N]) -> u8 {
    bits.iter().rev().fold(0, |byte, &bit| byte << 1 | u8::from(bit))
}

fn bits(flags: u8) -> [bool; 8] {
    std::array::from_fn(|bit| flags >> bit & 1 == 1)
}

impl Outcome {
    fn flags(&self) -> u8 {
        let has_said = !(self.prints.is_empty() && self.warnings.is_empty() && self.draws == 0);
        let (has_input, has_answers, has_end) =
            (!self.input.is_empty(), self.answers > 0, self.end.is_some());
        flags([has_input, has_answers, self.is_cut, has_said, has_end, self.has_failed, self.was_interrupted])
    }

    pub fn is_empty(&self) -> bool {
        self.flags() == 0
    }

    fn write(&self, writer: &mut Writer) {
        let [has_input, has_answers, _, has_said, ..] = bits(self.flags());
        writer.byte(self.flags());
        if has_input {
            writer.block(&self.input);
        }
        if has_answers {
            writer.unsigned(self.answers as u64).values(&self.values);
        }
        if has_said {
            writer.unsigned(self.draws).count(self.prints.len());
            for (stream, line) in &self.prints {
                writer.byte(*stream as u8).text(line);
            }
            write_errors(&self.warnings, writer);
        }
        if let Some(why) = &self.end {
            writer.text(why);
        }
        if self.has_failed {
            write_errors(&self.errors, writer);
        }
    }

    fn read(reader: &mut Reader<'_>, nesting: usize) -> Result<Outcome> {
        let [has_input, has_answers, is_cut, has_said, has_end, has_failed, was_interrupted, _] =
            bits(reader.byte()?);
        let mut outcome = Outcome { is_cut, has_failed, was_interrupted, ..Outcome::default() };
        if has_input {
            outcome.input = reader.block()?.to_vec();
        }
        if has_answers {
            (outcome.answers, outcome.values) = (reader.unsigned()? as usize, reader.values(nesting)?);
        }
        if has_said {
            outcome.draws = reader.unsigned()?;
            for _ in 0..reader.count()? {
                let stream =
                    if reader.byte()? == Stream::Output as u8 { Stream::Output } else { Stream::Error };
                outcome.prints.push((stream, reader.text()?.to_owned()));
            }
            outcome.warnings = read_errors(reader)?;
        }
        if has_end {
            outcome.end = Some(reader.text()?.to_owned());
        }
        if has_failed {
            outcome.errors = read_errors(reader)?;
        }
        Ok(outcome)
    }
}

fn write_errors(errors: &[Error], writer: &mut Writer) {
    writer.count(errors.len());
    for error in errors {
        writer
            .text(error.cause())
            .text(error.fix().unwrap_or(""))
            .unsigned(origin_number(error.origin()).into());
        match error.range() {
            Some(range) => writer.byte(1).unsigned(range.start as u64).unsigned(range.end as u64),
            None => writer.byte(0),
        };
    }
}

fn read_errors(reader: &mut Reader<'_>) -> Result<Vec<Error>> {
    let read = |reader: &mut Reader<'_>| {
        let (cause, fix) = (reader.text()?, reader.text()?);
        let mut error = Error::new(cause).within(origin(reader.unsigned()? as u32));
        if reader.byte()? != 0 {
            error = error.at(reader.unsigned()? as usize..reader.unsigned()? as usize);
        }
        Ok(if fix.is_empty() { error } else { error.with_fix(fix) })
    };
    (0..reader.count()?).map(|_| read(reader)).collect()
}

pub(super) fn write_ending(ending: &Ending, writer: &mut Writer) {
    match ending {
        Ending::Done | Ending::Cut { .. } => writer.byte(0),
        Ending::Exit(status) => writer.byte(1).byte(*status),
        Ending::Rest { steps } => writer.byte(2).unsigned(*steps),
        Ending::Ended { module, why } => writer.byte(3).text(module).text(why),
        Ending::Failed => writer.byte(4),
        Ending::Stopped => writer.byte(5),
    };
}

pub(super) fn read_ending(reader: &mut Reader<'_>) -> Result<Ending> {
    Ok(match reader.byte()? {
        0 => Ending::Done,
        1 => Ending::Exit(reader.byte()?),
        2 => Ending::Rest { steps: reader.unsigned()? },
        3 => Ending::Ended { module: reader.text()?.to_owned(), why: reader.text()?.to_owned() },
        4 => Ending::Failed,
        5 => Ending::Stopped,
        _ => return Err(damaged()),
    })
}

impl Scene {
    pub fn write(&self, writer: &mut Writer) {
        let contents = flags([self.time.is_some(), self.picks.is_some(), !self.outcomes.is_empty()]) << 2;
        match &self.part {
            Part::Step => _ = writer.byte(contents),
            Part::Initialize(module) => _ = writer.byte(contents | 1).text(module),
            Part::End(ending) => write_ending(ending, writer.byte(contents | 2)),
            Part::Finalize(module) => _ = writer.byte(contents | 3).text(module),
        }
        if let Some(time) = self.time {
            writer.float(time);
        }
        if let Some(picks) = &self.picks {
            picks.iter().fold(writer.count(picks.len()), |writer, &pick| writer.unsigned(pick.into()));
        }
        if !self.outcomes.is_empty() {
            writer.count(self.outcomes.len());
            self.outcomes.iter().for_each(|(key, outcome)| outcome.write(writer.unsigned(*key)));
        }
        writer.unsigned(self.digest.into());
    }

    pub fn read(reader: &mut Reader<'_>, nesting: usize) -> Result<Scene> {
        let first = reader.byte()?;
        let [has_time, has_picks, has_outcomes, ..] = bits(first >> 2);
        let part = match first & 3 {
            0 => Part::Step,
            1 => Part::Initialize(reader.text()?.to_owned()),
            2 => Part::End(read_ending(reader)?),
            _ => Part::Finalize(reader.text()?.to_owned()),
        };
        let mut scene =
            Scene { part, time: has_time.then(|| reader.float()).transpose()?, ..Scene::default() };
        if has_picks {
            scene.picks =
                Some((0..reader.count()?).map(|_| Ok(reader.unsigned()? as u32)).collect::<Result<_>>()?);
        }
        for _ in 0..if has_outcomes { reader.count()? } else { 0 } {
            scene.outcomes.push((reader.unsigned()?, Outcome::read(reader, nesting)?));
        }
        scene.digest = reader.unsigned()? as u32;
        Ok(scene)
    }
}
