//! The `lanepack` command.

fn main() -> std::process::ExitCode {
    lanepack::cli::main()
}
