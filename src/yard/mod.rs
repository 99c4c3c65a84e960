//! Has YARD read the comments in child processes, and caches the sheets that they write by file content.

mod cache;
mod child;

pub use child::Runtime;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use regex::bytes::Regex;
use xxhash_rust::xxh3::Xxh3;

use crate::config::{Config, Root};
use crate::signature::Outline;
use crate::signature::model::{Definition, Sheet};
use crate::{SetupError, pattern};
use child::Job;

/// What may be a tag or a reference. YARD is slow, so it never sees a file without one.
static TAGGED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)#[ \t]*@!?[a-zA-Z]|\(see |\n=begin"));
static DEFINES_MACRO: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)#([ \t]*)@!?macro[^\n]*\n[ \t]*#([ \t]*)\S"));

/// What YARD found in one version of a file.
#[derive(Default)]
pub struct Reading {
    /// The summary.
    pub outline: Outline,
    /// The text of the [`Sheet`] behind it, which has been parsed successfully before. Most is never wanted, so it
    /// stays compressed.
    sheet: Box<[u8]>,
    stamp: Option<Stamp>,
    /// The hash of the file's content.
    pub hash: u128,
}

type Stamp = (SystemTime, u64);

fn stamp(path: &Path) -> Option<Stamp> {
    let metadata = fs::metadata(path).ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

impl Reading {
    /// The definitions that the outline's entries stand for.
    pub fn definitions(&self) -> Vec<Definition> {
        let sheet = lz4_flex::block::decompress_size_prepended(&self.sheet).expect("the checksum matched");
        serde_json::from_slice::<Sheet>(&sheet).expect("the outline was made from this text").definitions
    }

    /// Whether the file is as it was when read.
    pub fn is_current(&self, path: &Path) -> bool {
        self.stamp == stamp(path)
    }
}

/// A file's content, as far as the cache needs it.
struct Source<'a> {
    path: &'a Path,
    stamp: Option<Stamp>,
    hash: u128,
    size: usize,
    is_tagged: bool,
    defines_macro: bool,
}

impl<'a> Source<'a> {
    fn read(path: &'a Path) -> Result<Self, SetupError> {
        let stamp = stamp(path);
        let bytes = fs::read(path).map_err(SetupError::on("read", path))?;
        let is_tagged = TAGGED.is_match(&bytes);
        // A macro with a body has an indented line below it.
        let has_body = |found: regex::bytes::Captures| found[2].len() > found[1].len();
        let defines_macro = memchr::memmem::find(&bytes, b"macro").is_some()
            && DEFINES_MACRO.captures_iter(&bytes).any(has_body);
        Ok(Self {
            path,
            stamp,
            hash: xxhash_rust::xxh3::xxh3_128(&bytes),
            size: bytes.len(),
            is_tagged,
            defines_macro,
        })
    }
}

/// Reads the files of one project.
pub struct Reader {
    root: Root,
    runtime: Runtime,
    job: Job,
    /// A hash of all besides a file's own content that decides what YARD makes of it.
    context: u128,
    /// Calls that give even a file without comments tags, through an attached macro.
    macro_calls: Vec<String>,
}

impl Reader {
    /// Reads `paths`, which are all the files of the project.
    pub fn start(
        config: &Config,
        runtime: Runtime,
        paths: &[PathBuf],
    ) -> Result<(Self, Vec<Reading>), SetupError> {
        let sources = paths.iter().map(|path| Source::read(path)).collect::<Result<Vec<_>, _>>()?;
        let macros = || sources.iter().filter(|source| source.defines_macro);
        let job = Job::new(config, macros().map(|source| source.path.to_owned()).collect());
        let mut context = Xxh3::new();
        job.hash_into(&mut context);
        macros().for_each(|source| context.update(&source.hash.to_le_bytes()));
        let mut reader = Self {
            root: config.root.clone(),
            runtime,
            job,
            context: context.digest128(),
            macro_calls: Vec::new(),
        };

        let mut readings: Vec<_> = sources.iter().map(|_| None).collect();
        reader.fill(&sources, &mut readings)?;
        reader.macro_calls =
            readings.iter().flatten().flat_map(|reading| reading.outline.macro_calls.clone()).collect();
        reader.fill(&sources, &mut readings)?;
        Ok((reader, sources.iter().zip(readings).map(|(source, reading)| finish(source, reading)).collect()))
    }

    /// Reads a file that is new or has changed.
    pub fn read_one(&self, path: &Path) -> Result<Reading, SetupError> {
        let (sources, mut readings) = ([Source::read(path)?], [None]);
        self.fill(&sources, &mut readings)?;
        Ok(finish(&sources[0], readings[0].take()))
    }

    fn needs_yard(&self, source: &Source) -> bool {
        let calls_macro = |bytes: Vec<u8>| {
            self.macro_calls.iter().any(|name| memchr::memmem::find(&bytes, name.as_bytes()).is_some())
        };
        source.is_tagged
            || self.job.may_invent_tags()
            || (!self.macro_calls.is_empty() && fs::read(source.path).is_ok_and(calls_macro))
    }

    /// Fills in the missing readings of the files that need one.
    fn fill(&self, sources: &[Source], readings: &mut [Option<Reading>]) -> Result<(), SetupError> {
        let mut missing = Vec::new();
        for (source, reading) in sources
            .iter()
            .zip(readings)
            .filter(|(source, reading)| reading.is_none() && self.needs_yard(source))
        {
            let slot = cache::Slot::new(&self.root, source.path, source.hash, self.context);
            *reading = slot.load();
            if reading.is_none() {
                missing.push((source, slot, reading));
            }
        }
        let files: Vec<_> = missing.iter().map(|(source, ..)| (source.path, source.size)).collect();
        for ((source, slot, reading), text) in
            missing.into_iter().zip(child::run(&self.runtime, &self.job, &files)?)
        {
            let sheet: Sheet = serde_json::from_str(&text)
                .map_err(SetupError::on("understand what YARD found in", source.path))?;
            let fresh = reading.insert(Reading {
                outline: Outline::of(&sheet, &self.root.show(source.path)),
                sheet: lz4_flex::block::compress_prepend_size(text.as_bytes()).into(),
                ..Reading::default()
            });
            // A failure may end with a newer YARD, and a file that changed meanwhile is not the one that was hashed.
            if sheet.failure.is_none() && source.stamp == stamp(source.path) {
                slot.store(fresh, &sheet.gem_folders);
            }
        }
        Ok(())
    }
}

fn finish(source: &Source, reading: Option<Reading>) -> Reading {
    Reading { stamp: source.stamp, hash: source.hash, ..reading.unwrap_or_default() }
}
