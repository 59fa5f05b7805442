//! Generates a parser from each `.lalrpop` grammar under `src`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // The folder is watched, so that a new grammar is noticed; lalrpop skips those that have not changed.
    println!("cargo:rerun-if-changed=src/frontend");
    lalrpop::Configuration::new().use_cargo_dir_conventions().process()
}
