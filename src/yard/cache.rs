//! One file for each source file: a checksum, one line with the outline and the state of the folders that it
//! depends on, then the reader's sheet, compressed.

use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::{Reading, Stamp, stamp};
use crate::config::Root;

/// Where one version of one file is cached. A new version takes the old one's place.
pub(super) struct Slot<'a> {
    root: &'a Root,
    file: PathBuf,
    key: [u128; 2],
}

impl<'a> Slot<'a> {
    pub fn new(root: &'a Root, source: &Path, content: u128, context: u128) -> Self {
        let name = format!("cache/{:016x}", xxh3_64(root.show(source).as_bytes()));
        Self { root, file: root.state(&name), key: [content, context] }
    }

    /// One sum covers the key and the contents, so a stale entry and a damaged one are both just misses.
    fn checksum(&self, contents: &[u8]) -> [u8; 16] {
        let mut sum = Xxh3::new();
        self.key.iter().for_each(|part| sum.update(&part.to_le_bytes()));
        sum.update(contents);
        sum.digest128().to_le_bytes()
    }

    pub fn load(&self) -> Option<Reading> {
        let bytes = std::fs::read(&self.file).ok()?;
        let (_, contents) =
            bytes.split_first_chunk().filter(|(sum, contents)| **sum == self.checksum(contents))?;
        let (head, sheet) = contents.split_at(memchr::memchr(b'\n', contents)? + 1);
        let (outline, folders): (_, Vec<(PathBuf, Option<Stamp>)>) = serde_json::from_slice(head).ok()?;
        let is_current = folders.iter().all(|(folder, then)| stamp(folder) == *then);
        is_current.then(|| Reading { outline, sheet: sheet.into(), ..Reading::default() })
    }

    /// Keeps the reading until one of `folders` changes. In a project that cannot be written to, every run reads
    /// the comments again.
    pub fn store(&self, reading: &Reading, folders: &[PathBuf]) {
        let folders: Vec<_> = folders.iter().map(|folder| (folder, stamp(folder))).collect();
        if let Ok(head) = serde_json::to_vec(&(&reading.outline, folders)) {
            let contents = [&head, &b"\n"[..], &reading.sheet].concat();
            self.root.store(&self.file, &[&self.checksum(&contents), &*contents].concat()).ok();
        }
    }
}
