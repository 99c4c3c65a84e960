//! `steelyard fix`.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;

use crate::SetupError;
use crate::config::{Config, Settings};
use crate::fix::{Plan, Source};
use crate::report::{Report, count, printable};
use crate::signature::Catalog;
use crate::yard::Runtime;

#[derive(clap::Args)]
pub(super) struct Fix {
    /// Change the files
    #[arg(long)]
    write: bool,

    /// Widen a @param even on the word of the fuzzer, of a call that raised, or of tests alone
    #[arg(long)]
    widen_params: bool,

    #[command(flatten)]
    settings: Settings,

    /// Reports that `--format json` wrote [default: the latest run's]
    #[arg(value_name = "FILE.json")]
    files: Vec<PathBuf>,
}

impl Fix {
    pub fn execute(self, runtime: &Runtime) -> Result<u8, SetupError> {
        let is_confined = !self.settings.paths.is_empty();
        let mut config = Config::load(self.settings)?;
        let reports = Report::load_all(&self.files, &config.root)?;
        // A run may have checked other files than the usual ones, such as its script.
        for shown in reports.iter().flat_map(named_files).filter(|_| !is_confined) {
            let path = config.root.path().join(shown).canonicalize().ok();
            let is_ours = |path: &PathBuf| path.starts_with(config.root.path()) && path.is_file();
            if let Some(path) = path.filter(is_ours).filter(|path| !config.sources.covers(path)) {
                config.sources.add_file(&path);
            }
        }
        let plan = Plan::new(reports, &Catalog::load(config, runtime.clone())?, self.widen_params)?;
        let edited: Vec<_> = plan.sources.values().filter(|source| source.text.is_edited()).collect();
        edited.iter().for_each(|source| show(source));
        edited.iter().filter(|_| self.write).try_for_each(|source| source.write())?;
        for group in plan.left_alone.chunk_by(|a, b| a.reason == b.reason) {
            eprintln!("\nLeft alone. {}:", group[0].reason);
            group.iter().for_each(|one| {
                eprintln!("  {}", printable(&format!("{}:{}: {}", one.file, one.line, one.finding)))
            });
        }
        eprintln!("\nsteelyard: {}", summary(&plan, edited.len(), self.write));
        match Vec::from_iter(plan.outdated()).join(", ") {
            files if files.is_empty() => Ok(0),
            files => Err(SetupError(printable(&format!(
                "not written, since changed after the report was made: {files}"
            )))),
        }
    }
}

fn named_files(report: &Report) -> impl Iterator<Item = &String> {
    let violations = report.violations.iter().chain(&report.baseline.accepted);
    let tags = violations.map(|violation| violation.tag.as_ref().map_or(&violation.file, |tag| &tag.file));
    tags.chain(report.observations.files.keys())
}

/// A pipe gets the exact patch, and a terminal one that is coloured and cannot drive it.
fn show(source: &Source) {
    let diff = source.diff();
    // A closed pipe is the reader's choice.
    if !std::io::stdout().is_terminal() {
        return drop(std::io::stdout().write_all(&diff));
    }
    for line in String::from_utf8_lossy(&diff).lines() {
        let colour = match line.as_bytes() {
            [b'+', b'+', b'+', ..] | [b'-', b'-', b'-', ..] => "1",
            [b'+', ..] => "32",
            [b'-', ..] => "31",
            [b'@', ..] => "36",
            _ => "0",
        };
        writeln!(anstream::stdout(), "\x1b[{colour}m{}\x1b[0m", printable(line)).ok();
    }
}

fn summary(plan: &Plan, files: usize, is_written: bool) -> String {
    let (correct, tag) = if is_written { ("corrected", "tagged") } else { ("would correct", "would tag") };
    let done = [(plan.corrected, correct, "type list"), (plan.annotated, tag, "method")];
    let done = done.iter().filter(|(number, ..)| *number > 0);
    let done: Vec<_> = done.map(|(number, verb, noun)| format!("{verb} {}", count(*number, noun))).collect();
    let mut parts = vec![match done.join(" and ") {
        done if done.is_empty() => "nothing to change".to_owned(),
        done => format!("{done} in {}", count(files, "file")),
    }];
    parts.extend(
        (!plan.left_alone.is_empty())
            .then(|| format!("{} left alone", count(plan.left_alone.len(), "finding"))),
    );
    parts.extend((files > 0 && !is_written).then(|| "`--write` makes the changes".to_owned()));
    parts.join("; ")
}
