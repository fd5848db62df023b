//! Runs the manual's examples: each block tagged `jazzyk`, against the `output` block after it.

use std::path::{Path, PathBuf};

use jazzyk_tests::{Jazzyk, check_case, root};

fn pages(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let pages = paths.flat_map(|path| if path.is_dir() { pages(&path) } else { vec![path] });
    pages.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect()
}

fn all_pages() -> Vec<PathBuf> {
    [pages(&root().join("doc")), pages(&root().join("agents")), vec![root().join("README.md")]].concat()
}

/// Each fenced block's tag and text.
fn blocks(page: &str) -> Vec<(&str, &str)> {
    page.split("\n```")
        .skip(1)
        .step_by(2)
        .map(|block| block.split_once('\n').unwrap_or((block, "")))
        .collect()
}

#[test]
fn examples_print_what_the_manual_says() {
    check_examples("jazzyk", 20);
}

#[test]
fn teams_print_what_the_manual_says() {
    check_examples_as("team.toml", "toml team", 1);
}

pub fn check_examples(wanted: &str, at_least: usize) {
    check_examples_as("agent.jz", wanted, at_least);
}

/// Each block with the tag `wanted` is run as a file of this name.
pub fn check_examples_as(name: &str, wanted: &str, at_least: usize) {
    let (mut examples, mut faults) = (0, Vec::new());
    for path in all_pages() {
        let page = std::fs::read_to_string(&path).unwrap();
        let blocks = blocks(&page);
        for (index, (_, program)) in blocks.iter().enumerate().filter(|(_, (tag, _))| *tag == wanted) {
            let output =
                blocks.get(index + 1).filter(|(tag, _)| *tag == "output").map_or("", |(_, text)| text);
            let expectation: String = output.lines().map(|line| format!("\n// out: {line}")).collect();
            // A block tagged `TAG file=NAME` is a file that the page's examples can use.
            let files = blocks.iter().filter_map(|(tag, text)| Some((tag.split_once(" file=")?.1, text)));
            let jazzyk = Jazzyk::default().file(name, program).arg(name);
            let jazzyk = files.fold(jazzyk, |jazzyk, (name, text)| jazzyk.file(name, text));
            if let Err(fault) = check_case(jazzyk, &format!("{program}{expectation}")) {
                faults.push(format!("{}:\n{program}\n{fault}", path.display()));
            }
            examples += 1;
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(examples >= at_least, "only {examples} examples were found");
}

/// `jazzyk team.toml`, with a page's first team and its files.
pub fn team_of(page: &str) -> Jazzyk {
    let page = std::fs::read_to_string(root().join(page)).unwrap();
    let name =
        |tag| if tag == "toml team" { Some("team.toml") } else { Some(str::split_once(tag, " file=")?.1) };
    let files = blocks(&page).into_iter().rev().filter_map(|(tag, text)| Some((name(tag)?, text)));
    files.fold(Jazzyk::default().arg("team.toml"), |jazzyk, (name, text)| jazzyk.file(name, text))
}

#[test]
fn links_lead_to_files() {
    for path in all_pages() {
        let page = std::fs::read_to_string(&path).unwrap();
        let prose: String = page.split('`').step_by(2).collect();
        let targets = prose.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.contains("://")) {
            assert!(path.with_file_name(target).exists(), "{} links to {target}", path.display());
        }
    }
}
