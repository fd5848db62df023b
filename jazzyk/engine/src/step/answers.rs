//! The answers of a query.

use foldhash::HashSet;
use jazzyk_sdk::Value;
use jazzyk_sdk::host::Sink;
use jazzyk_syntax::Span;
use smallvec::SmallVec;

use super::{Event, Modules, Outcome, Step, Stop};
use crate::program::{Arm, Call, Form, Query, Side};

/// All the answers of one rule's query.
pub(super) struct Rows {
    values: Vec<Value>,
    width: usize,
    pub count: usize,
}

impl Rows {
    pub fn get(&self, row: usize) -> &[Value] {
        &self.values[row * self.width..][..self.width]
    }

    pub fn swap(&mut self, a: usize, b: usize) {
        for column in 0..self.width {
            self.values.swap(a * self.width + column, b * self.width + column);
        }
    }
}

/// The answers of one part of a join that are yet to be tried.
struct Cursor {
    /// Where its answers start in the join's buffer.
    start: usize,
    next: usize,
    count: usize,
}

/// The rows of a union so far: those from `first` on in its output.
struct Seen {
    first: usize,
    width: usize,
    hashed: HashSet<Vec<Value>>,
}

impl Seen {
    /// Whether the last row repeats an earlier one. The first few are searched in place, which allocates nothing.
    fn has_last_row(&mut self, out: &[Value]) -> bool {
        const SEARCHED: usize = 16;
        let (earlier, last) = out[self.first..].split_at(out.len() - self.first - self.width);
        earlier.chunks(self.width).take(SEARCHED).any(|row| row == last)
            || earlier.len() >= SEARCHED * self.width && !self.hashed.insert(last.to_vec())
    }
}

enum Failure<E> {
    Module(E),
    TooMany,
}

impl<E> Failure<E> {
    fn at(self, rule: Span) -> Stop<E> {
        match self {
            Failure::Module(error) => Stop::Module(error),
            Failure::TooMany => Stop::TooManyAnswers(rule),
        }
    }
}

type Count<M> = Result<usize, Failure<<M as Modules>::Error>>;

fn take(value: &mut Value) -> Value {
    std::mem::replace(value, Value::Bool(false))
}

/// As `truncate`, but a number costs no call to drop it.
#[inline(always)]
fn cut(values: &mut Vec<Value>, length: usize) {
    while values.len() > length {
        match values.pop() {
            Some(plain @ (Value::Bool(_) | Value::Int(_) | Value::Float(_))) => std::mem::forget(plain),
            owner => drop(owner),
        }
    }
}

