fn main() -> std::process::ExitCode {
    saltus::cli::main()
}
