//! The options, which are the same on the command line, in `.steelyard.yml` and as keywords in Ruby.

use std::path::{Path, PathBuf};

use serde::de::{SeqAccess, Visitor, value::SeqAccessDeserializer};
use serde::{Deserialize, Serialize};

use super::Ignore;
use super::complaint::reword;
use crate::report::Format;

/// What happens at a violation besides its being counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Reaction {
    /// Nothing until the report.
    #[default]
    Report,
    /// Each new one is logged as it happens.
    Log,
    /// The offending call raises `Steelyard::ViolationError`.
    Raise,
}

/// Options. One that is absent has its default.
#[derive(Clone, Debug, Default, Serialize, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields, expecting = "options such as `paths: [lib]`")]
pub struct Settings {
    /// Files whose tags count; repeatable [default: what .yardopts names, else {lib,app}/**/*.rb]
    #[arg(long = "path", value_name = "GLOB")]
    #[serde(alias = "path", deserialize_with = "one_or_many")]
    pub paths: Vec<String>,

    /// Take the tags from an existing .yardoc
    #[arg(long, value_name = "DIR")]
    pub registry: Option<PathBuf>,

    /// How to write the report [default: text]
    #[arg(long)]
    pub format: Option<Format>,

    /// Write the report to a file
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,

    /// Add a folder to Ruby's load path; repeatable
    #[arg(short = 'I', value_name = "DIR")]
    #[serde(alias = "I", deserialize_with = "one_or_many")]
    pub include: Vec<String>,

    /// Require a file first; repeatable
    #[arg(short, value_name = "FILE")]
    #[serde(alias = "r", deserialize_with = "one_or_many")]
    pub require: Vec<String>,

    /// What to do at a violation [default: report]
    #[arg(long, value_name = "ACTION")]
    #[serde(alias = "on-violation")]
    pub on_violation: Option<Reaction>,

    /// Stop checking a hot method after this many clean calls, so that YJIT can compile it
    #[arg(long, value_name = "CALLS")]
    #[serde(alias = "unhook-after")]
    pub unhook_after: Option<std::num::NonZeroU64>,

    /// Also record the types of methods that have no tags, for `fix` to write
    #[arg(long)]
    pub infer: bool,

    /// The file of accepted findings [default: .steelyard-baseline.yml, if it exists]
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,

    /// Accept all of this run's findings in the baseline
    #[arg(long)]
    #[serde(alias = "update-baseline")]
    pub update_baseline: bool,

    /// Leave all values out of reports and messages, not only secrets
    #[arg(long)]
    #[serde(alias = "hide-values")]
    pub hide_values: bool,

    /// Findings to leave out.
    #[arg(skip)]
    #[serde(deserialize_with = "list_or_nothing")]
    pub ignore: Vec<Ignore>,

    /// For `fuzz`: what every random choice follows from.
    #[arg(skip)]
    pub seed: Option<u64>,
    /// For `fuzz`: how many calls each method gets.
    #[arg(skip)]
    pub cases: Option<std::num::NonZeroU64>,
    /// For `fuzz`: how many seconds the campaign takes.
    #[arg(skip)]
    pub time: Option<f64>,
    /// For `fuzz`: how many methods are fuzzed at once.
    #[arg(skip)]
    pub jobs: Option<std::num::NonZeroUsize>,
    /// For `fuzz`: which part of the methods to take, as `I/N`.
    #[arg(skip)]
    pub shard: Option<String>,
    /// For `fuzz`: whether notes count as findings.
    #[arg(skip)]
    pub strict: Option<bool>,
    /// For `fuzz`: the folder to write findings to as RSpec examples.
    #[arg(skip)]
    #[serde(alias = "emit-spec")]
    pub emit_spec: Option<PathBuf>,
    /// For `fuzz`: the Ruby file with factories and configuration.
    #[arg(skip)]
    pub setup: Option<PathBuf>,
}

impl Settings {
    /// Reads a settings file.
    pub fn parse(text: &str) -> Result<Self, String> {
        crate::yaml::parse::<Option<Self>>(text)
            .map(Option::unwrap_or_default)
            .map_err(|error| reword(&error.to_string()))
    }

    /// Reads the keyword arguments of a call from Ruby.
    pub fn from_keywords(keywords: serde_json::Value) -> Result<Self, String> {
        Self::deserialize(&keywords).map_err(|error| {
            // Such an error does not say where it arose, so each keyword is tried alone.
            let mut each = keywords.as_object().into_iter().flatten();
            let culprit =
                each.find(|(key, value)| Self::deserialize(serde_json::json!({ *key: value })).is_err());
            reword(&culprit.map_or_else(|| error.to_string(), |(key, _)| format!("{key}: {error}")))
        })
    }

    /// Makes the paths absolute, so that they outlast a change of directory.
    pub(super) fn anchored(mut self, base: &Path) -> Self {
        let for_fuzz = [&mut self.emit_spec, &mut self.setup];
        for path in [&mut self.registry, &mut self.output].into_iter().chain(for_fuzz).flatten() {
            *path = base.join(&*path);
        }
        self.baseline = self.baseline.map(|path| base.join(path));
        // Any other name is looked up on the load path.
        let is_local = |name: &&mut String| {
            name.starts_with('.') || (name.ends_with(".rb") && base.join(&**name).is_file())
        };
        for path in self.include.iter_mut().chain(self.require.iter_mut().filter(is_local)) {
            *path = base.join(path.trim_start_matches("./")).to_string_lossy().into_owned();
        }
        self
    }

    /// These settings, with `other`'s where these say nothing. Load paths, required files and ignore rules add up.
    pub(super) fn over(self, other: Self) -> Self {
        Self {
            paths: if self.paths.is_empty() { other.paths } else { self.paths },
            registry: self.registry.or(other.registry),
            format: self.format.or(other.format),
            output: self.output.or(other.output),
            include: [self.include, other.include].concat(),
            require: [other.require, self.require].concat(),
            infer: self.infer || other.infer,
            baseline: self.baseline.or(other.baseline),
            update_baseline: self.update_baseline || other.update_baseline,
            hide_values: self.hide_values || other.hide_values,
            on_violation: self.on_violation.or(other.on_violation),
            unhook_after: self.unhook_after.or(other.unhook_after),
            ignore: [self.ignore, other.ignore].concat(),
            seed: self.seed.or(other.seed),
            cases: self.cases.or(other.cases),
            time: self.time.or(other.time),
            jobs: self.jobs.or(other.jobs),
            shard: self.shard.or(other.shard),
            strict: self.strict.or(other.strict),
            emit_spec: self.emit_spec.or(other.emit_spec),
            setup: self.setup.or(other.setup),
        }
    }
}

/// A list of one may be written without its brackets.
pub(super) fn one_or_many<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<String>, D::Error> {
    struct Strings;
    impl<'de> Visitor<'de> for Strings {
        type Value = Vec<String>;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("a string or a list of strings")
        }

        fn visit_unit<E>(self) -> Result<Self::Value, E> {
            Ok(Vec::new())
        }

        fn visit_str<E>(self, one: &str) -> Result<Self::Value, E> {
            Ok(vec![one.to_owned()])
        }

        fn visit_seq<A: SeqAccess<'de>>(self, many: A) -> Result<Self::Value, A::Error> {
            Vec::deserialize(SeqAccessDeserializer::new(many))
        }
    }
    deserializer.deserialize_any(Strings)
}

fn list_or_nothing<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<Ignore>, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}
