//! Generates a parser from each `.lalrpop` grammar under `src`, and the table of the built-in examples.

use std::error::Error;
use std::path::{Path, PathBuf};

fn main() -> Result<(), Box<dyn Error>> {
    // The folder is watched, so that a new grammar is noticed; lalrpop skips those that have not changed.
    println!("cargo:rerun-if-changed=src/frontend");
    lalrpop::Configuration::new().use_cargo_dir_conventions().process()?;

    // A run on a small model takes a few milliseconds, of which loading and relocating would be a fifth.
    if std::env::var("TARGET")?.ends_with("linux-gnu") {
        println!("cargo:rustc-link-lib=static:-bundle=stdc++\ncargo:rustc-link-lib=static:-bundle=gcc_eh");
        println!("cargo:rustc-link-arg-bins=-no-pie");
    }

    println!("cargo:rerun-if-changed=examples");
    let mut table = String::from("&[");
    for file in walkdir::WalkDir::new("examples").sort_by_file_name() {
        let path = file?.into_path();
        if path.is_file() {
            let (name, whole) =
                (path.strip_prefix("examples")?, Path::new(&std::env::var("CARGO_MANIFEST_DIR")?).join(&path));
            table += &format!("({name:?}, include_str!({whole:?})),");
        }
    }
    Ok(std::fs::write(PathBuf::from(std::env::var("OUT_DIR")?).join("examples.rs"), table + "]")?)
}
