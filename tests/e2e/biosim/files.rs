//! Files as people save them, mistakes in them, and the XSD.

use std::fs;
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;

use jazzyk_tests::{Jazzyk, Outcome, root};

use super::{agent, colony, one_state, shipped};
use crate::arena::{TRACKS, measure, tracks};

fn check(text: impl AsRef<[u8]>) -> Outcome {
    Jazzyk::default().file("it.xml", text).args("check it.xml").run()
}

fn state_of(controller: impl AsRef<[u8]>) -> String {
    tracks(&colony(1, controller).args(TRACKS).args("--steps 1").run())[1].state.clone()
}

fn named(state: &str) -> String {
    one_state("", &[(1.0, "type='stop'")]).replace("ONLY", state)
}

#[test]
fn the_declared_encoding_is_honoured() {
    let declared = |encoding: &str, name: &[u8]| {
        let text = format!("<?xml version='1.0' encoding='{encoding}'?>\r\n{}", named("@"));
        let (before, after) = text.split_once('@').unwrap();
        [before.as_bytes(), name, after.as_bytes()].concat()
    };
    for (encoding, bytes, name) in [
        ("UTF-8", "Rückweg".as_bytes(), "Rückweg"),
        ("ISO-8859-1", b"R\xFCckweg", "Rückweg"),
        ("iso-8859-2", b"\xE8ek\xE1", "čeká"),
        ("windows-1251", b"\xE4\xEE\xEC", "дом"),
        ("Shift_JIS", b"\x91\x83", "巣"),
    ] {
        assert_eq!(state_of(declared(encoding, bytes)), name);
    }
    let text = String::from_utf8(declared("UTF-16", "čeká".as_bytes())).unwrap();
    for text in [format!("\u{feff}{text}"), text] {
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            assert_eq!(state_of(Vec::from_iter(text.encode_utf16().flat_map(order))), "čeká");
        }
    }
    check(declared("UTF-8", b"R\xFCckweg")).has_status(2).says(&["it.xml:2:", "name its encoding"]);
    check(declared("Shift_JIS", b"\xFF")).has_status(2).says(&["it.xml:2:", "not valid Shift_JIS"]);
    check(declared("klingon", b"A")).has_status(2).says(&["it.xml:1:31", "encoding is not known"]);
}

#[test]
fn line_ends_tabs_the_title_and_the_case_of_keywords_change_nothing() {
    let run = |change: fn(String) -> String| {
        let [config, ant] =
            ["config", "SpiralAnt"].map(|name| change(shipped(&format!("spiral-ant/{name}.xml"))));
        let jazzyk = Jazzyk::default().file("config.xml", config).file("SpiralAnt.xml", ant);
        tracks(&jazzyk.args("config.xml --seed 1 --steps 60").args(TRACKS).run())
    };
    let changes: [fn(String) -> String; 4] = [
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")),
        |text| text.replace('\n', "\r").replace("  ", "\t").replace("ThreeHomes", "Renamed"),
        |text| {
            text.replace("behavior", "Behaviour")
                .replace("type", "TYPE")
                .replace("weighted_sum", "Weighted Sum")
        },
        |text| {
            text.replace(
                " version=\"1\">",
                " xmlns='urn:x' xmlns:s='urn:y' s:noNamespaceSchemaLocation='b.xsd'>",
            )
        },
    ];
    let clean = run(|text| text);
    assert!(changes.into_iter().all(|change| run(change) == clean));
}

#[test]
fn a_name_stays_text() {
    assert_eq!(state_of(named("a }] $X `dnl&apos; \\ /* [{")), "a }] $X `dnl' \\ /* [{");
}

#[test]
fn no_external_entity_is_fetched() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let url = format!("http://{}/it", listener.local_addr().unwrap());
    for source in ["other.txt", &url] {
        let text = format!("<!DOCTYPE c [\n<!ENTITY x SYSTEM '{source}'>]>{}", named("&x;"));
        let outcome = colony(1, text).file("other.txt", "FROM_OUTSIDE").run().has_status(2);
        assert!(
            !outcome.says(&["Ant.xml:2:", "external entity is not read"]).stderr.contains("FROM_OUTSIDE")
        );
    }
    assert_eq!(state_of(format!("<!DOCTYPE c SYSTEM '{url}' [<!ENTITY x 'OWN'>]>{}", named("&x;"))), "OWN");
    assert!(listener.accept().is_err());
}

#[test]
fn entities_and_nesting_are_bounded() {
    let with = |entities: &str, name: &str| format!("<!DOCTYPE c [{entities}]>\n{}", named(name));
    let tenfold =
        (1..10).map(|level| format!("<!ENTITY e{level} '{}'>", format!("&e{};", level - 1).repeat(10)));
    let attributes: String = (0..300).map(|number| format!(" a{number}='1'")).collect();
    for text in [
        with(&format!("<!ENTITY e0 'ha'>{}", tenfold.collect::<String>()), "&e9;"),
        with("<!ENTITY a '&b;'><!ENTITY b '&a;'>", "&a;"),
        with(&format!("<!ENTITY a '{}'>", "a".repeat(50_000)), &"&a;".repeat(50_000)),
        "<a b='/>'><!-- </a> -->".repeat(50_000),
        format!("<a{attributes}/>"),
    ] {
        check(text).has_status(2).says(&["it.xml:", "past the limit"]);
    }
}

