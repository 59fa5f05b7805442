//! No module names a layer above it or beside it, and unsafe code stays in `solver`.

use std::path::Path;

/// Each layer, with those that it may use.
const LAYERS: &[(&str, &[&str])] = &[
    ("diagnostic", &[]),
    ("ir", &["diagnostic"]),
    ("frontend", &["diagnostic", "ir"]),
    ("transform", &["diagnostic", "ir"]),
    ("solver", &["diagnostic", "ir"]),
    ("engine", &["diagnostic", "ir", "transform", "solver"]),
    ("evidence", &["diagnostic", "ir", "transform", "solver"]),
    ("lsp", &["diagnostic", "ir", "frontend"]),
    ("report", &["diagnostic", "ir", "evidence"]),
];

fn visit(path: &Path, check: &mut impl FnMut(&Path, &str)) {
    if path.is_dir() {
        path.read_dir().unwrap().for_each(|entry| visit(&entry.unwrap().path(), check));
    } else if !path.ends_with("tests.rs") {
        let text = std::fs::read_to_string(path).unwrap();
        check(path, text.split("#[cfg(test)]\nmod tests {").next().unwrap());
    }
}

#[test]
fn imports_follow_the_layers() {
    let mut breaches = Vec::new();
    for (layer, allowed) in LAYERS {
        visit(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(layer), &mut |path, text| {
            for rest in text.split("crate::").skip(1) {
                let used: String = rest.chars().take_while(char::is_ascii_lowercase).collect();
                if used != *layer && !allowed.contains(&used.as_str()) {
                    breaches.push(format!("{} uses `{used}`", path.display()));
                }
            }
            if *layer != "solver" && text.contains("unsafe_code") {
                breaches.push(format!("{} allows unsafe code", path.display()));
            }
        });
    }
    assert_eq!(breaches, [""; 0]);
}
