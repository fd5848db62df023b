//! `--profile`: counts and time for each line of the source, and how long steps take.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::time::Duration;

use jazzyk_engine::Program;
use jazzyk_syntax::Span;

use super::calls::{Phase, Subject};
use crate::Loaded;

const LONGEST_TEXT: usize = 70;
/// A step's time is kept to this many binary digits, which is better than 1%.
const DIGITS: u32 = 8;

#[derive(Clone, Copy, Default)]
struct Tally {
    time: Duration,
    queries: u64,
    answered: u64,
    updates: u64,
}

pub(super) struct Profile {
    /// By the call's number.
    calls: Vec<Tally>,
    /// Sieves by their first guard, and a module's own calls by its declaration.
    others: BTreeMap<(u32, u32), Duration>,
    /// How many steps took each number of nanoseconds.
    steps: BTreeMap<u64, u64>,
    longest: Duration,
}

impl Profile {
    pub fn new(program: &Program) -> Profile {
        let calls = vec![Tally::default(); program.calls().len()];
        Profile { calls, others: BTreeMap::new(), steps: BTreeMap::new(), longest: Duration::ZERO }
    }

    pub fn count(&mut self, subject: Subject<'_>, program: &Program, time: Duration, has_answer: bool) {
        match subject {
            Subject::Query(call, _) | Subject::Update(call, _) => {
                let (tally, is_query) =
                    (&mut self.calls[call.number as usize], matches!(subject, Subject::Query(..)));
                tally.add(Tally {
                    time,
                    queries: is_query.into(),
                    answered: has_answer.into(),
                    updates: (!is_query).into(),
                });
            }
            Subject::Module(_, Phase::Waiting | Phase::Aside) => {}
            Subject::Module(..) | Subject::Sift(_) => {
                let (_, span, _) = subject.place(program);
                *self.others.entry((span.start, span.end)).or_default() += time;
            }
        }
    }

    pub fn count_step(&mut self, time: Duration) {
        let nanoseconds = time.as_nanos() as u64;
        let dropped = (u64::BITS - nanoseconds.leading_zeros()).saturating_sub(DIGITS);
        *self.steps.entry(nanoseconds >> dropped << dropped).or_default() += 1;
        self.longest = self.longest.max(time);
    }

    /// The dearest line first.
    pub fn table(&self, loaded: &Loaded) -> String {
        let calls = loaded.program.calls().into_iter().map(|call| call.span).zip(self.calls.iter().copied());
        let others = self
            .others
            .iter()
            .map(|(&(start, end), &time)| (Span { start, end }, Tally { time, ..Tally::default() }));
        let mut lines: BTreeMap<_, Tally> = BTreeMap::new();
        for (span, tally) in calls.chain(others) {
            let place = loaded.place_of(span);
            lines.entry((place.path, place.line)).or_default().add(tally);
        }
        let mut lines: Vec<_> = lines.into_iter().filter(|(_, tally)| !tally.time.is_zero()).collect();
        lines.sort_by_key(|(_, tally)| std::cmp::Reverse(tally.time));

        let total: f64 = lines.iter().map(|(_, tally)| tally.time.as_secs_f64()).sum();
        let texts: BTreeMap<_, Vec<_>> =
            loaded.source.files().map(|file| (&*file.path, file.text.lines().collect())).collect();
        let mut table = "        ms  share    queries   answered    updates  line\n".to_owned();
        for ((path, line), Tally { time, queries, answered, updates }) in lines {
            let text = texts.get(path).and_then(|lines| lines.get(line - 1)).map_or("", |text| text.trim());
            let more = if text.chars().count() > LONGEST_TEXT { "…" } else { "" };
            let (milliseconds, share) = (time.as_secs_f64() * 1e3, time.as_secs_f64() / total * 100.0);
            let counts = format!("{queries:>10} {answered:>10} {updates:>10}");
            let _ = writeln!(
                table,
                "{milliseconds:>10.3} {share:>5.1}% {counts}  {}:{line}: {text:.LONGEST_TEXT$}{more}",
                path.display()
            );
        }
        let steps: u64 = self.steps.values().sum();
        let [median, high, longest] =
            [self.rank(steps.div_ceil(2)), self.rank(steps - steps / 100), self.longest.as_nanos() as u64]
                .map(|nanoseconds| nanoseconds as f64 / 1e3);
        table
            + &format!(
                "steps: {steps}; median {median:.2} µs; 99th percentile {high:.2} µs; longest {longest:.2} µs"
            )
    }

    /// The time of the step that is this far up from the quickest, counting from 1.
    fn rank(&self, rank: u64) -> u64 {
        let mut below = 0;
        let reaches = |(_, count): &(&u64, &u64)| {
            below += **count;
            below >= rank
        };
        self.steps.iter().find(reaches).map_or(0, |(time, _)| *time)
    }
}

impl Tally {
    fn add(&mut self, other: Tally) {
        self.time += other.time;
        self.queries += other.queries;
        self.answered += other.answered;
        self.updates += other.updates;
    }
}
