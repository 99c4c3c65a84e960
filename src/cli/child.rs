//! Runs a program whose Ruby processes leave their findings in a spool, and reports on them.

use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus};

use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;

use crate::SetupError;
use crate::report::{Report, Spool};
use crate::signature::Catalog;

/// Tells `steelyard/child.rb` where the spool is.
const SPOOL_VARIABLE: &str = "STEELYARD_SPOOL";

/// Runs `program`, writes the report and gives the exit status. If the program fails, its status wins.
pub(super) fn check(mut program: Command, catalog: &Catalog) -> Result<u8, SetupError> {
    let spool = Spool::new();
    program.env(SPOOL_VARIABLE, spool.share(&catalog.config)?);
    let ended = program.spawn().and_then(wait);
    let report = Report::merged(spool.reports().into_iter().chain([catalog.blank_report()]));
    spool.remove();
    let ended = ended.map_err(SetupError::on("run", program.get_program().as_ref()))?;
    let status = report.publish(&catalog.config, std::io::stderr());
    if let Some(signal) = ended.signal() {
        // A shell tells an interrupted program from a failed one by how it ends.
        signal_hook::low_level::emulate_default_handler(signal).ok();
        return Ok(128_u8.wrapping_add(signal as u8));
    }
    Ok(ended.code().filter(|&code| code != 0).map_or(status, |code| code as u8))
}

/// Waits for the child and passes it the signals that other processes send. It gets the terminal's by itself.
pub(super) fn wait(mut child: Child) -> std::io::Result<ExitStatus> {
    let mut signals =
        SignalsInfo::<WithOrigin>::new([SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2])?;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        let sent = signals.wait().filter(|origin| origin.signal != SIGCHLD && origin.process.is_some());
        for signal in sent.filter_map(|origin| rustix::process::Signal::from_named_raw(origin.signal)) {
            rustix::process::kill_process(rustix::process::Pid::from_child(&child), signal).ok();
        }
    }
}
