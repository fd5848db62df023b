//! What clingo has said about recent ground programs.

use jazzyk_sdk::Result;

use super::ground::Ground;
use crate::limits::Limits;
use crate::solver::{Brake, GroundProgram, Literal, Mode, Solved};
use crate::symbol::Map;

/// Which of these atoms hold in this mode.
type Consequences = Map<(Mode, Vec<Literal>), Vec<bool>>;

#[derive(Default)]
pub struct Memory {
    /// `None` for a program with no answer set.
    programs: Map<GroundProgram, Option<Consequences>>,
    /// Roughly, in numbers.
    size: usize,
}

/// A ground program, which clingo gets only once the memory cannot answer.
pub struct Inquiry {
    pub ground: Ground,
    solved: Option<Solved>,
}

impl Inquiry {
    pub fn new(ground: Ground) -> Inquiry {
        Inquiry { ground, solved: None }
    }
}

impl Memory {
    /// About a quarter of a megabyte. A full memory starts again.
    const CAPACITY: usize = 1 << 16;
    const OVERHEAD: usize = 32;

    /// Whether there is room, now, for so much more.
    fn make_room(&mut self, size: usize) -> bool {
        let size = size + Memory::OVERHEAD;
        if size > Memory::CAPACITY / 2 {
            return false;
        }
        if self.size + size > Memory::CAPACITY {
            *self = Memory::default();
        }
        self.size += size;
        true
    }

    pub fn is_consistent(
        &mut self,
        inquiry: &mut Inquiry,
        brake: &Brake,
        limits: Limits<'_>,
    ) -> Result<bool> {
        let program = &inquiry.ground.program;
        if program.size() == 0 {
            return Ok(true);
        }
        if let Some(known) = self.programs.get(program) {
            return Ok(known.is_some());
        }
        if inquiry.solved.is_none() {
            inquiry.solved = Solved::from_ground(program, brake, limits)?;
        }
        if self.make_room(program.size()) {
            self.programs.insert(program.clone(), inquiry.solved.is_some().then(Map::default));
        }
        Ok(inquiry.solved.is_some())
    }

    /// Which of the atoms hold. The program has an answer set.
    pub fn consequences(
        &mut self,
        inquiry: &mut Inquiry,
        question: (Mode, Vec<Literal>),
        brake: &Brake,
        limits: Limits<'_>,
    ) -> Result<Vec<bool>> {
        let program = &inquiry.ground.program;
        if let Some(known) = self.programs.get(program).and_then(|known| known.as_ref()?.get(&question)) {
            return Ok(known.clone());
        }
        if inquiry.solved.is_none() {
            inquiry.solved = Solved::from_ground(program, brake, limits)?;
        }
        let Some(solved) = &mut inquiry.solved else { return Ok(Vec::new()) };
        let holds = solved.consequences(&question.1, question.0, limits)?;
        if self.make_room(2 * holds.len())
            && let Some(Some(known)) = self.programs.get_mut(program)
        {
            known.insert(question, holds.clone());
        }
        Ok(holds)
    }
}
