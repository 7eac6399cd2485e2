//! The `certensor` command.

fn main() -> std::process::ExitCode {
    certensor::cli::main()
}