/// In which of the spiral ant's files, what is replaced by what, what `check` says, and whether the XSD sees it too.
const MISTAKES: &[(&str, &str, &str, &str, bool)] = &[
    ("SpiralAnt", "to=\"LEAVING\"", "to=\"LEAVIN\"", "did you mean `LEAVING`?", true),
    ("SpiralAnt", "from=\"LEAVING\"", "from=\"NOWHERE\"", "there is no state `NOWHERE`", true),
    ("SpiralAnt", "trigger=\"OTHERWISE\"", "trigger=\"otherwise\"", "did you mean `OTHERWISE`?", true),
    ("SpiralAnt", ">DECIDING<", ">DECIDIN<", "there is no state", true),
    ("SpiralAnt", "embedded=\"STAND\"", "embedded=\"SIT\"", "there is no behavior `SIT`", true),
    ("SpiralAnt", "target=\"STONES\"", "target=\"HOMEBASE\"", "add <schema name=\"HOMEBASE\"", true),
    ("SpiralAnt", "p1=\"0.5\"", "p1=\"1.5\"", "must be a probability, from 0 to 1", true),
    ("SpiralAnt", "duration=\"2\"", "duration=\"-2\"", "must be a number from 0", true),
    ("SpiralAnt", "timeout=\"0.5\"", "timeout=\"0,5\"", "no comma", true),
    ("SpiralAnt", "weight=\"0.6\"", "weight=\"1e999\"", "must be a number from -1e9", true),
    ("SpiralAnt", "weight=\"0.6\"", "weight=\"NaN\"", "must be a number from -1e9", false),
    ("SpiralAnt", "p2=\"0.008\"", "p2=\"0.08\"", "no more than `p1`", false),
    ("SpiralAnt", " p2=\"0.008\"", "", "needs `p2`", false),
    ("SpiralAnt", "type=\"spiral\"", "type=\"spirral\"", "did you mean `spiral`?", true),
    ("SpiralAnt", "reset-when", "reset-wen", "did you mean `reset-when`?", true),
    ("SpiralAnt", "name=\"ONE_IN_TWO\"", "name=\"ONE_IN_THREE\"", "already", true),
    ("SpiralAnt", "type=\"stop\"", "type=“stop”", "straight quotes", true),
    ("SpiralAnt", "</triggers>", "</trigger>", "still open", true),
    ("SpiralAnt", "<controller version=\"1\"", "<controller version=\"2\"", "the only format", true),
    ("config", "locX=\"0.85\"", "locX=\"85\"", "outside the arena", false),
    ("config", "<count>4", "<count>4.5", "a whole number", true),
    ("config", "<radius>0.007", "<radius>-1", "must be a number from 0", true),
    ("config", "<radius>0.007", "<radius>7", "to fit into the arena", false),
    ("config", "<appName>", "<output tracks='it.xml'/><appName>", "could overwrite", false),
    ("config", "<appName>", "<output summary='Lib.JZ'/><appName>", "could overwrite", false),
    ("config", ">SpiralAnt<", ">spiralant<", "did you mean `SpiralAnt.xml`?", false),
    ("config", "tick=\"0.1\"", "tick=\"0\"", "must be a number from 1e-9", true),
    ("config", "<count>4</count>", "<cuont>4</cuont>", "did you mean `count`?", true),
    ("config", "<defined_placement", "<defined placement", "write `<defined_placement`", true),
    ("config", ">SpiralAnt<", ">Absent<", "cannot read `Absent.xml`", false),
];

#[test]
fn each_mistake_is_reported_at_its_line() {
    for (name, right, wrong, said, _) in MISTAKES {
        let text = shipped(&format!("spiral-ant/{name}.xml"));
        let line = 1 + text[..text.find(right).unwrap()].matches('\n').count();
        let jazzyk = Jazzyk::default().file("SpiralAnt.xml", shipped("spiral-ant/SpiralAnt.xml"));
        let outcome = jazzyk.file("it.xml", text.replacen(right, wrong, 1)).args("check it.xml").run();
        outcome.has_status(2).says(&[&format!("it.xml:{line}:"), said]);
    }
}

fn is_valid(file: &Path) -> bool {
    let mut xmllint = Command::new("xmllint");
    xmllint.args(["--noout", "--nonet", "--schema"]).arg(root().join("doc/biosim.xsd")).arg(file);
    let status = xmllint.output().unwrap().status.code();
    // 1 is a file that is not well formed, and 3 one that is not valid. Others are faults of the XSD.
    assert!(matches!(status, Some(0 | 1 | 3 | 4)), "xmllint gave {status:?}");
    status == Some(0)
}

