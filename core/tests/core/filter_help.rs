//! What help and the manual say of filters is held against the filter itself.

use afterwire_analysis::filter::{self, Filter};

#[test]
fn help_has_an_example_of_each_key_and_every_example_parses() {
    let help = filter::help();
    for name in filter::key_names() {
        let line = help
            .lines()
            .find(|line| line.starts_with(&format!("  {name}:")));
        let (term, _meaning) = line.expect(name).trim().split_once("  ").unwrap();
        assert!(Filter::parse("filter", term).is_ok(), "{term}");
    }

    let (_, examples) = help.split_once("Examples of filters:\n").unwrap();
    for example in examples.lines() {
        let example = example.trim().trim_matches('\'');
        assert!(Filter::parse("filter", example).is_ok(), "{example}");
    }
    assert!(help.lines().all(|line| line.len() <= 100), "{help}");
}

#[test]
fn the_manual_has_each_key() {
    let manual = include_str!("../../../docs/triage.md");
    for name in filter::key_names() {
        assert!(manual.contains(&format!("`{name}:")), "{name}");
    }
}
