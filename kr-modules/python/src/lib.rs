//! The `python` module. The scripts in `driver/` do its work, as a program inside the user's interpreter.

use jazzyk_program::{Configuration, Kind, MAX_LINE, PYTHON, Program, Wants};
use jazzyk_sdk::{About, Call, Operator, Result, Setting, SettingKind, Settings};

pub type Python = Program<Driver>;

pub struct Driver;

const START: [&str; 2] = ["-c", include_str!("../driver/start.py")];

/// Each after those that it needs.
const SOURCES: &[[&str; 2]] = &[
    ["jazzyk_texts", include_str!("../driver/jazzyk_texts.py")],
    ["jazzyk_values", include_str!("../driver/jazzyk_values.py")],
    ["jazzyk_names", include_str!("../driver/jazzyk_names.py")],
    ["jazzyk_rewrite", include_str!("../driver/jazzyk_rewrite.py")],
    ["jazzyk_check", include_str!("../driver/jazzyk_check.py")],
    ["jazzyk_show", include_str!("../driver/jazzyk_show.py")],
    ["jazzyk_run", include_str!("../driver/jazzyk_run.py")],
];

impl Kind for Driver {
    const ABOUT: About = About::new("python", "Python code, on the installed interpreter")
        .queries(&[Operator::new(
            "query",
            "runs code that changes nothing, and binds what it assigns: [{ X = globals().get('n', 0) }]",
        )])
        .updates(&[Operator::new("update", "runs code, and keeps what it defines: [{ n = 1 }]")])
        .settings(&[
            Setting::new("file", SettingKind::String, "a script that runs before the first notification"),
            Setting::new(
                "interpreter",
                SettingKind::String,
                "what to run in place of `python3` from VIRTUAL_ENV or PATH",
            ),
            MAX_LINE,
        ]);

    fn configure(settings: &Settings<'_>, call: &mut Call<'_>) -> Result<Configuration> {
        let launch = PYTHON.driving(settings.get("interpreter"), START, SOURCES);
        let wants = Wants { survey: true, interrupt: true, handles_once: true, ..Wants::default() };
        Configuration::new("python", launch, wants, &["file"], settings, call)
    }
}
