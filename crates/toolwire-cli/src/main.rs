//! The `toolwire` binary.

fn main() -> std::process::ExitCode {
    toolwire_cli::main(std::env::args_os()).into()
}
