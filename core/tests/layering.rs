//! No two top-level modules of a crate import each other, directly or by way of others.
//!
//! Cargo holds the order of the crates. Inside a crate the compiler allows circles, so this reads the
//! sources for paths that start with `crate::`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// The modules that each module names.
type Imports = BTreeMap<String, BTreeSet<String>>;

/// The code of a file, or of every file under a folder, without its comments.
fn code_under(path: &Path) -> String {
    if path.is_dir() {
        let entries = path.read_dir().unwrap();
        return entries
            .map(|entry| code_under(&entry.unwrap().path()))
            .collect();
    }
    let text = fs::read_to_string(path).unwrap();
    let code = text
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"));
    code.map(|line| format!("{line}\n")).collect()
}

/// `a` of `crate::a::B`, and both `a` and `b` of `crate::{a::A, b}`.
fn named_modules(code: &str) -> BTreeSet<String> {
    let path = regex::Regex::new(r"\bcrate::(?:(\w+)|\{([^}]*)\})").unwrap();
    let mut modules = BTreeSet::new();
    for found in path.captures_iter(code) {
        let names = found.get(1).or(found.get(2)).unwrap().as_str();
        modules.extend(names.split(',').map(first_segment));
    }
    modules
}

fn first_segment(path: &str) -> String {
    path.trim().split("::").next().unwrap().to_owned()
}

fn imports_of_crate(source_folder: &Path) -> Imports {
    let mut imports = Imports::new();
    for entry in source_folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        let module = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let mut named = named_modules(&code_under(&path));
        named.remove(&module);
        imports.insert(module, named);
    }
    imports
}

/// Takes away modules that import nothing that is left, until none can be. The rest are on a circle,
/// or import one that is.
fn circular(mut imports: Imports) -> Imports {
    loop {
        let left: BTreeSet<_> = imports.keys().cloned().collect();
        imports.retain(|_, named| !named.is_disjoint(&left));
        if imports.len() == left.len() {
            return imports;
        }
    }
}

#[test]
fn the_modules_of_each_crate_import_one_way() {
    let core = Path::new(env!("CARGO_MANIFEST_DIR"));
    for folder in [
        "base", "capture", "api", "analysis", "standin", ".", "../host",
    ] {
        let imports = imports_of_crate(&core.join(folder).join("src"));
        assert!(imports.values().any(|named| !named.is_empty()), "{folder}");
        assert_eq!(circular(imports), Imports::new(), "in {folder}");
    }
}

#[test]
fn a_circle_by_way_of_a_third_module_is_found() {
    let imports = [
        ("a", "use crate::b::B;"),
        ("b", "use crate::{c::C, d};"),
        ("c", "crate::a::f()"),
        ("d", ""),
    ];
    let imports = imports.map(|(module, code)| (module.to_owned(), named_modules(code)));

    assert_eq!(
        Vec::from_iter(circular(imports.into()).into_keys()),
        ["a", "b", "c"]
    );
}
