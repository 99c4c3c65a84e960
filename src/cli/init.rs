//! `steelyard init`.

use std::path::Path;

use regex::bytes::Regex;

use crate::SetupError;
use crate::config::{FILE_NAME, Root};
use crate::yard::Runtime;

const SETTINGS: &str = "\
# Steelyard's settings. All are optional, and each command-line option can be a key here.
#
# paths: [lib, app]        # whose tags count; by default what .yardopts names
# format: junit            # text, json, html, junit or sarif
# output: tmp/steelyard.xml
# hide_values: true        # leave every value out of reports, not only secrets
# ignore:
#   - path: lib/generated
";
const MINITEST_HELPERS: [&str; 5] = [
    "test/test_helper.rb",
    "test/minitest_helper.rb",
    "test/helper.rb",
    "spec/spec_helper.rb",
    "spec/minitest_helper.rb",
];

/// Sets up the project around the working directory. A second time it changes nothing.
pub(super) fn execute(runtime: &Runtime) -> Result<u8, SetupError> {
    let root = Root::find()?;
    let project = Project(root.path());
    if project.exists(FILE_NAME) {
        println!("kept     {FILE_NAME}");
    } else {
        project.write(FILE_NAME, SETTINGS.as_bytes())?;
        println!("created  {FILE_NAME}, with every setting at its default");
    }
    let gemfile = ["Gemfile", "gems.rb"].into_iter().find(|name| project.exists(name));
    // A checkout is no installed gem, so a bundle must be told where it is.
    let checkout = runtime.glue.parent().filter(|folder| folder.join("bin/setup").exists());
    let from = checkout
        .map_or_else(String::new, |folder| format!(", path: {}", ruby_string(&folder.to_string_lossy())));
    let entry = format!("gem \"steelyard\", group: :test, require: false{from}");
    let is_bundled =
        gemfile.map(|name| project.add(name, &entry, r#"gem\W+steelyard["']"#, None)).transpose()?;

    let mut helpers = Vec::new();
    for name in MINITEST_HELPERS {
        helpers.extend(project.has(name, r"minitest|rails/test_help")?.then_some(name));
    }
    let has_rspec = project.exists(".rspec")
        || project.has("spec/spec_helper.rb", "RSpec|rspec")?
        || project.exists("spec") && helpers.is_empty();
    if has_rspec && !project.has("spec/spec_helper.rb", "steelyard/rspec")? {
        project.add(".rspec", "--require steelyard/rspec", "steelyard/rspec", None)?;
    }
    if let Some(helper) = helpers.first() {
        let after = r#"require\W+(?:minitest|rails/test_help)"#;
        project.add(helper, "require \"steelyard/minitest\"", "steelyard/minitest", Some(after))?;
    }

    let bundle = if gemfile.is_some() { "bundle exec " } else { "" };
    let tests = match (has_rspec, helpers.is_empty()) {
        (true, _) => format!("{bundle}rspec"),
        (_, false) => format!("{bundle}rake test"),
        _ => {
            println!("\nFound neither RSpec nor a Minitest helper. `steelyard exec` checks any command.");
            format!("{bundle}steelyard exec -- rake")
        }
    };
    println!("\nNext:");
    let install = (is_bundled == Some(true)).then(|| "bundle install".to_owned());
    install
        .into_iter()
        .chain([tests, format!("{bundle}steelyard fix")])
        .for_each(|step| println!("  {step}"));
    Ok(0)
}

fn ruby_string(text: &str) -> String {
    format!("{text:?}").replace('#', "\\#")
}

/// Matches a line that is not a comment and has `pattern` in it.
fn code_with(pattern: &str) -> Regex {
    crate::pattern(&format!(r"(?m-u)^[^#\n]*(?:{pattern}).*\n?"))
}

struct Project<'a>(&'a Path);

impl Project<'_> {
    fn exists(&self, name: &str) -> bool {
        self.0.join(name).exists()
    }

    fn read(&self, name: &str) -> Result<Vec<u8>, SetupError> {
        let path = self.0.join(name);
        if path.exists() {
            std::fs::read(&path).map_err(SetupError::on("read", &path))
        } else {
            Ok(Vec::new())
        }
    }

    fn has(&self, name: &str, pattern: &str) -> Result<bool, SetupError> {
        Ok(code_with(pattern).is_match(&self.read(name)?))
    }

    fn write(&self, name: &str, content: &[u8]) -> Result<(), SetupError> {
        let path = self.0.join(name);
        crate::files::replace(&path, content).map_err(SetupError::on("write", &path))
    }

    /// Adds a line after the first with `after` in it, else at the end, and says whether it had to: a file with
    /// `present` in it has its own.
    fn add(&self, name: &str, line: &str, present: &str, after: Option<&str>) -> Result<bool, SetupError> {
        if self.has(name, present)? {
            println!("kept     {name}, which has Steelyard already");
            return Ok(false);
        }
        let (verb, text) = (if self.exists(name) { "changed" } else { "created" }, self.read(name)?);
        let ending = if memchr::memmem::find(&text, b"\r\n").is_some() { "\r\n" } else { "\n" };
        let found = after.and_then(|pattern| code_with(pattern).find(&text));
        let (before, rest) = text.split_at(found.map_or(text.len(), |found| found.end()));
        let gap = if before.is_empty() || before.ends_with(b"\n") { "" } else { ending };
        self.write(name, &[before, format!("{gap}{line}{ending}").as_bytes(), rest].concat())?;
        println!("{verb}  {name}: added `{line}`");
        Ok(true)
    }
}
