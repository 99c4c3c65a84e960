//! The lines that the page shows beside a finding.

use std::collections::BTreeMap;

use maud::{Markup, html};

use crate::config::Root;
use crate::report::conceal::without_secrets;
use crate::report::{Kind, Report, Violation, printable};

/// How many lines are shown above the tag, from the tag down to the method, and of the method.
const ABOVE: u32 = 2;
const COMMENT: u32 = 8;
const BODY: u32 = 10;

pub(super) struct Sources<'a> {
    report: &'a Report,
    root: Option<&'a Root>,
    files: BTreeMap<String, Vec<String>>,
}

impl<'a> Sources<'a> {
    pub fn new(report: &'a Report, root: Option<&'a Root>) -> Self {
        Self { report, root, files: BTreeMap::new() }
    }

    /// A report may name any path, so only a file with the report's digest is quoted.
    fn lines(&mut self, file: &str) -> &[String] {
        let read = || {
            let path = Some(self.root?.path().join(file)).filter(|path| path.is_file())?;
            let bytes = self.report.observations.files.get(file).and_then(|_| std::fs::read(path).ok())?;
            let lines = || encoding_rs::UTF_8.decode(&bytes).0.lines().map(str::to_owned).collect();
            self.report.observations.is_current(file, &bytes)?.then(lines)
        };
        self.files.entry(file.to_owned()).or_insert_with(|| read().unwrap_or_default())
    }

    pub fn excerpt(&mut self, violation: &Violation) -> Markup {
        let tag = violation.tag.as_ref();
        let (file, marked) = tag.map_or((&violation.file, violation.line), |tag| (&tag.file, tag.line));
        let method = if *file == violation.file { violation.line.max(marked) } else { marked };
        let skipped = marked.saturating_sub(ABOVE + 1);
        let numbered = (skipped + 1..=u32::MAX).zip(self.lines(file).iter().skip(skipped as usize));
        let mut shown = Vec::new();
        let mut ending = None;
        for (number, line) in numbered.take_while(|(number, _)| *number <= method.saturating_add(BODY)) {
            // An attribute or an endless method has no `end`, so the next comment beside it closes it.
            if ending.as_ref().is_some_and(|ending: &String| line.starts_with(&ending.replace("end", "#"))) {
                break;
            }
            if number <= marked.saturating_add(COMMENT) || number >= method {
                shown.push((number, line));
            }
            if number == method {
                ending = Some(format!("{}end", &line[..line.len() - line.trim_start().len()]));
            } else if ending.as_ref().is_some_and(|ending| {
                line == ending || !line.is_empty() && !line.starts_with(ending.trim_end_matches("end"))
            }) {
                break;
            }
        }
        if shown.is_empty() {
            shown.extend(tag.map(|tag| (tag.line, &tag.source)));
        }
        let is_elsewhere = *file != violation.file || violation.kind == Kind::Stub;
        html! {
            figure {
                figcaption {
                    (printable(file)) ":" (marked)
                    @if is_elsewhere { ", for " (printable(&violation.file)) ":" (violation.line) }
                }
                pre { @for (number, line) in shown {
                    span.line.marked[number == marked] data-number=(number) { (printable(&quoted(line))) "\n" }
                } }
            }
        }
    }
}

/// Code may spell out a secret too. A tag's `token [String]` is none.
fn quoted(line: &str) -> String {
    if line.contains(['"', '\'']) { without_secrets(line) } else { line.to_owned() }
}
