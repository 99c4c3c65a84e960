//! The command line. The gem's executable and the host binary both call [`main`].

mod child;
mod exec;
mod fix;
mod fuzz;
mod init;
mod lint;
mod report;
mod run;

use std::ffi::OsString;

use clap::Parser;

use crate::SetupError;
use crate::yard::Runtime;

/// Holds a running Ruby program to the types in its YARD comments.
#[derive(Parser)]
#[command(
    name = "steelyard",
    version,
    after_help = "Exit status: 0 clean, 1 findings, 2 usage or set-up error."
)]
enum Command {
    /// Run a script under checking, as `ruby SCRIPT` would
    Run(run::Run),
    /// Call typed methods with generated arguments, and report the shortest calls that fail
    Fuzz(fuzz::Fuzz),
    /// Check every Ruby process that a command starts
    Exec(exec::Exec),
    /// Find faults in the tags without running anything
    Lint(lint::Lint),
    /// Merge saved reports, and write them in any format
    Report(report::Report),
    /// Correct tags from what a run observed; prints a diff unless --write
    Fix(fix::Fix),
    /// Set this project up, and say what changed
    Init,
}

/// Runs a command line, given without the program's name, and returns the exit status.
pub fn main(arguments: impl IntoIterator<Item = OsString>, runtime: &Runtime) -> u8 {
    let outcome = match Command::try_parse_from(std::iter::once("steelyard".into()).chain(arguments)) {
        Ok(Command::Run(command)) => command.execute(runtime),
        Ok(Command::Fuzz(command)) => command.execute(runtime),
        Ok(Command::Lint(command)) => command.execute(runtime),
        Ok(Command::Report(command)) => command.execute(),
        Ok(Command::Exec(command)) => command.execute(runtime),
        Ok(Command::Fix(command)) => command.execute(runtime),
        Ok(Command::Init) => init::execute(runtime),
        Err(usage) => {
            usage.print().ok();
            Ok(if usage.use_stderr() { SetupError::STATUS } else { 0 })
        }
    };
    outcome.unwrap_or_else(SetupError::complain)
}