#[test]
#[ignore = "needs xmllint: make test-all"]
fn the_xsd_takes_our_files_and_generated_ones_and_refuses_mistakes() {
    let scratch = Jazzyk::default();
    let is_valid_text = |text: &str| {
        fs::write(scratch.folder().join("it.xml"), text).unwrap();
        is_valid(&scratch.folder().join("it.xml"))
    };
    for example in ["spiral-ant", "school", "foragers"] {
        let files = root().join("agents").join(example).read_dir().unwrap().map(|it| it.unwrap().path());
        let files: Vec<_> = files.filter(|path| path.extension().is_some_and(|it| it == "xml")).collect();
        assert!(files.len() >= 2 && files.iter().all(|file| is_valid(file)), "{example}");
    }
    for seed in 0..10 {
        let generate = Jazzyk::default().arg("generate").arg(root().join("agents/foragers/config.xml"));
        assert!(
            is_valid_text(&generate.args(&format!("--seed {seed} --states 30")).run().stdout),
            "seed {seed}"
        );
    }
    for (name, right, wrong, ..) in MISTAKES.iter().filter(|mistake| mistake.4) {
        assert!(
            !is_valid_text(&shipped(&format!("spiral-ant/{name}.xml")).replacen(right, wrong, 1)),
            "{wrong}"
        );
    }
}

#[test]
fn the_manuals_example_runs() {
    let page = fs::read_to_string(root().join("doc/biosim.md")).unwrap();
    let blocks: Vec<_> =
        page.split("\n```").skip(1).step_by(2).filter_map(|it| it.split_once('\n')).collect();
    let files = blocks.iter().filter_map(|(tag, text)| Some((tag.strip_prefix("xml file=")?, text)));
    let jazzyk = files.fold(Jazzyk::default(), |jazzyk, (name, text)| jazzyk.file(name, text));
    let outcome = jazzyk.args("pond.xml --seed 1").run().has_status(0);
    let (_, shown) = blocks.iter().find(|(tag, _)| *tag == "csv").unwrap();
    assert!(
        outcome.stdout.starts_with(shown.trim_end_matches('…')) && outcome.stderr.is_empty(),
        "{outcome:?}"
    );
    assert!(outcome.folder().join("pond.png").exists());
}

#[test]
fn an_output_that_cannot_be_written_stops_the_run_before_it_starts() {
    for (output, said) in [("tracks='no/t.csv'", "folder does not exist"), ("summary='.'", "it is a folder")]
    {
        let config =
            format!("<config>\n<output {output}/><agents>{}</agents></config>", agent("A", "Ant", ""));
        let outcome = colony(1, named("ONLY")).file("config.xml", config).run();
        outcome.has_status(1).says(&["config.xml:2:", said]).prints("");
    }
}

#[test]
fn check_warns_where_a_controller_and_its_world_do_not_fit() {
    let check = |schema: &str, behavior: &str, x: f64| {
        let config = format!(
            "<config><objects><object><type>Rock</type><solid>true</solid><radius>0.1</radius>\
             <defined_placement locX='0.2' locY='0.5'/></object></objects>\n<agents>{}</agents></config>",
            agent("Ants", "Ant", &format!("<defined_placement locX='{x}' locY='0.5'/>"))
        );
        let schemas =
            format!("<schema name='IT' {schema}/><schema name='UNUSED' type='agents' kind='bees'/>");
        let ant = one_state(&schemas, &[(1.0, &format!("type='{behavior}' target='IT'"))]);
        let jazzyk = Jazzyk::default().file("config.xml", config).file("Ant.xml", ant);
        jazzyk.args("check config.xml").run().has_status(0)
    };
    let (rocks, toward) = ("type='objects' kind='rock'", "linear_attraction");
    for schema in [rocks, "type='agents'", "type='objects' kind='edge'", "type='location' locX='1' locY='0'"]
    {
        assert_eq!(check(schema, toward, 0.5).stderr, "");
    }
    check("type='closest_agent' kind='Ant'", toward, 0.5).says(&["Ant.xml:1:", "did you mean `ants`?"]);
    check("type='location' locX='0.5' locY='80'", toward, 0.5).says(&["Ant.xml:1:", "outside the arena"]);
    check(rocks, "take", 0.5).says(&["Ant.xml:1:", "nothing to take from `rock`"]);
    check(rocks, toward, 0.25).says(&["config.xml:2:", "starts inside a solid `rock`"]);
}

#[test]
fn a_duration_holds_whatever_tick_is_set() {
    let config =
        format!("<config><simulation duration='2'/><agents>{}</agents></config>", agent("A", "Ant", ""));
    for (flags, seconds) in
        [("", 2.0), ("--set arena.tick=0.5", 2.0), ("--set arena.tick=0.5 --steps 3", 1.5)]
    {
        let outcome = colony(1, named("ONLY")).file("config.xml", &config).args(flags).run();
        assert_eq!(measure(&outcome.stdout, "a", "time"), seconds, "{flags}");
    }
}
