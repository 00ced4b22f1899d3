//! The `relm-hw` command.

fn main() -> std::process::ExitCode {
    relm_hw::cli::main()
}