impl<M: Modules> Step<'_, M> {
    /// The answers that a rule picks from.
    pub(super) fn rows(&mut self, arm: &Arm) -> Outcome<Rows, M> {
        let width = arm.query.width;
        // Answers that bind nothing are all alike, unless the rule runs once for each.
        let wanted = if width == 0 && !arm.each { 1 } else { usize::MAX };
        let mut values = if width == 0 { Vec::new() } else { self.buffer() };
        match self.answers(&arm.query, wanted, &mut values) {
            Ok(count) => Ok(Rows { values, width, count }),
            Err(failure) => Err(failure.at(arm.span)),
        }
    }

    pub(super) fn some_answers(
        &mut self,
        query: &Query,
        wanted: usize,
        rule: Span,
    ) -> Outcome<Vec<Vec<Value>>, M> {
        let mut values = Vec::new();
        let count = self.answers(query, wanted, &mut values).map_err(|failure| failure.at(rule))?;
        let rows = Rows { values, width: query.width, count };
        Ok((0..count).map(|row| rows.get(row).to_vec()).collect())
    }

    /// The first answer of a conjunction.
    pub(super) fn first_of_all(&mut self, parts: &[Query], rule: Span) -> Outcome<Option<Vec<Value>>, M> {
        let mut values = Vec::new();
        let count = self.join(parts, 1, &mut values).map_err(|failure| failure.at(rule))?;
        Ok((count > 0).then_some(values))
    }

    /// Does `action` with copies of these values bound.
    pub(super) fn with_bound<T>(&mut self, values: &[Value], action: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.state.bindings.len();
        self.state.bindings.extend_from_slice(values);
        let result = action(self);
        cut(&mut self.state.bindings, depth);
        result
    }

    /// Does `action` with one answer bound. An answer can be used once.
    pub(super) fn with_answer<T>(
        &mut self,
        rows: &mut Rows,
        row: usize,
        action: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let depth = self.state.bindings.len();
        self.state.bindings.extend(rows.values[row * rows.width..][..rows.width].iter_mut().map(take));
        let result = action(self);
        cut(&mut self.state.bindings, depth);
        result
    }

    pub(super) fn release(&mut self, rows: Rows) {
        self.recycle(rows.values);
    }

    fn buffer(&mut self) -> Vec<Value> {
        self.state.spare.pop().unwrap_or_default()
    }

    #[inline]
    fn recycle(&mut self, mut buffer: Vec<Value>) {
        if buffer.capacity() > 0 {
            cut(&mut buffer, 0);
            self.state.spare.push(buffer);
        }
    }

    /// Appends up to `wanted` answers to `out`, and counts them.
    fn answers(&mut self, query: &Query, wanted: usize, out: &mut Vec<Value>) -> Count<M> {
        let wanted = wanted.min(self.state.max_answers.saturating_add(1));
        let count = match &query.form {
            Form::Constant(truth) => usize::from(*truth),
            Form::Call(call) => self.ask(call, wanted, out).map_err(Failure::Module)?,
            Form::Not(inner) => {
                let start = out.len();
                let count = self.answers(inner, 1, out)?;
                out.truncate(start);
                1 - count
            }
            Form::And(parts) => self.join(parts, wanted, out)?,
            Form::Or(sides) => self.union(sides, query.width, wanted, out)?,
        };
        if count > self.state.max_answers { Err(Failure::TooMany) } else { Ok(count) }
    }

    /// As `answers`, for one module's query.
    #[inline]
    pub(super) fn ask(
        &mut self,
        call: &Call,
        wanted: usize,
        out: &mut Vec<Value>,
    ) -> Result<usize, M::Error> {
        let (start, bindings) = (out.len(), &self.state.bindings);
        let mut sink = Sink { values: out, count: 0, wanted };
        match self.state.memory.has_answer(call) {
            Some(false) => {}
            Some(true) if call.output_names.is_empty() && wanted == 1 => sink.count = 1,
            _ => {
                self.modules.query(call, bindings, &mut sink)?;
                self.state.memory.remember(call, sink.count > 0);
            }
        }
        let (answers, count) = (&sink.values[start..], sink.count);
        self.modules.observe(Event::Answered { call, bindings, answers, count, is_cut: count == wanted });
        Ok(count)
    }

    /// Backtracks with a stack of its own, since a chain of `and` may be of any length.
    #[inline(never)]
    fn join(&mut self, parts: &[Query], wanted: usize, out: &mut Vec<Value>) -> Count<M> {
        let depth = self.state.bindings.len();
        let mut pending = self.buffer();
        let mut cursors: SmallVec<[Cursor; 8]> = SmallVec::new();
        let mut count = 0;
        'search: loop {
            if let Some(part) = parts.get(cursors.len()) {
                // Any answer of the last part completes one of the whole. Where one answer is enough, so is
                // one of a part that binds nothing.
                let is_last = cursors.len() + 1 == parts.len();
                let needed =
                    if is_last || (wanted == 1 && part.width == 0) { wanted - count } else { usize::MAX };
                let start = pending.len();
                cursors.push(Cursor { start, next: 0, count: self.answers(part, needed, &mut pending)? });
            } else {
                out.extend_from_slice(&self.state.bindings[depth..]);
                count += 1;
                if count == wanted {
                    break;
                }
            }
            loop {
                let level = cursors.len();
                let Some(cursor) = cursors.last_mut() else { break 'search };
                let (width, bindings) = (parts[level - 1].width, &mut self.state.bindings);
                if cursor.next > 0 {
                    cut(bindings, bindings.len() - width);
                }
                if cursor.next < cursor.count {
                    bindings
                        .extend(pending[cursor.start + cursor.next * width..][..width].iter_mut().map(take));
                    cursor.next += 1;
                    break;
                }
                cut(&mut pending, cursor.start);
                cursors.pop();
            }
        }
        cut(&mut self.state.bindings, depth);
        self.recycle(pending);
        Ok(count)
    }

    #[inline(never)]
    fn union(&mut self, sides: &[Side], width: usize, wanted: usize, out: &mut Vec<Value>) -> Count<M> {
        // With no variable in common there is only one distinct answer.
        let wanted = if width == 0 { 1 } else { wanted };
        let mut seen = Seen { first: out.len(), width, hashed: HashSet::default() };
        let mut values = self.buffer();
        let mut count = 0;
        'sides: for side in sides {
            values.clear();
            let found = self.answers(&side.query, if wanted == 1 { 1 } else { usize::MAX }, &mut values)?;
            for row in 0..found {
                let start = out.len();
                out.extend(
                    side.shared.iter().map(|column| take(&mut values[row * side.query.width + column])),
                );
                if count > 0 && seen.has_last_row(out) {
                    out.truncate(start);
                    continue;
                }
                count += 1;
                if count == wanted {
                    break 'sides;
                }
            }
        }
        self.recycle(values);
        Ok(count)
    }
}
