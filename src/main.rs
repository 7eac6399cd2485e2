//! The `certensor` command.

// Exact numbers and balls are many small allocations. This allocator serves GMP's too.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    certensor::cli::main()
}
