//! Runs the comment reader, on every core that there is work for.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::Serialize;
use xxhash_rust::xxh3::Xxh3;

use crate::SetupError;
use crate::config::Config;

/// Below this much source, another process costs more than it saves.
const BYTES_PER_PROCESS: usize = 40_000;
/// With Ruby's own small heap, collecting takes a fifth of the reader's time.
const HEAP: [(&str, &str); 3] = [
    ("RUBY_GC_HEAP_FREE_SLOTS", "200000"),
    ("RUBY_GC_MALLOC_LIMIT", "64000000"),
    ("RUBY_GC_OLDMALLOC_LIMIT", "64000000"),
];

/// All that decides what a cache entry holds. A change to any of it outdates the cache.
const READER_SOURCE: &[&str] = &[
    include_str!("../../ruby/steelyard/reader.rb"),
    include_str!("../../ruby/steelyard/reader/bodies.rb"),
    include_str!("../../ruby/steelyard/reader/comment_parser.rb"),
    include_str!("../../ruby/steelyard/reader/declarations.rb"),
    include_str!("../../ruby/steelyard/reader/job.rb"),
    include_str!("../../ruby/steelyard/reader/known_calls.rb"),
    include_str!("../../ruby/steelyard/reader/owners.rb"),
    include_str!("../../ruby/steelyard/reader/parser_repairs.rb"),
    include_str!("../../ruby/steelyard/reader/parser_shortcuts.rb"),
    include_str!("../../ruby/steelyard/reader/placement.rb"),
    include_str!("../../ruby/steelyard/reader/processor.rb"),
    include_str!("../../ruby/steelyard/reader/registry_file.rb"),
    include_str!("../../ruby/steelyard/reader/sheet.rb"),
    include_str!("../../ruby/steelyard/reader/source_file.rb"),
    include_str!("../../ruby/steelyard/reader/syntax.rb"),
    include_str!("cache.rs"),
    include_str!("../signature/model.rs"),
    include_str!("../signature/outline.rs"),
    include_str!("../signature/parameters.rs"),
    include_str!("../signature/problems.rs"),
    include_str!("../signature/slips.rs"),
    include_str!("../types/parse.rs"),
    env!("CARGO_PKG_VERSION"),
];

/// How to start the Ruby that the extension was built for, with Steelyard's Ruby files.
#[derive(Clone, Debug)]
pub struct Runtime {
    /// The Ruby executable.
    pub ruby: PathBuf,
    /// The folder that holds `steelyard.rb`.
    pub glue: PathBuf,
    /// The `lib` folder of the YARD that the program's bundle has chosen, or that a checkout was set up with.
    pub yard: Option<PathBuf>,
    /// A folder of gems to fall back on.
    pub spare_gems: Option<PathBuf>,
}

/// What the reader is told besides which files to read.
#[derive(Serialize)]
pub(super) struct Job {
    macros: Vec<PathBuf>,
    tags: Vec<String>,
    plugins: Vec<String>,
    scripts: Vec<PathBuf>,
    registry: Option<PathBuf>,
    #[serde(skip)]
    folder: PathBuf,
}

impl Job {
    pub fn new(config: &Config, macros: Vec<PathBuf>) -> Self {
        let options = &config.yardopts;
        Self {
            macros,
            tags: options.tags.clone(),
            plugins: options.plugins.clone(),
            scripts: options.scripts.iter().map(|script| config.root.path().join(script)).collect(),
            registry: config.settings.registry.clone(),
            folder: config.root.path().to_owned(),
        }
    }

    /// Whether a file without comments may still have tags.
    pub fn may_invent_tags(&self) -> bool {
        self.registry.is_some()
    }

