//! One YAML file for each source file: a checksum, the outline on one line, then the sheet as YARD's reader wrote it.

use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::Reading;
use crate::config::Root;

/// Where one version of one file is cached. A new version takes the old one's place.
pub(super) struct Slot<'a> {
    root: &'a Root,
    file: PathBuf,
    key: [u128; 2],
}

impl<'a> Slot<'a> {
    pub fn new(root: &'a Root, source: &Path, content: u128, context: u128) -> Self {
        let name = format!("cache/{:016x}.yml", xxh3_64(root.show(source).as_bytes()));
        Self { root, file: root.state(&name), key: [content, context] }
    }

    /// One sum covers the key and the contents, so a stale entry and a damaged one are both just misses.
    fn first_line(&self, contents: &str) -> String {
        let mut sum = Xxh3::new();
        self.key.iter().for_each(|part| sum.update(&part.to_le_bytes()));
        sum.update(contents.as_bytes());
        format!("# {:032x}", sum.digest128())
    }

    pub fn load(&self) -> Option<Reading> {
        let text = std::fs::read_to_string(&self.file).ok()?;
        let (_, contents) =
            text.split_once('\n').filter(|(first, contents)| *first == self.first_line(contents))?;
        let (outline, yaml) = contents.split_once('\n')?;
        // The outline is JSON, which is YAML too and ten times quicker to read.
        Some(Reading {
            outline: serde_json::from_str(outline).ok()?,
            yaml: yaml.to_owned(),
            ..Reading::default()
        })
    }

    /// In a project that cannot be written to, every run reads the comments again.
    pub fn store(&self, reading: &Reading) {
        if let Ok(outline) = serde_json::to_string(&reading.outline) {
            let contents = format!("{outline}\n{}", reading.yaml);
            self.root
                .store(&self.file, format!("{}\n{contents}", self.first_line(&contents)).as_bytes())
                .ok();
        }
    }
}
