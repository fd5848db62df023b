//! A stimulus flows up to the first layer with a rule for it.

use std::sync::Arc;

use jazzyk_planner::model::Response;
use jazzyk_sdk::{Result, Value};

use crate::agenda::{Agenda, layer_value};
use crate::vocabulary::{is_spelt, parts};

pub fn raise(agenda: &mut Agenda, stimulus: &Value) -> Result<()> {
    let (model, (name, values)) = (Arc::clone(&agenda.knowledge.model), parts(stimulus, "a stimulus")?);
    let top = model.layers.len().saturating_sub(1);
    let rules = model
        .layers
        .iter()
        .enumerate()
        .flat_map(|(at, layer)| layer.reactions.iter().map(move |it| (at, it)));
    for (layer, rule) in
        rules.filter(|(_, it)| is_spelt(&it.stimulus, name) && it.parameters.len() == values.len())
    {
        // A rule for a narrower type says nothing of an object that is known already.
        let fits = |(value, kind): (&Value, &u32)| {
            agenda.knowledge.number(value).is_none_or(|object| agenda.knowledge.world.is_a(object, *kind))
        };
        let kinds: Vec<_> = rule.parameters.iter().map(|parameter| parameter.kind).collect();
        if !values.iter().zip(&kinds).all(fits) {
            continue;
        }
        let arguments = agenda.learn(|knowledge| knowledge.objects_of(values, &kinds))?;
        if !agenda.knowledge.view().holds(&rule.precondition, &arguments)? {
            continue;
        }
        agenda.coming.push(Value::term("handled", [layer_value(layer), stimulus.clone()]));
        match &rule.response {
            Response::Continue => {}
            Response::Abort => agenda.abort(layer),
            Response::Goal(goal) => agenda.detour(layer, &model.lowered(goal, &arguments, top)),
            Response::Instead(goal) => agenda.set_goal(vec![model.lowered(goal, &arguments, top)]),
        }
        return Ok(());
    }
    agenda.coming.push(Value::term("ignored", [stimulus.clone()]));
    Ok(())
}
