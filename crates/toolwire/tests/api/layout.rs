//! Imports run one way: a module uses only those that `lib.rs` declares before it.

use std::fs;
use std::path::{Path, PathBuf};

fn files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files(&entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|kind| kind != "rs") => Vec::new(),
        Err(_) => vec![path.with_extension("rs")],
    }
}

#[test]
fn no_module_imports_a_later_one() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let root = fs::read_to_string(source.join("lib.rs")).unwrap();
    let declared = root.lines().map(|line| line.trim_start_matches("pub "));
    let modules: Vec<&str> =
        declared.filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')).collect();
    assert!(modules.len() > 10);
    for (position, module) in modules.iter().enumerate() {
        for file in files(&source.join(module)) {
            let text = fs::read_to_string(&file).unwrap();
            let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
            for path in code.flat_map(|line| line.split("crate::").skip(1)) {
                let used = path.split([':', ';', ')']).next().unwrap();
                assert!(modules[..=position].contains(&used), "{} uses {used}", file.display());
            }
        }
    }
}

/// Every API's keys are strings in `api`. A key that indexes JSON anywhere else would be a leak.
#[test]
fn the_conversation_and_the_exchange_name_no_api_s_keys() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    // The prompt's words and its schema for a call are toolwire's own JSON.
    let is_own_json = |file: &Path| {
        ["prompt/words.rs", "prompt/constraint.rs"].iter().any(|own| file.ends_with(own))
    };
    let lookups = [
        "[\"",
        ".get(\"",
        ".has(\"",
        ".with(\"",
        ".having(\"",
        ".at_path(\"",
        ".find(\"",
        "nested(\"",
        "Api::O",
        "Api::A",
        "Api::G",
        "Api::B",
        "Api::C",
        "Api::Mi",
    ];
    for file in ["conversation", "exchange"].iter().flat_map(|module| files(&source.join(module))) {
        let text = fs::read_to_string(&file).unwrap();
        let code =
            text.lines().filter(|line| !line.trim_start().starts_with("//") && !is_own_json(&file));
        // A list of strings starts like an index.
        for line in code.map(|line| line.replace("&[", "").replace("([", "").replace(" [", "")) {
            assert!(
                !lookups.iter().any(|lookup| line.contains(lookup)),
                "{}: {line}",
                file.display()
            );
        }
    }
}
