//! The state for people to read: the plan tree, then the objects and facts.

use jazzyk_planner::Ban;
use jazzyk_sdk::Result;

use crate::agenda::Agenda;
use crate::frame::Purpose;
use crate::knowledge::literal;
use crate::queries::steps;
use crate::vocabulary::Subject;

pub fn describe(agenda: &mut Agenda) -> Result<String> {
    let mut lines = vec![format!("status {}", agenda.status()?)];
    let knowledge = &agenda.knowledge;
    lines.extend(agenda.goal.iter().map(|part| format!("wanted {}", knowledge.condition_value(part))));
    for frame in &agenda.frames {
        let purpose = if frame.purpose == Purpose::Detour { "detour" } else { "goal" };
        let layer = format!("layer {} ({})", frame.layer + 1, knowledge.model.layers[frame.layer].name);
        let goals: Vec<_> =
            frame.goals.iter().map(|goal| knowledge.condition_value(goal).to_string()).collect();
        lines.push(format!("{layer} {purpose} {}", goals.join(", ")));
        lines.extend(
            steps(frame, knowledge).map(|row| format!("{layer} step {} {} {}", row[1], row[2], row[3])),
        );
        lines.extend(frame.bans.iter().map(|ban| match ban {
            Ban::Step(step) => format!("{layer} avoids {}", knowledge.step_value(frame.layer, step)),
            Ban::Change(change) => {
                format!("{layer} cannot reach {}", knowledge.condition_value(&literal(change)))
            }
        }));
    }
    lines.extend(agenda.events.iter().map(|event| format!("event {event}")));
    let objects = knowledge.world.objects().iter();
    let objects =
        objects.flat_map(|(object, kinds)| kinds.iter().map(move |&it| (Subject::Type(it), vec![object])));
    let costs = knowledge.world.values(&[]).map(|(key, _)| (Subject::Function(key[0]), key[1..].to_vec()));
    let known = objects.chain(knowledge.plain_facts()).chain(costs);
    lines.extend(known.map(|(subject, objects)| knowledge.fact(subject, &objects).to_string()));
    Ok(lines.join("\n") + "\n")
}
