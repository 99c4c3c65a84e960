//! The `steelyard` binary. Under its own name it is the command line, which needs no VM. It starts its
//! Ruby children through a link named `ruby`, and under that name it is the interpreter.

use std::path::Path;

use super::glue::{self, Glue};
use crate::SetupError;
use crate::vm::embed::{self, CommandLine};
use crate::yard::Runtime;

/// Runs the program, and gives its exit status.
pub fn main(command_line: CommandLine) -> i32 {
    let is_ruby = std::env::args_os().next().is_some_and(|name| Path::new(&name).ends_with("ruby"));
    let status = if is_ruby { command_line.run_ruby(glue::offer_extension) } else { command() };
    status.unwrap_or_else(|error| error.complain().into())
}

fn command() -> Result<i32, SetupError> {
    embed::survive_closed_pipes();
    let program = std::env::current_exe().map_err(SetupError::on("find", Path::new("this program")))?;
    let glue = Glue::for_binary(&program)?;
    let runtime = Runtime {
        ruby: glue.folder.join("bin/ruby"),
        glue: glue.folder.clone(),
        yard: None,
        spare_gems: None,
    };
    Ok(crate::cli::main(std::env::args_os().skip(1), &runtime).into())
}
