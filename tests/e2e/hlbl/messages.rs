//! What is said about a faulty hierarchy, word for word.

use super::files;

macro_rules! messages {
    ($($name:ident: $status:literal, $command:literal, $hierarchy:literal;)*) => {$(
        #[test]
        fn $name() {
            let outcome = files($hierarchy, "-").args($command).arg("h.hlbl").run().has_status($status);
            insta::assert_snapshot!(format!("{}\n---\n{}", $hierarchy, outcome.stderr));
        }
    )*};
}

messages! {
    misspelt_choice: 2, "check --library lib.jz",
        "behavior Lifted_Straight endswhen a action do_x following Tilted following_resolution r end\n\
         behavior Tilted endswhen b action do_x following Lifted_Straight following_resolution r end\n\
         resolution r cond a choice Tilted cond b choice Lift_straight end";
    misspelt_choice_with_no_library: 2, "check",
        "behavior Lifted_Straight endswhen a action do_x following Lifted_Straight following_resolution r end\n\
         resolution r cond b choice Lift_straight end";
    no_library: 2, "check", "behavior R endswhen a action do_x end";
    unknown_names: 2, "check --library lib.jz",
        "behavior R\n  children Wander Nothing\n  child_resolution RANDON\n  endswhen hungry\n  finalize sat_a\nend\n\
         behavior Wonder action do_x end";
    misspelt_keywords: 2, "check --library lib.jz",
        "behavior R\n  children do_x\n  endwhen a || b\n  acton do_x\nend\nbehavoir S action do_x end";
    other_operators: 2, "check --library lib.jz",
        "behavior R\n  startswhen a and b\n  endswhen a — b\n  action do_x(1)\nend\nresolution r\n  cond not a choice R\nend";
    missing_parts: 2, "check --library lib.jz",
        "behavior R\n  endswhen (a ||\n  action\nend\nbehavior S action do_x\nresolution r cond a end /* the end";
    early_end: 2, "check --library lib.jz", "behavior R\n  children do_x do_y end\n  child_resolution RANDOM\nend";
    given_twice: 2, "check --library lib.jz", "behavior R\n  endswhen a\n  endswhen b\n  action do_x\nend";
    defined_twice_or_idle: 2, "check --library lib.jz",
        "behavior R children S following_resolution RANDOM end\nbehavior S action do_x end\nbehavior S end";
    wrong_sorts: 2, "check --library lib.jz", "behavior R endswhen do_x action a end";
    no_behaviour: 2, "check --library lib.jz", "// nothing";
    missing_include: 2, "check --library lib.jz", "include \"none.hlbl\"\nbehavior R action do_x end";
    unused_parts: 0, "check --library lib.jz",
        "behavior R children do_x do_y child_resolution r end\nbehavior Lost action do_x end\n\
         resolution r cond a choice do_x cond b choice Lost end\nresolution spare cond a choice R end";
    names_that_cpp_cannot_have: 2, "export --cpp implicit",
        "behavior R startswhen busy endswhen default initialize busy action go-on end";
}

#[test]
fn a_condition_that_is_nested_too_deep_is_refused() {
    let hierarchy = format!("behavior R action do_x endswhen {}a end", "!(".repeat(100_000));
    let outcome = files(&hierarchy, "-").args("check h.hlbl --library lib.jz").run();
    outcome.has_status(2).says(&["nested more than 1000 deep", "--max-nesting N"]);
}

#[test]
fn only_a_hierarchy_is_exported() {
    files("", "-").args("export lib.jz --cpp explicit").run().has_status(2).says(&["is not an HLBL file"]);
}
