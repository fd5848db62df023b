//! Whether a steady query had an answer, kept until its module's next update.

use crate::{Call, Program};

pub(super) struct Memory {
    /// For each module: it grows with every update. It starts at 1, since 0 stands for never asked.
    versions: Box<[u64]>,
    /// For each call: the version at which it was asked, times two, plus one if it had an answer.
    asked: Box<[u64]>,
    /// The modules with a notification on cycle, an update that the stepper does not see.
    notified: Box<[usize]>,
}

impl Memory {
    pub fn new(program: &Program) -> Memory {
        let modules = &program.modules;
        Memory {
            versions: vec![1; modules.len()].into(),
            asked: vec![0; program.calls].into(),
            notified: (0..modules.len()).filter(|&module| !modules[module].on_cycle.is_empty()).collect(),
        }
    }

    #[inline]
    pub fn begin_step(&mut self) {
        for &module in &self.notified {
            self.versions[module] += 1;
        }
    }

    #[inline]
    pub fn forget(&mut self, module: usize) {
        self.versions[module] += 1;
    }

    /// Grows with every update.
    pub fn updates(&self) -> u64 {
        self.versions.iter().sum()
    }

    #[inline]
    pub fn has_answer(&self, call: &Call) -> Option<bool> {
        let asked = self.asked[call.number as usize];
        (asked / 2 == self.versions[call.module]).then_some(asked % 2 == 1)
    }

    #[inline]
    pub fn remember(&mut self, call: &Call, has_answer: bool) {
        if call.is_steady {
            self.asked[call.number as usize] = self.versions[call.module] * 2 + u64::from(has_answer);
        }
    }
}
