//! The command line. Each command has a file of its own, with its arguments and a `run`.

mod args;
mod compare;
mod completions;
mod console;
mod device;
mod explore;
mod generate;
mod predict;
mod sim;
mod synth;
mod train;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::{Error, Result};

const EXAMPLES: &str = "\
Examples:
  relm-hw gen --pes 64                               a core for the built-in problem, in build/
  relm-hw train --data iris.csv --save model.json    what a core would score on your data
  relm-hw predict --model model.json --data new.csv

Exit status: 0 if the job worked and every check held, 2 for bad options or data, 1 otherwise.";

/// Generates Verilog cores that train an extreme learning machine on an FPGA
#[derive(Parser)]
#[command(name = "relm-hw", version, after_help = EXAMPLES, max_term_width = 120)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
#[allow(clippy::large_enum_variant, reason = "the process holds one instance")]
enum Command {
    Gen(generate::Generate),
    Train(train::Train),
    Sim(sim::Sim),
    Device(device::Device),
    Predict(predict::Predict),
    Compare(compare::Compare),
    Explore(explore::Explore),
    Synth(synth::Synth),
    Completions(completions::Completions),
}

impl Command {
    fn run(self) -> Result<()> {
        match self {
            Self::Gen(command) => command.run(),
            Self::Train(command) => command.run(),
            Self::Sim(command) => command.run(),
            Self::Device(command) => command.run(),
            Self::Predict(command) => command.run(),
            Self::Compare(command) => command.run(),
            Self::Explore(command) => command.run(),
            Self::Synth(command) => command.run(),
            Self::Completions(command) => command.run(Cli::command()),
        }
    }
}

/// Parses the process's arguments. In every command `--board` sets the device, so it excludes `--device`.
fn parse_arguments() -> Cli {
    let add_conflict =
        |arg: clap::Arg| if arg.get_id() == "device" { arg.conflicts_with("board") } else { arg };
    let matches = Cli::command().mut_subcommands(|command| command.mut_args(add_conflict)).get_matches();
    Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
}

/// Runs the command that the process's arguments name, and returns its exit status.
pub fn main() -> ExitCode {
    crate::support::process::install_signal_handler();
    let Err(error) = parse_arguments().command.run() else { return ExitCode::SUCCESS };
    // A reader that closes the pipe early, such as `head`, needs no message.
    if !matches!(&error, Error::Write { source, .. } if source.kind() == ErrorKind::BrokenPipe) {
        console::print_to_stderr(format_args!("error: {error}"));
    }
    ExitCode::from(error.exit_status())
}
