//! The `nuclet` command, as a library, so that the Python package can install the same one.

mod commands;
mod console;
mod inputs;
mod outputs;
mod pace;
mod text;

use std::ffi::OsString;
use std::io::ErrorKind;

use clap::Parser;
use commands::{demo, evaluate, explain, export, predict, reproduce, scan, stress, train};
use console::Console;
use nuclet::Error;

const EXAMPLES: &str = "\
Examples:
  nuclet demo
  nuclet train pictures/ -o model.nuclet
  nuclet predict model.nuclet photo.jpg
  nuclet evaluate model.nuclet held-out/ --report report.html

Results go to standard output, and progress and messages to standard error.
The exit code is 0 on success, 1 on failure, 2 on wrong usage and 130 after Ctrl-C.";

/// Small classifiers that stay right when background, lighting or pose change, and that name interactions in tables
#[derive(Parser)]
#[command(name = "nuclet", bin_name = "nuclet", version, after_help = EXAMPLES, max_term_width = 120)]
enum Command {
    Demo(demo::Demo),
    Train(Box<train::Train>),
    Predict(predict::Predict),
    Evaluate(evaluate::Evaluate),
    Stress(stress::Stress),
    Explain(explain::Explain),
    Export(export::Export),
    Scan(Box<scan::Scan>),
    Reproduce(reproduce::Reproduce),
}

/// Runs the command line in `arguments`, whose first is the program's name, and returns the exit code.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> u8 {
    let command = match Command::try_parse_from(arguments) {
        Ok(command) => command,
        Err(usage) => {
            // There is nowhere left to report a failure to print.
            let _ = usage.print();
            return usage.exit_code() as u8;
        }
    };
    let console = Console::new();
    let outcome = match command {
        Command::Demo(command) => command.run(&console),
        Command::Train(command) => command.run(&console),
        Command::Predict(command) => command.run(&console),
        Command::Evaluate(command) => command.run(&console),
        Command::Stress(command) => command.run(&console),
        Command::Explain(command) => command.run(&console),
        Command::Export(command) => command.run(&console),
        Command::Scan(command) => command.run(&console),
        Command::Reproduce(command) => command.run(&console),
    };
    let (code, error) = match outcome {
        Ok(()) => return 0,
        // A reader such as `head` has seen enough.
        Err(Error::Io { cause, .. }) if cause.kind() == ErrorKind::BrokenPipe => return 0,
        Err(error @ Error::Options(_)) => (2, error),
        Err(error @ Error::Cancelled) => (130, error),
        Err(error) => (1, error),
    };
    console.say(&format!("error: {error}"));
    code
}
