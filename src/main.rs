//! The `bitsweep` command.

fn main() -> std::process::ExitCode {
    bitsweep::run_command_line()
}
