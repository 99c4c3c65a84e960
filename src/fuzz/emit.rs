//! Writes findings as RSpec examples that need no Steelyard. Each fails until its bug is fixed.

use std::collections::BTreeMap;
use std::path::Path;

use super::load;
use crate::SetupError;
use crate::report::{Kind, Report, Violation, headline, printable};
use crate::signature::Catalog;
use crate::types::{Literal, Type, obvious_meaning};

/// Only a file that begins so is written over.
const MARK: &str =
    "# Written by `steelyard fuzz --emit-spec`. To keep changes to this file, remove this line.";

const SEEN: &str = r#"  # What the block picks from each `event` of the method called `name` while `call` runs.
  def seen(event, name, call)
    values = []
    trace = TracePoint.new(event, *(:c_return if event == :return)) do |point|
      next if name && point.method_id != name

      # An attribute returns as a C method does, but has a place in the source.
      values.concat(yield(point)) if point.event == event || point.defined_class.instance_method(name).source_location
    end
    trace.enable { call.call }
    values
  end

  def parameters(point) = point.parameters.filter_map(&:last).grep(/\A\w/).map { point.binding.local_variable_get(_1) }

  def kind?(value, name) = value.class.ancestors.any? { "::#{_1.name}".end_with?("::#{name}") }
"#;

pub fn write(report: &Report, catalog: &Catalog, folder: &Path) -> Result<(), SetupError> {
    let mut files = BTreeMap::<String, Vec<&Violation>>::new();
    let blocked = report.notes.iter().filter(|note| note.kind == Kind::Blocked);
    for finding in report.violations.iter().chain(blocked) {
        files.entry(file_name(owner_and_name(finding).0)).or_default().push(finding);
    }
    std::fs::create_dir_all(folder).map_err(SetupError::on("create", folder))?;
    let preamble = preamble(catalog, &folder.canonicalize().map_err(SetupError::on("find", folder))?);
    for (name, findings) in files {
        let is_free = |path: &std::path::PathBuf| {
            !path.exists() || std::fs::read_to_string(path).is_ok_and(|text| is_superseded(&text, report))
        };
        let numbered = (2..).map(|number| format!("{name}_{number}"));
        let mut paths =
            [name.clone()].into_iter().chain(numbered).map(|name| folder.join(format!("{name}_spec.rb")));
        let path = paths.find(is_free).expect("there is no end to the names");
        let examples: Vec<_> = findings.iter().map(|finding| example(finding)).collect();
        let helpers =
            examples.iter().any(|text| text.contains("    values = seen(")).then(|| SEEN.to_owned());
        let body = helpers.into_iter().chain(examples).collect::<Vec<_>>().join("\n");
        let text = format!(
            "{MARK}\n\n{preamble}\nRSpec.describe {} do\n{body}end\n",
            quoted(owner_and_name(findings[0]).0)
        );
        std::fs::write(&path, text).map_err(SetupError::on("write", &path))?;
    }
    Ok(())
}

/// Whether the text is an untouched file of ours, all of whose examples are about methods that this run has fuzzed.
fn is_superseded(text: &str, report: &Report) -> bool {
    let fuzzed = || {
        report.methods.iter().map(|one| &one.method).chain(report.violations.iter().map(|one| &one.method))
    };
    let is_fuzzed =
        |title: &str| title.split([' ', '"', ',']).any(|word| fuzzed().any(|method| method == word));
    !report.ended_early()
        && text.starts_with(MARK)
        && text.lines().filter(|line| line.starts_with("  it ")).all(is_fuzzed)
}

/// Loads the project as the fuzzer did, by paths that hold wherever it is checked out.
fn preamble(catalog: &Catalog, folder: &Path) -> String {
    let (settings, root) = (&catalog.config.settings, catalog.config.root.path());
    let spelt = |path: &Path| match (path.strip_prefix(root), folder.strip_prefix(root)) {
        (Ok(inside), Ok(below)) => {
            let relative = format!("{}{}", "../".repeat(below.iter().count()), inside.display());
            format!("File.expand_path({}, __dir__)", quoted(&relative))
        }
        _ => quoted(&path.to_string_lossy()),
    };
    let folders =
        load::folders(settings, root).map(|folder| format!("$LOAD_PATH.unshift({})\n", spelt(&folder)));
    let entries = load::entries(catalog);
    let rails = load::is_rails(&entries).then(|| format!("{}\n", load::TEST_ENVIRONMENT));
    folders.chain(rails).chain(entries.iter().map(|entry| format!("require {}\n", spelt(entry)))).collect()
}

