//! The listings of the BioSim slides, which lie beside the public test sets, with their typos mended.

use jazzyk_tests::Jazzyk;

use crate::arena::{TRACKS, distance, tracks};
use crate::public_sets::data;

const HOMES: [[f64; 2]; 3] = [[0.2, 0.3], [0.3, 0.1], [0.1, 0.05]];

/// The behaviours are on a slide that was scanned as a table. Only their attributes came through, some twice.
fn behaviors(slides: &str) -> String {
    let table = &slides[slides.find("| BEHAVIOR").unwrap()..];
    let pieces: Vec<_> = table[..table.find("\n\n").unwrap()].split('"').collect();
    let attributes = pieces.chunks_exact(2).filter(|pair| !pair[1].is_empty()).map(|pair| {
        match pair[0].rsplit([' ', '>']).next().unwrap() {
            "name=" | "me=" => format!("/>\n<behavior name='{}'", pair[1]),
            key => format!(" {key}'{}'", pair[1]),
        }
    });
    let text = attributes.collect::<String>() + "/>";
    let mut behaviors: Vec<_> = text.lines().skip(1).collect();
    behaviors.dedup();
    format!("<behaviors>{}</behaviors>", behaviors.concat())
}

/// The section that the slides leave out.
fn perceptual_schemas() -> String {
    let names = ["HOMEBASE_1", "HOMEBASE_2", "HOMEBASE_3", "HOMEBASE"];
    let home = |(name, [x, y]): (&&str, &[f64; 2])| {
        format!("<schema name='{name}' type='location' locX='{x}' locY='{y}'/>")
    };
    format!(
        "<perceptual_schemas>{}<schema name='OBSTACLE' type='objects' kind='obstacle'/>
         <schema name='CLOSEST_ANT' type='closest_agent'/></perceptual_schemas>",
        names.iter().zip(HOMES.iter().cycle()).map(home).collect::<String>()
    )
}

#[test]
#[ignore = "needs the slides, beside the public test sets: make test-all"]
fn the_slides_configuration_and_controllers_run() {
    let slides = std::fs::read_to_string(data("../papers/001_1b9bdee3277f1cdc.txt")).unwrap();
    let listing =
        |part: &str| slides.split("```").skip(1).step_by(2).find(|it| it.contains(part)).unwrap().trim();
    let mended = |sections: &[&str]| {
        let text = format!("<controller>{}{}</controller>", perceptual_schemas(), sections.concat());
        let words = ["MOVE", "TO", "GO", "AVOID", "MAKE", "CHOOSE", "SPIRAL", "TIMEOUT", "START", "HOMEBASE"];
        let text = text.replace("G0_", "GO_").replace("_T0_", "_TO_");
        words
            .iter()
            .fold(text, |text, word| text.replace(&format!("{word} "), &format!("{word}_")))
            .replace("weighted sum", "weighted_sum")
    };
    let run = |config: &str, controller: &str, flags: &str| {
        let jazzyk = Jazzyk::default().file("config.xml", config).file("SpiralAntController.xml", controller);
        jazzyk.args("config.xml --seed 1").args(TRACKS).args(flags).run()
    };
    let three_homes =
        mended(&[&behaviors(&slides), listing("MAKE DECISION"), "</states>", listing("ANT_BUMP")]);
    run(listing("<config>"), &three_homes, "").has_status(2).says(&["write `<defined_placement`"]);
    let config = listing("<config>").replace("defined placement", "defined_placement");

    let rows = tracks(&run(&config, &three_homes, "--steps 50000"));
    assert!(rows[0].at == [0.1, 0.15] && (rows[0].heading - 1_f64.atan()).abs() < 1e-12);
    let arrivals =
        rows.windows(2).filter(|pair| pair[0].state.starts_with("GO_") && pair[1].state == "MAKE_DECISION");
    let arrivals: Vec<_> = arrivals.map(|pair| &pair[0]).collect();
    for (number, home) in (1..).zip(HOMES) {
        let here: Vec<_> = arrivals.iter().filter(|it| it.state == format!("GO_HOME_{number}")).collect();
        assert!(!here.is_empty() && here.iter().all(|it| distance(it.at, home) <= 0.009), "home {number}");
    }
    let pair =
        tracks(&run(&config.replace("<radius>", "<count>2</count><radius>"), &three_homes, "--steps 90"));
    assert!(pair[pair.len() - 2..].iter().all(|it| it.state == "SPIRAL_CONT"));

    let simple = tracks(&run(&config, &mended(&[listing("START MOVE")]), "--steps 2000"));
    assert!(distance(simple[2000].at, HOMES[0]) < 0.001);
}
