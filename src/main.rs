//! The `millrig` program.

/// The system's allocator gives each large page of a file back to the kernel, and must then fetch it again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    millrig::main()
}