fn example(finding: &Violation) -> String {
    let (source, name) = (finding.reproduce.as_deref().unwrap_or_default(), owner_and_name(finding).1);
    let warning = finding.fuzz.as_ref().and_then(|details| details.warning.as_ref());
    let skip = warning.map_or_else(String::new, |warning| format!(", skip: {}", quoted(warning)));
    let subject = finding.name.as_deref().unwrap_or_default();
    let seen = |event: &str, pick: String| {
        // A block runs as part of the example, and not of the method.
        let method = if event.starts_with("b_") { "nil".to_owned() } else { format!(":{}", quoted(name)) };
        let wrong = format!(
            "kind?(v, {}) && !({})",
            quoted(&finding.actual),
            finding.expected.parse().map_or("false".to_owned(), |ty| test(&ty, "v"))
        );
        format!(
            "    values = seen(:{event}, {method}, -> {{ {source} }}) {{ |point| ({pick}).select {{ |v| {wrong} }} }}\n    expect(values).to be_empty\n"
        )
    };
    let is_here = |pick: &str| format!("point.path == __FILE__ && !point.parameters.empty? ? {pick} : []");
    let body = match finding.kind {
        Kind::Exception => format!(
            "    {source}\n  rescue StandardError, SystemStackError => e\n    # To refuse the input with another error is a fix too.\n    raise if e.instance_of?({})\n",
            finding.actual
        ),
        Kind::Return => seen("return", "[point.return_value]".to_owned()),
        Kind::Param => {
            let local = format!(":{}", quoted(subject));
            seen(
                "call",
                format!(
                    "point.binding.local_variable_defined?({local}) ? [point.binding.local_variable_get({local})] : []"
                ),
            )
        }
        Kind::Option => seen(
            "call",
            format!(
                "parameters(point).grep(Hash).flat_map {{ _1.slice(:{0}, {0}).values }}",
                quoted(subject)
            ),
        ),
        Kind::YieldParam => seen("b_call", is_here("parameters(point)")),
        Kind::YieldReturn => seen(
            "b_return",
            format!("point.path.end_with?({}) ? [point.return_value] : []", quoted(&finding.file)),
        ),
        Kind::Overload => format!(
            "    values = seen(:call, :{}, -> {{ {source} }}) {{ |point| [parameters(point).flatten(1).map(&:class).join(\", \")] }}\n    expect(values).not_to include(start_with({}))\n",
            quoted(name),
            quoted(&finding.actual)
        ),
        _ => format!("    {source}\n"),
    };
    format!(
        "  it {}{skip} do\n{body}  end\n",
        quoted(&format!("is rid of the finding that {}", headline(finding)))
    )
}

/// A Ruby condition: that the variable `name` holds a value of the type.
fn test(ty: &Type, name: &str) -> String {
    let inner = format!("{name}v");
    let all = |class: &str, parts: &str, element: &Type| {
        format!("({name}.is_a?({class}) && {name}{parts}.all? {{ |{inner}| {} }})", test(element, &inner))
    };
    let joined = |members: &[Type], by| {
        format!("({})", members.iter().map(|member| test(member, name)).collect::<Vec<_>>().join(by))
    };
    match ty {
        Type::Any | Type::Void => "true".to_owned(),
        Type::Receiver => "false".to_owned(),
        Type::Boolean => format!("[true, false].include?({name})"),
        Type::Literal(Literal::Symbol(text)) => format!("{name} == :{}", quoted(text)),
        Type::Literal(Literal::String(text)) => format!("{name} == {}", quoted(text)),
        Type::Literal(_) => format!("{name} == {ty}"),
        Type::Named(class) | Type::Generic(class, _) => {
            match obvious_meaning(class).filter(|meaning| *meaning != Type::named(class)) {
                Some(meaning) => test(&meaning, name),
                None => format!("kind?({name}, {})", quoted(class.trim_start_matches("::"))),
            }
        }
        Type::Duck(method) => format!("{name}.respond_to?({})", quoted(method)),
        Type::List(element) => all("Array", "", element),
        Type::Rows(slots) => all("Array", "", &Type::Tuple(slots.clone())),
        Type::Set(element) => all("Set", "", element),
        Type::Hash(key, value) => {
            format!("({} && {})", all("Hash", ".keys", key), all("Hash", ".values", value))
        }
        Type::Range(bound) => all("Range", ".then { |r| [r.begin, r.end].compact }", bound),
        Type::Class(_) => format!("{name}.is_a?(Module)"),
        Type::Tuple(slots) => {
            let slot = |(at, slot)| format!(" && {name}[{at}].then {{ |{inner}| {} }}", test(slot, &inner));
            format!(
                "({name}.is_a?(Array) && {name}.size == {}{})",
                slots.len(),
                slots.iter().enumerate().map(slot).collect::<String>()
            )
        }
        Type::Union(members) => joined(members, " || "),
        Type::Intersection(members) => joined(members, " && "),
    }
}

fn owner_and_name(finding: &Violation) -> (&str, &str) {
    finding.method.split_once(['#', '.']).unwrap_or((&finding.method, ""))
}

/// `Shop::LineItem` as `shop_line_item`.
fn file_name(owner: &str) -> String {
    let words: regex::Regex = crate::pattern("[A-Z]+[a-z0-9]*|[a-z0-9]+");
    let words: Vec<_> = words.find_iter(owner).map(|word| word.as_str().to_lowercase()).collect();
    if words.is_empty() { "findings".to_owned() } else { words.join("_") }
}

/// A Ruby string that holds the text and runs none of it.
fn quoted(text: &str) -> String {
    let escaped = printable(text).replace('\\', "\\\\").replace('"', "\\\"");
    format!(
        "\"{}\"",
        ["#{", "#$", "#@"]
            .iter()
            .fold(escaped, |text, opening| text.replace(opening, &format!("\\{opening}")))
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        assert_eq!(quoted("A#b \"#{`x`}\" #$0 \\\n"), r##""A#b \"\#{`x`}\" \#$0 \\ ""##);
    }

    #[test]
    fn a_file_is_named_after_its_class() {
        assert_eq!(file_name("ChunkyPNG::Line2D/../x"), "chunky_png_line2_d_x");
    }
}
