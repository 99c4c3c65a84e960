//! The end of a run: the baseline has its say, and the report goes where it was asked for.

use anstream::stream::RawStream;

use super::{Baseline, Format, Report, load, text};
use crate::SetupError;
use crate::config::Config;

impl Report {
    /// Like [`Self::present`] for a run that has just ended, whose report is also kept for `fix` and `report`.
    pub fn publish(mut self, config: &Config, stream: impl RawStream) -> u8 {
        let status = self.present(config, stream);
        let json = serde_json::to_vec(&self).expect("a report is plain data");
        // A checkout may be read-only.
        config.root.store(&config.root.state(load::LATEST), &json).ok();
        status
    }

    /// Holds the findings to the baseline, writes the report and gives the exit status.
    pub fn present(&mut self, config: &Config, stream: impl RawStream) -> u8 {
        self.conceal(config.settings.hide_values);
        config.baseline.iter().for_each(|baseline| self.compare(baseline));
        let updated = if config.settings.update_baseline { self.update_baseline(config) } else { Ok(()) };
        let delivered = self.deliver(config, stream);
        let complaints = [updated, delivered].into_iter().filter_map(Result::err);
        complaints.map(SetupError::complain).max().unwrap_or_else(|| self.status())
    }

    fn update_baseline(&mut self, config: &Config) -> Result<(), SetupError> {
        let (path, baseline) = (config.baseline_path(), Baseline::of(self));
        if self.is_incomplete() {
            return Err(SetupError::on("update", &path)("a process was killed, so findings may be missing"));
        }
        crate::files::replace(&path, baseline.text().as_bytes()).map_err(SetupError::on("write", &path))?;
        let findings = text::count(baseline.entries().count(), "finding");
        eprintln!("steelyard: {} now accepts {findings}", config.root.show(&path));
        self.compare(&baseline);
        Ok(())
    }

    /// Writes the report where the settings say, else to `stream`, with colour only if that is a terminal.
    pub fn deliver(&self, config: &Config, mut stream: impl RawStream) -> Result<(), SetupError> {
        let format = config.settings.format.unwrap_or_default();
        let render = |styled| match format {
            Format::Html => super::html::render(self, Some(&config.root)),
            _ => self.render(format, styled),
        };
        let Some(path) = &config.settings.output else {
            let styled = anstream::AutoStream::choice(&stream) != anstream::ColorChoice::Never;
            // A closed pipe is the reader's choice.
            stream.write_all(render(styled).as_bytes()).ok();
            return Ok(());
        };
        let written = path
            .parent()
            .map_or(Ok(()), std::fs::create_dir_all)
            .and_then(|()| std::fs::write(path, render(false)));
        if written.is_ok() && self.status() != 0 {
            writeln!(stream, "{}; the report is in {}", text::summary(self), path.display()).ok();
        }
        written.map_err(|error| {
            // The findings of a long run are not lost to a wrong path.
            eprint!("{}", self.render(Format::Text, false));
            SetupError::on("write the report to", path)(error)
        })
    }
}
