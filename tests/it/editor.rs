//! The language server with a real client, headless Neovim. `editor.lua` does the editing and the asserting.

use std::process::Command;

use crate::support::Folder;

#[test]
fn neovim_edits_and_proves_a_model_in_each_language() {
    let folder = Folder::with("editor.lua", include_str!("editor.lua"));
    folder.write("savings é.sal", include_str!("../../examples/tutorial/savings.sal").replace("paying", "% paying"));
    folder.write(
        "m.lus",
        "node top(go: bool) returns (n: int);\nlet\n  n = 0 -> pre n + 1;\n  --%PROPERTY n >= 0;\ntel\n",
    );
    folder.write("m.st", "PROGRAM Main\nVAR_INPUT Go : BOOL; END_VAR\nVAR n : INT; END_VAR\nIF go THEN n := 1; END_IF;\n//#ASSERT n < 1\nEND_PROGRAM\n");
    folder.write("plant.st", "PROGRAM Plant\nVAR v : Valve; END_VAR\nv();\n//#ASSERT v.state = Shut\nEND_PROGRAM\n");
    folder.write("valve.scl", "FUNCTION_BLOCK Valve VAR_OUTPUT state : Position; END_VAR END_FUNCTION_BLOCK\nFUNCTION_BLOCK Spare END_FUNCTION_BLOCK\n");
    folder.write("types.st", "TYPE Position : (Shut, Open); END_TYPE\n");
    folder.write("broken.st", "PROGRAM Plant oops\n");
    let output = Command::new("nvim")
        .args(["--headless", "--clean", "-n", "-c", "luafile editor.lua", "-c", "cquit"])
        .env("SALTUS", env!("CARGO_BIN_EXE_saltus"))
        .current_dir(folder.path(""))
        .output()
        .expect("Neovim is needed, and `make test` installs it");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn the_vs_code_extension_names_files_that_exist() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("editors/vscode");
    let read =
        |name: &str| serde_json::from_slice::<serde_json::Value>(&std::fs::read(root.join(name)).unwrap()).unwrap();
    let manifest = read("package.json");
    assert!(root.join(manifest["main"].as_str().unwrap()).is_file());
    for grammar in manifest["contributes"]["grammars"].as_array().unwrap() {
        assert_eq!(read(grammar["path"].as_str().unwrap())["scopeName"], grammar["scopeName"]);
    }
}
