fn main() -> std::process::ExitCode {
    photodated::cli::main()
}
