//! Runs a program whose Ruby processes leave their findings in a spool, and reports on them.

use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus};

use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;

use crate::SetupError;
use crate::report::{Report, Spool, WarningKind, printable};
use crate::signature::Catalog;

/// Which Ruby processes are checked.
#[derive(Clone, Copy)]
pub(super) enum Reach {
    /// The program and its forks.
    Program,
    /// Every one that it starts, however indirectly.
    Descendants,
}

/// Runs `program`, writes the report and gives the exit status. If the program fails, its status wins.
pub(super) fn check(mut program: Command, catalog: &Catalog, reach: Reach) -> Result<u8, SetupError> {
    let (config, spool) = (&catalog.config, Spool::new());
    // The name tells `steelyard/child.rb` whether to pass the spool on.
    let variable = match reach {
        Reach::Program => "STEELYARD_SPOOL",
        Reach::Descendants => "STEELYARD_EXEC_SPOOL",
    };
    program.env(variable, spool.share(config)?);
    let ended = program.spawn().and_then(wait);
    spool.wait();
    let (parts, mut unchecked) = (spool.reports(), spool.unchecked());
    spool.remove();
    let ended = ended.map_err(SetupError::on("run", program.get_program().as_ref()))?;
    if parts.is_empty() && unchecked.is_empty() && matches!(reach, Reach::Descendants) {
        unchecked.push(
            "the command started no Ruby process, or none that was given its RUBYOPT and RUBYLIB".to_owned(),
        );
    }
    let mut report = Report::merged(parts.into_iter().chain([catalog.blank_report()]));
    report.warnings.retain(|warning| !config.ignores_warning(warning));
    if !ended.success() {
        report.mark_cut_short();
    }
    let killed = report.warnings.iter().filter(|warning| warning.kind == WarningKind::KilledProcess);
    // A report on stderr says so itself.
    let is_said = config.settings.output.is_none();
    let complaints: Vec<_> = killed.filter(|_| !is_said).map(|warning| warning.message.clone()).collect();
    let complaints = complaints.into_iter().chain(unchecked.iter().map(|why| format!("not checked: {why}")));
    let status = report.publish(config, std::io::stderr());
    let status = complaints.map(|why| SetupError(printable(&why)).complain()).max().unwrap_or(status);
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
        // A hang-up goes to the session's leader alone.
        let sent = signals.wait().filter(|origin| {
            origin.signal != SIGCHLD && (origin.process.is_some() || origin.signal == SIGHUP)
        });
        for signal in sent.filter_map(|origin| rustix::process::Signal::from_named_raw(origin.signal)) {
            rustix::process::kill_process(rustix::process::Pid::from_child(&child), signal).ok();
        }
    }
}
