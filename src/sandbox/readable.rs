//! Which files a worker may read: Ruby, its libraries and the project, without their secrets.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use globset::{GlobBuilder, GlobSet};

/// What the dynamic loader, locales and time zones need.
const SYSTEM: [&str; 11] = [
    "/lib",
    "/lib64",
    "/usr/lib",
    "/usr/lib64",
    "/usr/share",
    "/usr/local/lib",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/etc/mime.types",
    "/var/db/timezone",
    "/System/Library",
];

/// Names that are never readable in the project. Dependencies for other languages are only too many to look through.
const SECRETS: [&str; 7] = [
    ".*",
    "*.{key,pem,p8,p12,pfx,ppk,jks,keystore,kdbx,gpg,enc,env,tfvars,tfstate}",
    "id_{rsa,dsa,ecdsa,ed25519}*",
    "*{credentials,secret,secrets}",
    "*{credentials,secret,service-account,service_account}*.{yml,yaml,json,toml,txt}",
    "database.yml",
    "node_modules",
];

/// How many entries of one folder tree are looked at. Those beyond stay unreadable.
const MAX_ENTRIES: usize = 200_000;

/// The places that hold a program's code and data.
pub struct Readable {
    /// The project, and other folders of the user's. Their secrets are left out.
    pub own: Vec<PathBuf>,
    /// Ruby's own folders and those of installed gems, which are public.
    pub installed: Vec<PathBuf>,
}

/// One permission.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Grant {
    /// To read a file, or all below a folder.
    Read(PathBuf),
    /// To see the names below a folder.
    List(PathBuf),
}

impl Readable {
    pub(super) fn grants(&self) -> Vec<Grant> {
        let system = SYSTEM.map(PathBuf::from);
        let installed = outermost(self.installed.iter().chain(&system));
        // The first is the project, which has secrets wherever it lies.
        let is_own = |(at, path): &(usize, &PathBuf)| {
            *at == 0
                || !path.canonicalize().is_ok_and(|real| installed.iter().any(|top| real.starts_with(top)))
        };
        let own: Vec<_> = self.own.iter().enumerate().filter(is_own).map(|(_, path)| path).collect();
        let mut grants = Vec::new();
        let outer = outermost(own.iter().copied());
        installed.iter().for_each(|folder| around(folder, &outer, &mut grants));
        // A folder that was asked for by name counts even below one that is hidden, as `.bundle/lib` is.
        let is_hidden = |path: &PathBuf| {
            outer.iter().filter_map(|top| path.strip_prefix(top).ok()).any(|rest| rest.iter().any(is_secret))
        };
        let hidden = own.iter().filter_map(|path| path.canonicalize().ok()).filter(is_hidden);
        for folder in outer.iter().cloned().chain(hidden) {
            if screen(&folder, &mut grants, &mut { MAX_ENTRIES }) {
                grants.push(Grant::Read(folder));
            }
        }
        grants
    }
}

/// The real paths of those that exist and lie in no other.
fn outermost<'a>(paths: impl Iterator<Item = &'a PathBuf>) -> Vec<PathBuf> {
    let mut real: Vec<_> = paths.filter_map(|path| path.canonicalize().ok()).collect();
    real.sort();
    real.dedup_by(|inner, outer| inner.starts_with(outer));
    real
}

fn entries(folder: &Path) -> impl Iterator<Item = std::fs::DirEntry> + use<> {
    // A link needs no permission: what it leads to has its own.
    let all = std::fs::read_dir(folder).into_iter().flatten().flatten();
    all.filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_symlink()))
}

/// Grants all of `path` but the folders `left_out`.
fn around(path: &Path, left_out: &[PathBuf], grants: &mut Vec<Grant>) {
    if !left_out.iter().any(|folder| folder.starts_with(path)) {
        grants.push(Grant::Read(path.to_owned()));
    } else if !left_out.iter().any(|folder| folder == path) {
        entries(path).for_each(|entry| around(&entry.path(), left_out, grants));
    }
}

/// Whether all below `folder` may be read. If not, the parts that may are granted.
fn screen(folder: &Path, grants: &mut Vec<Grant>, budget: &mut usize) -> bool {
    let (mut open, mut is_whole) = (Vec::new(), true);
    let mut all: Vec<_> = entries(folder).collect();
    // Should the budget run out, source comes first.
    all.sort_by_key(|entry| !["lib", "app", "config"].iter().any(|name| entry.file_name() == *name));
    for entry in all {
        *budget = budget.saturating_sub(1);
        let is_open = *budget > 0
            && !is_secret(&entry.file_name())
            && entry
                .file_type()
                .is_ok_and(|kind| kind.is_file() || (kind.is_dir() && screen(&entry.path(), grants, budget)));
        is_whole &= is_open;
        open.extend(is_open.then_some(entry));
    }
    if !is_whole {
        grants.push(Grant::List(folder.to_owned()));
        grants.extend(open.iter().map(|entry| Grant::Read(entry.path())));
    }
    is_whole
}

fn is_secret(name: &OsStr) -> bool {
    static NAMES: LazyLock<GlobSet> = LazyLock::new(|| {
        let globs = SECRETS.map(|glob| GlobBuilder::new(glob).case_insensitive(true).build());
        GlobSet::new(globs.into_iter().flatten()).expect("the patterns are Steelyard's own")
    });
    NAMES.is_match(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn readable_among(files: &[&str], own: &str, installed: &str) -> Vec<String> {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        for file in files {
            std::fs::create_dir_all(top.join(file).parent().unwrap()).unwrap();
            std::fs::write(top.join(file), "").unwrap();
        }
        let grants = Readable { own: vec![top.join(own)], installed: vec![top.join(installed)] }.grants();
        let is_granted = |file: &&&str| {
            grants.iter().any(|grant| matches!(grant, Grant::Read(path) if top.join(file).starts_with(path)))
        };
        files.iter().filter(is_granted).map(|file| (*file).to_owned()).collect()
    }

    #[test]
    fn leaves_out_dot_files_and_keys_at_any_depth() {
        let files =
            ["p/lib/a.rb", "p/.env", "p/config/master.key", "p/config/a.yml", "p/a/b/ID_RSA", "q/b.rb"];
        assert_eq!(readable_among(&files, "p", "none"), ["p/lib/a.rb", "p/config/a.yml"]);
    }

    #[test]
    fn screens_a_project_that_lies_among_installed_code() {
        let files = ["gems/other/test.pem", "gems/mine/.env", "gems/mine/a.rb"];
        assert_eq!(readable_among(&files, "gems/mine", "gems"), ["gems/other/test.pem", "gems/mine/a.rb"]);
    }
}
