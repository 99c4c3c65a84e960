//! The rules about files on Linux. All else is left to the system call filter, which older kernels have too.

use std::io;
use std::path::Path;

use landlock::{
    ABI, Access, AccessFs, BitFlags, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus,
    path_beneath_rules,
};

use super::readable::Grant;

/// The first to know of truncation. On an older kernel the filter makes up for that.
const VERSION: ABI = ABI::V3;

pub(super) fn restrict_reading(grants: &[Grant], work: &Path) -> io::Result<()> {
    let granted = grants.iter().map(|grant| match grant {
        Grant::Read(path) => (path.clone(), AccessFs::ReadFile | AccessFs::ReadDir),
        Grant::List(path) => (path.clone(), AccessFs::ReadDir.into()),
    });
    let devices = super::devices().map(|device| (device, AccessFs::ReadFile.into()));
    restrict(AccessFs::from_all(VERSION), work, granted.chain(devices))
}

/// Keeps a worker out of the other workers' folders, and away from the results.
pub(super) fn restrict_writing(scratch: &Path) -> io::Result<()> {
    restrict(AccessFs::from_write(VERSION), scratch, std::iter::empty())
}

fn restrict(
    handled: BitFlags<AccessFs>,
    writable: &Path,
    others: impl Iterator<Item = (std::path::PathBuf, BitFlags<AccessFs>)>,
) -> io::Result<()> {
    let unusual = AccessFs::Execute | AccessFs::MakeChar | AccessFs::MakeBlock | AccessFs::MakeSock;
    let null = ("/dev/null".into(), AccessFs::WriteFile | AccessFs::Truncate);
    let rules = others.chain([(writable.to_owned(), handled & !unusual), null]);
    let status = Ruleset::default()
        .handle_access(handled)
        .and_then(Ruleset::create)
        .and_then(|set| set.add_rules(rules.flat_map(|(path, access)| path_beneath_rules([path], access))))
        .and_then(|set| set.restrict_self())
        .map_err(io::Error::other)?;
    if status.ruleset == RulesetStatus::NotEnforced {
        return Err(io::Error::other(
            "this kernel has no Landlock, which came with Linux 5.13, or has it turned off",
        ));
    }
    Ok(())
}
