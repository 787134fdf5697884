use std::process::ExitCode;

/// Training frees and asks for the same large buffers on every pass. The system allocator hands
/// them back to the kernel each time, and pays for it in page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    roadrisk::cli::main()
}
