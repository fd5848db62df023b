//! Definition 3, with the language's additions, as sets. It shares no code with the engine.

use std::collections::{BTreeMap, BTreeSet};

use crate::programs::{Mst, Operand, Query};
use crate::rig::Deed;

type State = u8;
type Bindings = BTreeMap<char, i64>;
/// Each is a sequence of updates; `skip` is the empty one.
pub type Updates = BTreeSet<Vec<Deed>>;

fn value(operand: Operand, bindings: &Bindings) -> i64 {
    match operand {
        Operand::Number(number) => number,
        Operand::Variable(name) => bindings[&name],
    }
}

fn answers(query: &Query, state: State, bindings: &Bindings) -> Vec<Bindings> {
    let only_if = |truth: bool| Vec::from_iter(truth.then(|| bindings.clone()));
    match query {
        Query::Constant(truth) => only_if(*truth),
        Query::Has(Operand::Variable(name)) if !bindings.contains_key(name) => {
            let members = (0..3).filter(|member| state >> member & 1 == 1);
            members.map(|member| bindings.clone().into_iter().chain([(*name, member)]).collect()).collect()
        }
        Query::Has(operand) => only_if(state >> value(*operand, bindings) & 1 == 1),
        Query::Not(inner) => only_if(answers(inner, state, bindings).is_empty()),
        Query::And(parts) => parts.iter().fold(only_if(true), |so_far, part| {
            so_far.iter().flat_map(|bindings| answers(part, state, bindings)).collect()
        }),
        Query::Or(sides) => {
            let (shared, mut seen) = (query.variables(&bindings.keys().copied().collect()), BTreeSet::new());
            let mut all: Vec<_> = sides.iter().flat_map(|side| answers(side, state, bindings)).collect();
            all.iter_mut().for_each(|answer| answer.retain(|name, _| shared.contains(name)));
            all.retain(|answer| seen.insert(answer.clone()));
            all
        }
    }
}

fn enabled(mst: &Mst, state: State, bindings: &Bindings) -> bool {
    match mst {
        Mst::Sequence(parts) | Mst::Choice(parts) | Mst::First(parts) => {
            parts.iter().any(|part| enabled(part, state, bindings))
        }
        Mst::When { query, then, otherwise, .. } => match &answers(query, state, bindings)[..] {
            [] => enabled(otherwise, state, bindings),
            answers => answers.iter().any(|answer| enabled(then, state, answer)),
        },
        _ => true,
    }
}

/// With `picky`, only what is enabled is picked, as by default.
pub fn yields(mst: &Mst, state: State, bindings: &Bindings, picky: bool) -> Updates {
    let skip = || Updates::from([vec![]]);
    let one_of = |options: Vec<(&Mst, &Bindings)>| {
        let options = options.into_iter().filter(|(mst, bindings)| !picky || enabled(mst, state, bindings));
        let updates: Updates =
            options.flat_map(|(mst, bindings)| yields(mst, state, bindings, picky)).collect();
        if updates.is_empty() { skip() } else { updates }
    };
    let in_turn = |parts: Vec<(&Mst, &Bindings)>| {
        parts.into_iter().fold(skip(), |so_far, (mst, bindings)| {
            let continuations = |first: Vec<Deed>| {
                let flip =
                    |state, deed: &Deed| if let Deed::Flip(bit) = deed { state ^ 1 << bit } else { state };
                let has_exited = first.contains(&Deed::Exit);
                let seconds = if has_exited {
                    skip()
                } else {
                    yields(mst, first.iter().fold(state, flip), bindings, picky)
                };
                seconds.into_iter().map(move |second| [first.clone(), second].concat())
            };
            so_far.into_iter().flat_map(continuations).collect()
        })
    };
    match mst {
        Mst::Skip => skip(),
        Mst::Exit => [vec![Deed::Exit]].into(),
        Mst::Flip(operand) => [vec![Deed::Flip(value(*operand, bindings))]].into(),
        Mst::Say(operand) => [vec![Deed::Say(value(*operand, bindings))]].into(),
        Mst::Sequence(parts) => in_turn(parts.iter().map(|part| (part, bindings)).collect()),
        Mst::Choice(parts) => one_of(parts.iter().map(|part| (part, bindings)).collect()),
        Mst::First(parts) => one_of(Vec::from_iter(
            parts.iter().find(|part| enabled(part, state, bindings)).map(|part| (part, bindings)),
        )),
        Mst::When { each, query, then, otherwise } => {
            let answers = answers(query, state, bindings);
            let options = answers.iter().map(|answer| (&**then, answer)).collect();
            match (answers.is_empty(), each) {
                (true, _) => yields(otherwise, state, bindings, picky),
                (false, false) => one_of(options),
                (false, true) => in_turn(options),
            }
        }
    }
}
