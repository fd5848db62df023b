//! A team's recording: its programs, and then its agents' scenes as they happened.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jazzyk_sdk::bytes::{Reader, Writer, damaged};
use jazzyk_sdk::{Error, Result, Stream, Value};
use jazzyk_syntax::Diagnostic;

use super::blocks::{Blocks, Bookmark, RECORDING, Spool};
use super::header::Recording;
use super::recorder::create_file;
use super::scene::{read_ending, write_ending};
use crate::load::cause;
use crate::run::{NAME_NESTING, Seat, is_called, no_such_agent};
use crate::stored::Format;
use crate::{Ending, Mind, TeamMind};

const TEAM_RECORDING: Format = Format { signature: *b"JZTEAMRC", name: "team's recording", version: 1 };

/// A part of an agent's life that no other agent's output comes in between. Recordings hold these numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Act {
    Start = 0,
    Step = 1,
    End = 2,
    /// It was abandoned in a call.
    Lost = 3,
}

pub(crate) enum Entry<'a> {
    Act {
        number: usize,
        act: Act,
        scenes: &'a [u8],
    },
    /// What a commons or the team itself said.
    Line(Stream, &'a str),
    Over(Ending),
}

const LINE: u8 = 4;
const OVER: u8 = 5;

pub(crate) struct TeamRecorder {
    path: PathBuf,
    spool: Spool,
    /// The entry's bytes, and those after their length.
    writers: [Writer; 2],
}

impl TeamRecorder {
    /// `headers` are those that each program would have alone. A member has the index of one, if it runs here.
    pub fn create(
        path: &Path,
        headers: &[Vec<u8>],
        members: &[(&Value, Option<usize>)],
        resumed: Option<&TeamMind>,
    ) -> Result<TeamRecorder> {
        let mut writer = Writer::default();
        headers.iter().fold(writer.count(headers.len()), |writer, header| writer.block(header));
        writer.count(members.len());
        for (name, program) in members {
            writer.value(name).unsigned(program.map_or(0, |index| index as u64 + 1));
        }
        writer.block(&resumed.map(TeamMind::to_bytes).unwrap_or_default());
        let spool = Spool::new(create_file(&TEAM_RECORDING, path)?, &TEAM_RECORDING)
            .and_then(|spool| spool.append(writer.as_bytes(), true).map(|()| spool))
            .map_err(|error| TEAM_RECORDING.unwritable(path, &error))?;
        Ok(TeamRecorder { path: path.to_owned(), spool, writers: Default::default() })
    }

    pub fn write(&mut self, entry: &Entry<'_>, is_urgent: bool) -> Result<()> {
        self.writers.iter_mut().for_each(Writer::clear);
        let [writer, framed] = &mut self.writers;
        match entry {
            Entry::Act { number, act, scenes } => {
                _ = writer.byte(*act as u8).unsigned(*number as u64).block(scenes)
            }
            Entry::Line(stream, line) => _ = writer.byte(LINE).byte(*stream as u8).text(line),
            Entry::Over(ending) => write_ending(ending, writer.byte(OVER)),
        }
        let written = self.spool.append(framed.block(writer.as_bytes()).as_bytes(), is_urgent);
        written.map_err(|error| TEAM_RECORDING.unwritable(&self.path, &error))
    }
}

pub struct TeamRecording {
    path: PathBuf,
    /// Each as if it had been recorded alone, but with no scenes.
    pub programs: Vec<Arc<Recording>>,
    headers: Vec<Vec<u8>>,
    pub(crate) members: Vec<(Value, Option<usize>)>,
    /// By member: its restarts so far and its mind, where the run was resumed.
    resumed: Vec<(u32, Option<Mind>)>,
    file: Arc<File>,
    first_entry: Bookmark,
}

pub(crate) struct Entries<'a> {
    recording: &'a TeamRecording,
    blocks: Blocks,
    entry: Vec<u8>,
}

impl TeamRecording {
    pub fn is_at(path: &Path) -> bool {
        TEAM_RECORDING.is_at(path)
    }

    pub fn open(path: &Path) -> Result<TeamRecording> {
        let file = Arc::new(TEAM_RECORDING.open(path)?);
        let (header, first_entry) =
            Blocks::first(&file).map_err(|why| TEAM_RECORDING.unreadable(path, &why))?;
        TeamRecording::read(path, file, first_entry, &mut Reader::new(&header))
            .map_err(|_| TEAM_RECORDING.unreadable(path, "it is damaged"))
    }

    fn read(
        path: &Path,
        file: Arc<File>,
        first_entry: Bookmark,
        reader: &mut Reader<'_>,
    ) -> Result<TeamRecording> {
        let headers =
            (0..reader.count()?).map(|_| Ok(reader.block()?.to_vec())).collect::<Result<Vec<_>>>()?;
        let program = |header: &Vec<u8>| {
            Recording::read(path, Arc::clone(&file), first_entry, &mut Reader::new(header))
        };
        let programs = headers.iter().map(|header| program(header).map(Arc::new)).collect::<Result<_>>()?;
        let mut members = Vec::new();
        for _ in 0..reader.count()? {
            let name = reader.value(NAME_NESTING)?;
            let program =
                Some(reader.unsigned()? as usize).filter(|it| *it <= headers.len()).ok_or_else(damaged)?;
            members.push((name, program.checked_sub(1)));
        }
        let mind = Some(reader.block()?).filter(|it| !it.is_empty()).map(TeamMind::from_bytes).transpose()?;
        let resumed = mind.unwrap_or_default().into_starts(members.iter().map(|(name, _)| name));
        Ok(TeamRecording { path: path.to_owned(), programs, headers, members, resumed, file, first_entry })
    }

