//! BioSim's XML: controllers, configurations, `generate` and `evolve`.

mod evolution;
mod examples;
mod files;
mod machines;
mod schemas;
mod slides;

use jazzyk_tests::{Jazzyk, root};

/// A controller of one state, which has each behaviour with its weight.
fn one_state(schemas: &str, behaviors: &[(f64, &str)]) -> String {
    let each = |line: fn(usize, f64, &str) -> String| -> String {
        behaviors.iter().enumerate().map(|(index, (weight, it))| line(index, *weight, it)).collect()
    };
    format!(
        "<controller><perceptual_schemas>{schemas}</perceptual_schemas><behaviors>{}</behaviors>\
         <states><state name='ONLY'>{}</state></states></controller>",
        each(|index, _, attributes| format!("<behavior name='B{index}' {attributes}/>")),
        each(|index, weight, _| format!("<behavior weight='{weight}' embedded='B{index}'/>")),
    )
}

fn agent(kind: &str, controller: &str, more: &str) -> String {
    format!("<agent><type>{kind}</type><controller><name>{controller}</name></controller>{more}</agent>")
}

/// `jazzyk config.xml`, with so many ants that start in the middle and have this controller.
fn colony(count: usize, controller: impl AsRef<[u8]>) -> Jazzyk {
    let more = format!("<count>{count}</count><defined_placement locX='0.5' locY='0.5' dirX='1'/>");
    let config = format!("<config><agents>{}</agents></config>", agent("Ants", "Ant", &more));
    Jazzyk::default().file("config.xml", config).file("Ant.xml", controller).arg("config.xml")
}

fn shipped(path: &str) -> String {
    std::fs::read_to_string(root().join("agents").join(path)).unwrap()
}
