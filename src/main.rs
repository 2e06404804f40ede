use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // On Windows a program has to expand `*.log` itself.
    agg::run(wild::args_os())
}
