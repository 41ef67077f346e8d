//! The `lanepack` command.

/// `verify` and `diff` make millions of small graphs, and spend a quarter of their time in the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    lanepack::cli::main()
}
