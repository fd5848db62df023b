//! Runs each block tagged `verify` in the manual, by the command in its last line.

use jazzyk_tests::root;

use super::verify;

#[test]
fn examples_print_what_the_manual_says() {
    let page = std::fs::read_to_string(root().join("doc/verify.md")).unwrap();
    let examples: Vec<_> = page.split("```verify\n").skip(1).collect();
    assert!(!examples.is_empty());
    for example in examples {
        let (program, rest) = example.split_once("```\n```output\n").unwrap();
        let (_, command) = program.split_once("// jazzyk verify agent.jz ").unwrap();
        let arguments: Vec<_> = command.split('\'').map(str::trim).filter(|word| !word.is_empty()).collect();
        verify(program, &arguments).run().prints(rest.split_once("```").unwrap().0);
    }
}