    pub(crate) fn damaged(&self) -> Error {
        TEAM_RECORDING.unreadable(&self.path, "it is damaged")
    }

    pub(crate) fn entries(&self) -> Result<Entries<'_>> {
        let mut blocks = Blocks::new(Arc::clone(&self.file));
        blocks
            .go_to(self.first_entry)
            .map_err(|error| TEAM_RECORDING.unreadable(&self.path, &cause(&error)))?;
        Ok(Entries { recording: self, blocks, entry: Vec::new() })
    }

    /// How a member starts after this many earlier lives in the recording.
    pub(crate) fn life(&self, number: usize, earlier: u32) -> (Seat, Option<Mind>) {
        let (name, (restarts, mind)) = (self.members[number].0.clone(), &self.resumed[number]);
        let seat = Seat { name, number: Some(number), restarts: restarts.saturating_add(earlier) };
        (seat, mind.as_ref().filter(|_| earlier == 0).cloned())
    }

    /// Those of the recorded agents.
    pub fn names(&self) -> Vec<String> {
        self.members
            .iter()
            .filter(|(_, program)| program.is_some())
            .map(|(name, _)| name.to_string())
            .collect()
    }

    /// The number of the recorded agent with this name.
    pub fn find(&self, name: &str) -> std::result::Result<usize, Diagnostic> {
        let recorded = self.members.iter().enumerate().filter(|(_, (_, program))| program.is_some());
        let found = recorded.clone().find(|(_, (known, _))| is_called(known, name));
        found
            .map(|(number, _)| number)
            .ok_or_else(|| no_such_agent(name, recorded.map(|(_, (name, _))| name)))
    }

    /// One life of one agent as a recording of its own, in `file`, which is empty. It also counts the agent's lives.
    pub fn excerpt(&self, number: usize, earlier: u32, file: File) -> Result<(Recording, u32)> {
        let (header, (seat, mind)) =
            (self.members[number].1.map(|it| &self.headers[it]), self.life(number, earlier));
        let (excerpt, recording) = Excerpt::new(&self.path, file, header.ok_or_else(damaged)?, seat, mind)?;
        let (mut entries, mut lives) = (self.entries()?, 0);
        while let Some(entry) = entries.next()? {
            if let Entry::Act { number: actor, act, scenes } = entry
                && actor == number
            {
                lives += u32::from(act == Act::Start);
                if lives.checked_sub(1) == Some(earlier) {
                    excerpt.append(scenes, false)?;
                }
            }
        }
        excerpt.append(&[], true).map(|()| (recording, lives))
    }
}

impl Entries<'_> {
    /// `None` where the file is cut off, or past its end.
    pub fn next(&mut self) -> Result<Option<Entry<'_>>> {
        let recording = self.recording;
        let entry = self
            .blocks
            .next_piece()
            .map_err(|error| TEAM_RECORDING.unreadable(&recording.path, &cause(&error)))?;
        let Some((bytes, size)) = entry else { return Ok(None) };
        bytes.clone_into(&mut self.entry);
        self.blocks.skip(size);
        let reader = &mut Reader::new(&self.entry);
        let mut read = || {
            Ok(match reader.byte()? {
                LINE => Entry::Line(
                    if reader.byte()? == Stream::Output as u8 { Stream::Output } else { Stream::Error },
                    reader.text()?,
                ),
                OVER => Entry::Over(read_ending(reader)?),
                kind => Entry::Act {
                    act: *[Act::Start, Act::Step, Act::End, Act::Lost]
                        .get(usize::from(kind))
                        .ok_or_else(damaged)?,
                    number: Some(reader.unsigned()? as usize)
                        .filter(|it| *it < recording.members.len())
                        .ok_or_else(damaged)?,
                    scenes: reader.block()?,
                },
            })
        };
        read().map(Some).map_err(|_: Error| recording.damaged())
    }
}

/// Writes one agent's scenes as if it had been recorded alone.
pub(crate) struct Excerpt {
    path: PathBuf,
    spool: Spool,
}

impl Excerpt {
    pub fn new(
        path: &Path,
        file: File,
        header: &[u8],
        seat: Seat,
        resumed: Option<Mind>,
    ) -> Result<(Excerpt, Recording)> {
        let spool = file.try_clone().and_then(|file| Spool::new(file, &RECORDING));
        let excerpt = Excerpt {
            path: path.to_owned(),
            spool: spool.map_err(|error| RECORDING.unwritable(path, &error))?,
        };
        excerpt.append(header, true)?;
        let mut recording = Recording::in_file(path, file)?;
        (recording.run_options.seat, recording.wrapping.resumed) = (Some(seat), resumed);
        Ok((excerpt, recording))
    }

    pub fn append(&self, scenes: &[u8], is_urgent: bool) -> Result<()> {
        self.spool.append(scenes, is_urgent).map_err(|error| RECORDING.unwritable(&self.path, &error))
    }
}
