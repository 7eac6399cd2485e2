//! The `certensor` command.

// Exact numbers and balls are many small allocations. This allocator serves GMP's too.
#[cfg(not(feature = "python"))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    certensor::cli::main(std::env::args_os().collect()).into()
}
