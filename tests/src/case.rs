//! Programs that carry their own expectation, in comment lines:
//!
//! | line | meaning |
//! |---|---|
//! | `// args: …` | more arguments, split at white space |
//! | `// in: …` | one line of standard input |
//! | `// status: N …` | the allowed exit statuses; 0 if absent |
//! | `// out: …` | one line of standard output; none means no output |
//! | `// compare: sorted` or `set` | the order, or also the count, of those lines is free |
//! | `// err: …` | text that standard error holds |

use crate::{Jazzyk, root};

fn said<'a>(program: &'a str, key: &str) -> Vec<&'a str> {
    let values =
        program.lines().filter_map(|line| line.strip_prefix("// ")?.strip_prefix(key)?.strip_prefix(':'));
    values.map(|value| value.strip_prefix(' ').unwrap_or(value)).collect()
}

/// Runs `jazzyk`, whose program is `program`, and says how it falls short.
pub fn check_case(jazzyk: Jazzyk, program: &str) -> Result<(), String> {
    let input: String = said(program, "in").iter().map(|line| format!("{line}\n")).collect();
    let outcome = jazzyk.args(&said(program, "args").join(" ")).input(input).run();
    let fault = |what: String| Err(format!("{what}\noutput:\n{}errors:\n{}", outcome.stdout, outcome.stderr));

    let statuses = said(program, "status").first().copied().unwrap_or("0");
    if !statuses.split(' ').any(|status| status == outcome.status.to_string()) {
        return fault(format!("status {}, not {statuses}", outcome.status));
    }
    let mut outputs = [outcome.stdout.lines().collect(), said(program, "out")];
    for lines in &mut outputs {
        match said(program, "compare")[..] {
            [] => {}
            ["sorted"] => lines.sort_unstable(),
            ["set"] => {
                lines.sort_unstable();
                lines.dedup();
            }
            ref other => panic!("no such comparison: {other:?}"),
        }
    }
    if outputs[0] != outputs[1] {
        return fault(format!("the output is not {:?}", outputs[1]));
    }
    match said(program, "err").into_iter().find(|text| !outcome.stderr.contains(text)) {
        Some(missing) => fault(format!("standard error lacks {missing:?}")),
        None => Ok(()),
    }
}

/// Runs each `.jz` file of `tests/cases/FOLDER`, with these further arguments.
pub fn check_cases(folder: &str, arguments: &str) {
    let folder = root().join("tests/cases").join(folder);
    let mut names: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
    names.retain(|name| name.to_string_lossy().ends_with(".jz"));
    names.sort();
    assert!(!names.is_empty(), "no cases in {}", folder.display());
    let faults = names.iter().filter_map(|name| {
        let program = std::fs::read_to_string(folder.join(name)).unwrap();
        let jazzyk = Jazzyk::default().current_dir(&folder).arg(name).args(arguments);
        check_case(jazzyk, &program).err().map(|fault| format!("{}: {fault}", name.display()))
    });
    let faults: Vec<_> = faults.collect();
    assert!(faults.is_empty(), "{} cases failed:\n\n{}", faults.len(), faults.join("\n"));
}
