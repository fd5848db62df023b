//! The `ruby` module. The scripts in `driver/` do its work, as a program inside the user's interpreter.

use jazzyk_program::{Configuration, Kind, MAX_LINE, Program, RUBY, Wants};
use jazzyk_sdk::{About, Call, Operator, Result, Setting, SettingKind, Settings};

pub type Ruby = Program<Driver>;

pub struct Driver;

const START: [&str; 2] = ["-e", include_str!("../driver/start.rb")];

/// Each after those that it needs.
const SOURCES: &[[&str; 2]] = &[
    ["texts", include_str!("../driver/texts.rb")],
    ["values", include_str!("../driver/values.rb")],
    ["names", include_str!("../driver/names.rb")],
    ["check", include_str!("../driver/check.rb")],
    ["show", include_str!("../driver/show.rb")],
    ["run", include_str!("../driver/run.rb")],
];

impl Kind for Driver {
    const ABOUT: About = About::new("ruby", "Ruby code, on the installed interpreter")
        .queries(&[Operator::new(
            "query",
            "runs code that changes nothing, and binds what it assigns: [{ $X = @n || 0 }]",
        )])
        .updates(&[Operator::new("update", "runs code, and keeps what it defines: [{ @n = 1 }]")])
        .settings(&[
            Setting::new("file", SettingKind::String, "a script that runs before the first notification"),
            Setting::new("interpreter", SettingKind::String, "what to run in place of `ruby` from PATH"),
            MAX_LINE,
        ]);

    fn configure(settings: &Settings<'_>, call: &mut Call<'_>) -> Result<Configuration> {
        let launch = RUBY.driving(settings.get("interpreter"), START, SOURCES);
        let wants = Wants { survey: true, interrupt: true, handles_once: true, ..Wants::default() };
        Configuration::new("ruby", launch, wants, &["file"], settings, call)
    }
}
