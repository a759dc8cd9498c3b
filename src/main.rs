//! The `millrig` program.

fn main() -> std::process::ExitCode {
    millrig::main()
}
