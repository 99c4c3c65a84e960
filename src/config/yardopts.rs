//! The parts of `.yardopts` that decide which files YARD reads, and how.

use serde::{Deserialize, Serialize};

use super::Root;
use crate::SetupError;

/// YARD's other options that take a value, which must not be mistaken for a file.
const WITH_VALUE: &str = "-b --db -o --output-dir -r --readme --main --files --asset --title -m --markup -M --markup-provider \
    -p --template-path -t --template -f --format --charset --locale --po-dir --api --hide-api --query --default-return \
    --embed-mixin --hide-tag --transitive-tag --non-transitive-tag --yardopts";
const TAG_OPTIONS: [&str; 5] = ["--tag", "--type-tag", "--type-name-tag", "--name-tag", "--title-tag"];

/// What a `.yardopts` says.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Yardopts {
    /// Globs of source files.
    pub files: Vec<String>,
    /// Regular expressions for paths to leave out.
    pub exclude: Vec<String>,
    /// The project's own tags.
    pub tags: Vec<String>,
    /// Plug-ins to load.
    pub plugins: Vec<String>,
    /// Scripts to load.
    pub scripts: Vec<String>,
}

impl Yardopts {
    pub(super) fn load(root: &Root) -> Result<Self, SetupError> {
        Ok(super::read_text(&root.path().join(".yardopts"), super::MAX_SIZE)?
            .map(|text| Self::parse(&text))
            .unwrap_or_default())
    }

    /// Reads the text of a `.yardopts`.
    pub fn parse(text: &str) -> Self {
        // A backslash in `--exclude \.gen\.rb` belongs to the pattern.
        let split = |line: &str| shlex::Shlex::new(&line.replace('\\', "\\\\")).collect::<Vec<_>>();
        let mut words =
            text.split(['\r', '\n']).flat_map(split).map(|word| word.replace("\\\\", "\\")).peekable();
        let (mut options, mut extras, mut safe) = (Self::default(), false, false);
        while let Some(word) = words.next() {
            let (flag, attached) = word
                .split_once('=')
                .map_or((word.as_str(), None), |(flag, value)| (flag, Some(value.to_owned())));
            let mut value = || attached.clone().or_else(|| words.next_if(|next| !next.starts_with('-')));
            match flag {
                "-" => extras = true,
                "--safe" => safe = true,
                "--exclude" => options.exclude.extend(value()),
                "--plugin" => options.plugins.extend(value()),
                "-e" | "--load" => options.scripts.extend(value()),
                "-c" | "--use-cache" => drop(value()),
                _ if TAG_OPTIONS.contains(&flag) => {
                    options.tags.extend(value().and_then(|tag| Some(tag.split(':').next()?.to_owned())))
                }
                _ if WITH_VALUE.split(' ').any(|known| known == flag) => drop(value()),
                _ if !flag.starts_with('-') && !extras => options.files.push(word),
                _ => {}
            }
        }
        if safe {
            options.scripts.clear();
            options.plugins.clear();
        }
        options
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_files_from_option_values_and_extra_files() {
        let text = "--title \"My gem\" --no-private\r\n--exclude \\.gen\\.rb$ --tag=since_v:\"Since\"\n-e doc/setup.rb\rsrc/**/*.rb\n-\nREADME.md\n";
        let list = |word: &str| vec![word.to_owned()];
        let expected = Yardopts {
            files: list("src/**/*.rb"),
            exclude: list("\\.gen\\.rb$"),
            tags: list("since_v"),
            plugins: vec![],
            scripts: list("doc/setup.rb"),
        };
        assert_eq!(Yardopts::parse(text), expected);
    }
}
