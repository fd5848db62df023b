//! The predicates that a program can make true, by which a misspelt one in a query is found.

use jazzyk_sdk::{Error, Formula, Origin, Role};

use crate::clauses::Fact;
use crate::limits::Limits;
use crate::symbol::{Map, Predicate, Set};
use crate::syntax::{Kind, Source, Splitter, Statement};
use crate::term::Literal;

/// Each search compares with all names, so a generated program must not have one for every query.
const MOST_SEARCHES: usize = 100;
/// A comparison costs the product of the lengths, and nobody types a longer name.
const LONGEST_NAME: usize = 100;
/// A survey does not know the run's own limit.
const SURVEY: Limits<'static> = Limits::fixed(100, usize::MAX);

#[derive(Default)]
pub struct Vocabulary {
    known: Set<Predicate>,
    /// Some update may add anything, as `add b [{ Percept }]` does.
    is_open: bool,
    /// How many notifications on initialize have not been read. They can be large, so they are left to `prepare`.
    unread: usize,
    meant: Map<Predicate, Option<Predicate>>,
}

impl Vocabulary {
    pub fn survey(&mut self, formula: &Formula<'_>) {
        self.meant.clear();
        match formula.role {
            Role::OnInitialize => self.unread += 1,
            Role::Query => {}
            _ if formula.operator == "del" || self.is_open => {}
            _ => {
                let mut splitter = Splitter::new(Source::new(formula.text, Origin::HERE));
                while let Some(tokens) =
                    splitter.next_statement(SURVEY).inspect_err(|_| self.is_open = true).ok().flatten()
                {
                    self.is_open |= tokens[0].mark() == "#include";
                    self.note(&Statement::new(&splitter.source, tokens, false, |_, _| None));
                }
            }
        }
    }

    /// Takes the setting `file`, or a notification on initialize.
    pub fn note_initial<'a>(&mut self, facts: &[Fact], others: impl Iterator<Item = &'a Statement>) {
        self.unread = self.unread.saturating_sub(1);
        for same in facts.chunk_by(|a, b| a.atom.predicate == b.atom.predicate) {
            self.known.insert(same[0].atom.predicate.clone());
        }
        others.for_each(|statement| self.note(statement));
    }

    fn note(&mut self, statement: &Statement) {
        match &statement.tokens[..] {
            [lone, _] if matches!(lone.kind, Kind::Variable(_)) => self.is_open = true,
            [first, .., name, _, arity, _] if first.mark() == "#defined" => {
                let Kind::Number(arity) = arity.kind else { return };
                let negated = statement.tokens[1].mark() == "-";
                self.known.insert(Predicate {
                    name: statement.text(name).into(),
                    arity: arity as usize,
                    negated,
                });
            }
            [first, ..] if matches!(first.mark(), "#const" | "#program" | "#project" | "#show") => {}
            _ => self.known.extend(statement.outline().defined),
        }
    }

    /// A warning for each predicate of a query that can never hold, and is close to one that can.
    pub fn slips(&mut self, query: &Statement) -> Vec<Error> {
        let is_complete = !self.is_open && self.unread == 0;
        let Some(body) = is_complete.then(|| query.parser().query()).flatten() else { return Vec::new() };
        let elements = body.aggregates.iter().flat_map(|aggregate| &aggregate.elements);
        let literals = body.literals.iter().chain(elements.flat_map(|(_, condition)| condition));
        let atoms = literals.flat_map(|literal| match literal {
            Literal::Atom(_, atom) => std::slice::from_ref(atom),
            Literal::Pool(_, atoms) => atoms,
            Literal::Comparison(..) => &[],
        });
        let unknown: Set<_> =
            atoms.map(|atom| &atom.predicate).filter(|&it| !self.known.contains(it)).collect();
        let warning = |asked: &Predicate| {
            let meant = self.closest(asked)?;
            let name = query.tokens.iter().find(|token| query.text(token) == &*asked.name)?;
            let warning = query.error(format!("no fact or rule of this program makes `{asked}` true"));
            let fix = format!("did you mean `{meant}`? If not, add `#defined {asked}.` on initialize");
            Some(warning.at(name.range.clone()).with_fix(fix))
        };
        unknown.into_iter().filter_map(warning).collect()
    }

    /// The same name with another arity, or else the nearest name with the same arity.
    fn closest(&mut self, asked: &Predicate) -> Option<Predicate> {
        if self.meant.len() >= MOST_SEARCHES || self.meant.contains_key(asked) {
            return self.meant.get(asked)?.clone();
        }
        let distance = |known: &Predicate| {
            if known.name == asked.name {
                return Some((0, known.arity.abs_diff(asked.arity)));
            }
            let (a, b) = (&*asked.name, &*known.name);
            let (longer, is_number) = (a.len().max(b.len()), |end: char| end.is_ascii_digit());
            let allowed = (longer + 1) / 4;
            // `stage1` and `stage2` are a series, not a slip.
            let is_series = a.trim_end_matches(is_number) == b.trim_end_matches(is_number);
            let is_worth_it =
                known.arity == asked.arity && longer <= LONGEST_NAME && a.len().abs_diff(b.len()) <= allowed;
            let edits = (is_worth_it && !is_series)
                .then(|| strsim::osa_distance(&a.to_lowercase(), &b.to_lowercase()))?;
            (edits <= allowed).then_some((1, edits))
        };
        let alike = self.known.iter().filter(|known| known.negated == asked.negated);
        let nearest =
            alike.filter_map(|known| Some((distance(known)?, known))).min_by_key(|(distance, _)| *distance);
        let meant = nearest.map(|(_, known)| known.clone());
        self.meant.entry(asked.clone()).or_insert(meant).clone()
    }
}
