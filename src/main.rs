//! The executable. Everything is in the library, so that tests and the fuzzer can call it.

fn main() -> std::process::ExitCode {
    saltus::cli::main()
}
