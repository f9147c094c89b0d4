//! The `anyq` command, for those who install it with cargo.

fn main() -> std::process::ExitCode {
    anyq_cli::run(std::env::args_os()).into()
}
