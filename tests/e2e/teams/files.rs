//! What a team's file says, and its mistakes.

use jazzyk_tests::Jazzyk;

use super::{nodes, sorted, team};

const GREETER: &str = "when self mail [{ Me }] then { print io [{ $Me GREETING }], exit }";

#[test]
fn agents_get_their_names_and_macros_and_a_flag_counts_over_the_file() {
    let file = "define = { GREETING = 'hi' }
        [[agent]]\nname = 'node'\nprogram = 'minds/greeter.jz'\ncount = 2
        [[agent]]\nname = 'boss'\nprogram = 'minds/greeter.jz'\ndefine.GREETING = 'good day'
        [[agent]]\nname = 'nobody'\nprogram = 'minds/greeter.jz'\ncount = 0";
    let files = Jazzyk::default().file("far/team.toml", file).file("far/minds/greeter.jz", GREETER);
    let run = files.arg("far/team.toml").run().has_status(0);
    assert_eq!(sorted(&run.stdout), ["boss good day", "node(0) hi", "node(1) hi"]);
    let run = run.then().args("far/team.toml -D GREETING=yo").run();
    assert_eq!(sorted(&run.stdout), ["boss yo", "node(0) yo", "node(1) yo"]);
}

#[test]
fn an_agents_setting_counts_over_the_teams_and_its_path_is_beside_the_file() {
    let file = "settings = { asp.file = 'all.lp' }
        [[agent]]\nname = 'a'\nprogram = 'mind.jz'
        [[agent]]\nname = 'b'\nprogram = 'mind.jz'\nsettings = { 'beliefs.file' = 'own.lp' }";
    let mind = "declare module beliefs as asp
        when self mail [{ Me }] and |=beliefs [{ from(X) }] then print io [{ $Me $X }], exit";
    let files = [("team.toml", file), ("mind.jz", mind), ("all.lp", "from(all)."), ("own.lp", "from(own).")];
    let files =
        files.iter().fold(Jazzyk::default(), |it, (name, text)| it.file(&format!("far/{name}"), text));
    files.args("far/team.toml --lockstep").run().prints("a all\nb own\n").has_status(0);
}

#[test]
fn a_program_is_loaded_once_however_many_run_it() {
    let file = "[[agent]]\nname = 'a'\nprogram = 'p.jz'\ncount = 50\n[[agent]]\nname = 'b'\nprogram = 'p.jz'";
    let run =
        team(file).file("p.jz", "syscmd(`echo >> loads') exit").arg("--allow-shell").run().has_status(0);
    assert_eq!(std::fs::read_to_string(run.folder().join("loads")).unwrap(), "\n");
}

#[test]
fn several_programs_are_dealt_out_evenly_and_by_the_seed() {
    let deal = |seed: u32| {
        team("lockstep = true\n[[agent]]\nname = 'n'\nprogram = ['a.jz', 'b.jz']\ncount = 20")
            .file("a.jz", "print io [{ a }], exit")
            .file("b.jz", "print io [{ b }], exit")
            .args(&format!("--seed {seed}"))
            .run()
            .stdout
    };
    assert_eq!((deal(1).matches('a').count(), deal(1).matches('b').count()), (10, 10));
    assert_eq!(deal(1), deal(1));
    assert_ne!(deal(1), deal(2));
}

#[test]
fn a_file_as_windows_saves_it_is_the_same_team() {
    let text = "\u{feff}# né\r\n[[agent]]\r\n\tname = \"a\"\r\n\tprogram = \"a.jz\"\r\n";
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf16] {
        let files = Jazzyk::default().file("TEAM.TOML", bytes).file("a.jz", GREETER);
        files.args("TEAM.TOML -D GREETING=hi").run().prints("a hi\n").has_status(0);
    }
}

#[test]
fn mistakes_are_located() {
    const A: &str = "[[agent]]\nname = 'a'\nprogram = 'a.jz'\n";
    let mistakes = [
        String::new(),
        "[[agent]\nname = 'a'".into(),
        "[[agent]]\nname = “a”".into(),
        "[[agent]]\nname =\u{a0}'a'".into(),
        "[[agents]]\nname = 'a'".into(),
        "[[agent]]\nname = 'Big Bot'\nprogramme = 'a.jz'\ncount = -1\nrestart = 'yes'\nrate = 0".into(),
        "[[agent]]\nname = 'a'\nprogram = 'gone.jz'".into(),
        "[[agent]]\nname = 'a'\nprogram = 'team.toml'".into(),
        format!("{A}{A}"),
        format!("{A}count = 9_000_000_000"),
        format!("{A}settings = {{ capacity = 3 }}"),
        format!("{A}settings = {{ mail.capacty = 3 }}"),
        format!("{A}settings = {{ mail.capacity = 'many' }}"),
        format!("settings = {{ mial.capacity = 3 }}\n{A}"),
        format!("version = 2\nnew = true\n{A}"),
    ];
    let shown = mistakes.map(|file| {
        let checked =
            Jazzyk::default().file("team.toml", &file).file("a.jz", GREETER).args("check team.toml");
        checked.run().has_status(2).says(&["team.toml:"]).stderr
    });
    insta::assert_snapshot!(shown.join("----\n"));
}

#[test]
fn no_agent_starts_while_any_program_is_wrong() {
    let file = "[[agent]]\nname = 'a'\nprogram = 'a.jz'\n[[agent]]\nname = 'b'\nprogram = 'b.jz'";
    let files = team(file).file("a.jz", GREETER).file("b.jz", "print io [{ $Nothing }]");
    files.run().prints("").has_status(2).says(&["b.jz:1:"]);
}

#[test]
fn flags_that_do_not_fit_are_refused() {
    Jazzyk::agent("exit").arg("--lockstep").run().has_status(2).says(&["this is one agent"]);
    nodes(2, GREETER).args("--only node(0)").run().has_status(2).says(&["--broker"]);
    nodes(2, GREETER).args("--only nodes").run().has_status(2).says(&["no agent `nodes`"]);
    nodes(2, GREETER).arg("--profile").run().has_status(2).says(&["--agent NAME"]);
    Jazzyk::default().file("team.toml", "").args("test team.toml").run().has_status(2).says(&["is a team"]);
    nodes(3, GREETER).args("--max-agents 2").run().has_status(2).says(&["team.toml:2:", "limit of 2"]);
}

#[test]
fn a_key_in_the_wrong_place_is_told_where_it_belongs() {
    let file =
        "count = 2\nseed = 1\n[[agent]]\nname = 'a'\nprogram = 'p.jz'\nlockstep = true\nmacros = { A = 1 }";
    let errors = team(file).run().has_status(2).stderr;
    for fix in ["below an `[[agent]]` line", "as --seed", "to the top of the file", "did you mean `define`?"]
    {
        assert!(errors.contains(fix), "{errors}");
    }
}
