//! What `jazzyk check` says about names, settings and variables, word for word.

use jazzyk_tests::Jazzyk;

macro_rules! messages {
    ($($name:ident: $status:literal, $arguments:literal, $program:literal;)*) => {$(
        #[test]
        fn $name() {
            let outcome = Jazzyk::subcommand("check", $program).args($arguments).run().prints("").has_status($status);
            insta::assert_snapshot!(format!("{}\n---\n{}", $program, outcome.stderr));
        }
    )*};
}

messages! {
    unknown_type: 2, "", "declare module b as aps\nadd b [{ p }]";
    unknown_module: 2, "", "when |=goals [{ p(X) }] then print io [{ $X }]";
    declared_twice: 2, "", "declare module b as asp\ndeclare module b as rhai";
    wrong_operators: 2, "", "when add asp [{ p }] then believes asp [{ p }] ;\nassert asp [{ p }] ;\nprnit io [{ a }]";
    wrong_settings: 2, "", "declare module s as socket (adress = \"a:1\", lockstep = 1, lockstep = true)";
    wrong_overrides: 2, "--set bdy.lockstep=true --set body.lockstep=yes", "declare module body as socket";
    missing_file: 2, "", "declare module b as asp (file = \"none.lp\")\nadd b [{ p }]";
    bound_on_one_side_of_or: 2, "", "when |=asp [{ p(X,Y) }] or |=asp [{ q(X) }] then print io [{ $X $Y }]";
    bound_only_in_then: 2, "", "when |=asp [{ p(X) }] then skip else print io [{ $X }]";
    misspelt_variable: 2, "", "when |=asp [{ p(Item) }] then print io [{ $Itme }]";
    listed_but_unbound: 2, "", "add asp (X) [{ p(X) :- q(X) }]";
    listed_but_unused: 0, "", "when |=asp (X, Y) [{ p(X) }] then skip";
    several_kinds_at_once: 2, "", "print io [{ $A }] ;\nwhen then skip ;\nadd asp [{ p( }] ;\nupdate rhai [{ 1 + }]";
    broken_query_makes_one_error: 2, "", "when |=asp [{ p(X }] then print io [{ $X }]";
    broken_declaration_makes_one_error: 2, "", "declare module b asp\nadd b [{ p }]";
    macro_mistake_is_shown_once: 2, "", "define(`GO', `ad asp [{ p }]')\nGO ; GO ; GO";
    macro_captures_a_variable: 0, "",
        "define(`DRINK', `when |=asp [{ cup(X) }] then print io [{ $X }]')\nwhen |=asp [{ guest(X) }] then DRINK";
}

#[test]
fn a_macro_may_take_or_need_its_callers_variable() {
    let program = "define(`TAKES', `when |=asp [{ cup($1) }] then skip') define(`NEEDS', `print io [{ $X }]')
                   when |=asp [{ guest(X) }] then { TAKES(X), NEEDS }";
    assert_eq!(Jazzyk::subcommand("check", program).run().has_status(0).stderr, "");
}

#[test]
fn a_flood_of_errors_is_cut_short() {
    let outcome = Jazzyk::subcommand("check", "print io [{ $X }] ;\n".repeat(1000))
        .run()
        .says(&["950 more"])
        .has_status(2);
    assert_eq!(outcome.stderr.matches("is not bound").count(), 50);
}
