//! What `check` says of formulas and settings.

use jazzyk_tests::Jazzyk;

#[test]
fn a_wrong_formula_is_located_and_explained() {
    let program = r#"declare module body as nexuiz
when sense body [{ gsp X Y Z }] then skip;
when sense body [{ gps(X, Y, Z) }] then skip;
when sense body [{ gps X Y Z W }] then skip;
when sense body [{ body helth H }] then skip;
when sense body [{ eye wepon Name }] then skip;
when sense body [{ sonar walk Yaw 100 D }] then skip;
when sense body [{ sonar ray 0 120 36 D }] then skip;
when sense body [{ sonar D }] then skip;
when sense body [{ }] then skip;
act body [{ move }];
act body [{ turn up }];
act body [{ turn left Degrees }];
act body [{ use weapon bfg }];
act body [{ say hello! }];
when sense body [{ eye ammo rocket }] then skip;
when sense body [{ body carrying flag green }] then skip
"#;
    insta::assert_snapshot!(Jazzyk::subcommand("check", program).run().has_status(2).stderr);
}

#[test]
fn every_part_of_the_papers_grammar_passes() {
    let program = r#"declare module body as nexuiz(address = "localhost", team = "red", fov = 120)
        when sense body [{ Sensor Part Value }] and sense body [{ Sensor Part Other }]
        then act body [{ Sensor Part Other }];
        when sense body [{ liquid water }] or sense body [{ ground _ }] or sense body [{ compass 0 }]
            or sense body [{ map name "a b" }] or sense body [{ listen chat _ "hi, \" you" }] then {
            act body [{ move forward 200 }], act body [{ turn toward -1 -2.5 3 }], act body [{ jump }],
            act body [{ move forward }], act body [{ turn left }],
            when sense body [{ eye player rocket }] or sense body [{ body picked ammo "rockets" }] then skip,
            act body [{ use once }], act body [{ attack secondary start }], act body [{ say at(1, 2) "x" 3 }]
        }"#;
    assert_eq!(Jazzyk::subcommand("check", program).run().has_status(0).stderr, "");
}

#[test]
fn a_wrong_setting_fails_the_check() {
    let settings = ["address=udp://a:1", "address=a:0", "name=a\"b", "team=green", "fov=360", "timeout=0"];
    for setting in settings {
        let check = Jazzyk::subcommand("check", "declare module body as nexuiz act body [{ jump }]");
        let key = setting.split('=').next().unwrap();
        check.args(&format!("--set body.{setting}")).run().has_status(2).says(&[&format!("`{key}` must be")]);
    }
}