    pub fn hash_into(&self, hash: &mut Xxh3) {
        let words =
            READER_SOURCE.iter().copied().chain(self.tags.iter().chain(&self.plugins).map(String::as_str));
        words.for_each(|word| hash.update(word.as_bytes()));
        let stored = self
            .registry
            .iter()
            .flat_map(|folder| [folder.join("checksums"), folder.join("objects/root.dat")]);
        // The bundle names the version of each plug-in.
        let bundle = (!self.plugins.is_empty()).then(|| self.folder.join("Gemfile.lock"));
        self.scripts
            .iter()
            .cloned()
            .chain(stored)
            .chain(bundle)
            .for_each(|file| hash.update(&fs::read(file).unwrap_or_default()));
    }
}

/// The sheet of each of `files`, which come with their sizes, as JSON.
pub(super) fn run(runtime: &Runtime, job: &Job, files: &[(&Path, usize)]) -> Result<Vec<String>, SetupError> {
    #[derive(Serialize)]
    struct Order<'a> {
        #[serde(flatten)]
        job: &'a Job,
        files: Vec<&'a Path>,
        shares: Vec<Vec<usize>>,
    }
    if files.is_empty() {
        return Ok(Vec::new());
    }
    let order = Order { job, files: files.iter().map(|(path, _)| *path).collect(), shares: share_out(files) };
    let order = serde_json::to_string(&order).map_err(SetupError::on("name the files of", &job.folder))?;
    let folder = tempfile::tempdir().map_err(SetupError::on("make a folder in", &std::env::temp_dir()))?;
    let log = fs::write(folder.path().join("job.json"), order)
        .and_then(|()| File::create(folder.path().join("log")))
        .map_err(SetupError::on("write to", folder.path()))?;
    let child = command(runtime).arg(folder.path()).current_dir(&job.folder).stderr(log).spawn();
    // The program may reap the child itself, so the files that it wrote count, not its status.
    child.map_err(SetupError::on("start", &runtime.ruby))?.wait().ok();
    let read = |name: &str| fs::read_to_string(folder.path().join(name));
    (0..files.len()).map(|index| read(&format!("{index}.json"))).collect::<Result<_, _>>().map_err(|_| {
        let log = read("log").unwrap_or_default();
        let said = log.lines().rev().find(|line| !line.starts_with(char::is_whitespace));
        SetupError(format!(
            "the comments could not be read: {}",
            said.unwrap_or("it was ended before it finished")
        ))
    })
}

/// Deals the files out, largest first, each to the process that has least so far.
fn share_out(files: &[(&Path, usize)]) -> Vec<Vec<usize>> {
    let total: usize = files.iter().map(|(_, size)| size).sum();
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let mut shares = vec![(0, Vec::new()); (1 + total / BYTES_PER_PROCESS).min(cores).min(files.len())];
    let mut order: Vec<_> = (0..files.len()).collect();
    order.sort_by_key(|&index| std::cmp::Reverse(files[index].1));
    for index in order {
        if let Some((load, share)) = shares.iter_mut().min_by_key(|(load, _)| *load) {
            *load += files[index].1;
            share.push(index);
        }
    }
    shares.into_iter().map(|(_, share)| share).collect()
}

/// The reader runs outside the program's bundle, and outside checking.
fn command(runtime: &Runtime) -> Command {
    let mut command = Command::new(&runtime.ruby);
    command.args(["--disable=gems,rubyopt,did_you_mean,error_highlight", "-W0", "-EUTF-8"]);
    command.args(runtime.yard.iter().flat_map(|lib| [Path::new("-I"), lib]));
    command.arg(runtime.glue.join("steelyard/reader.rb"));
    command
        .env_remove("BUNDLER_SETUP")
        .env_remove("RUBYGEMS_GEMDEPS")
        .envs(HEAP)
        .stdin(Stdio::null())
        .stdout(Stdio::null());
    // Bundler narrows `GEM_PATH` to the bundle. An empty last entry adds Ruby's own folders again.
    let mut gems = std::env::var_os("GEM_PATH").unwrap_or_default();
    runtime.spare_gems.iter().for_each(|spare| gems.extend([":".as_ref(), spare.as_os_str()]));
    gems.push(":");
    command.env("GEM_PATH", gems);
    command
}
