//! The files of each kind of project, from those that `build.rs` embeds.
//!
//! In a template's names and contents, `__NAME__` stands for the name as a program writes it (`my_module`),
//! `__FOLDER__` for the folder's own (`my-module`), and `__VERSION__` for Jazzyk's version. Since cargo and
//! git would heed some files where they lie, `Cargo.toml` is kept as `Cargo.toml.in`, and `.gitignore` as
//! `dot-gitignore`.

use super::Language;

const EMBEDDED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/embedded.rs"));

pub struct Project {
    pub what: String,
    pub files: Vec<(String, Vec<u8>)>,
    /// What to type in its folder.
    pub next: String,
}

pub struct Names {
    pub folder: String,
    pub in_programs: String,
}

impl Names {
    pub fn of(folder: &str) -> Names {
        Names { folder: folder.to_owned(), in_programs: folder.replace('-', "_") }
    }

    /// In one pass, so that a name may itself look like a placeholder.
    fn fill(&self, text: &str) -> String {
        let text = text.replace("__VERSION__", env!("CARGO_PKG_VERSION"));
        let parts = text.split("__NAME__").map(|part| part.replace("__FOLDER__", &self.folder));
        parts.collect::<Vec<_>>().join(&self.in_programs)
    }
}

pub fn agent(names: &Names) -> Project {
    Project {
        what: "an agent".to_owned(),
        files: template("agent", names),
        next: "jazzyk agent.jz".to_owned(),
    }
}

pub fn module(language: Language, names: &Names) -> Project {
    let mut files = template(
        match language {
            Language::Rust => "rust",
            Language::C => "c",
            Language::Cpp => "cpp",
            Language::Python => "python",
        },
        names,
    );
    let carried = |from, to: &'static str| {
        under(from).map(move |(name, content)| (format!("{to}/{name}"), content.to_vec()))
    };
    match language {
        Language::Rust => files.extend(carried("sdk/src", "sdk/src")),
        Language::C => {
            files.extend(carried("sdk/include", "include").filter(|(name, _)| name.ends_with(".h")))
        }
        Language::Cpp => files.extend(carried("sdk/include", "include")),
        Language::Python => {}
    }
    Project { what: format!("the module `{}`", names.in_programs), files, next: "make test".to_owned() }
}

pub fn example(example: &str) -> Project {
    let folder = format!("agents/{example}");
    let files = under(&folder).map(|(name, content)| match str::from_utf8(content) {
        Ok(page) if name == "README.md" => (name.to_owned(), uprooted(page, &folder).into_bytes()),
        _ => (name.to_owned(), content.to_vec()),
    });
    Project {
        what: format!("a copy of `{example}`"),
        files: files.collect(),
        next: format!("jazzyk {example}.jz"),
    }
}

fn under(folder: &str) -> impl Iterator<Item = (&'static str, &'static [u8])> {
    EMBEDDED
        .iter()
        .filter_map(move |(name, content)| Some((name.strip_prefix(folder)?.strip_prefix('/')?, *content)))
}

fn template(kind: &str, names: &Names) -> Vec<(String, Vec<u8>)> {
    let folder = format!("templates/{kind}");
    let files = under(&folder).map(|(name, content)| {
        let name = name.strip_suffix(".in").unwrap_or(name);
        let name = name.strip_prefix("dot-").map_or(name.to_owned(), |rest| format!(".{rest}"));
        let content = str::from_utf8(content).map_or(content.to_vec(), |text| names.fill(text).into_bytes());
        (names.fill(&name), content)
    });
    files.collect()
}

/// An example's README without what needs the checkout: its own path, `make` and links that lead out.
fn uprooted(page: &str, folder: &str) -> String {
    let page: String = page.split_inclusive('\n').filter(|line| !line.starts_with("make ")).collect();
    let mut page = page.replace(&format!("{folder}/"), "");
    while let Some((before, rest)) = page.split_once("](../")
        && let Some((before, label)) = before.rsplit_once('[')
        && let Some((target, after)) = rest.split_once(')')
    {
        page = format!("{before}{label} (`{}` in Jazzyk's source){after}", target.trim_start_matches("../"));
    }
    page
}
