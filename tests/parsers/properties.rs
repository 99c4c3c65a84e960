//! What must hold of each parser for any text. None of them touches a file. `fuzz/` runs these too.

use steelyard::config::{Settings, Yardopts, expand_braces};
use steelyard::fix::{Habits, Text};
use steelyard::report::{Baseline, Format, Report, without_secrets};
use steelyard::signature::Parameter;
use steelyard::types::{Type, Unreadable};

pub struct Parser {
    pub name: &'static str,
    /// A sound input to start from.
    pub sample: &'static str,
    /// Panics unless it holds.
    pub holds: fn(&str),
}

pub const PARSERS: [Parser; 10] = [
    Parser {
        name: "types",
        sample: "Array<(A, :b)>, Hash{'k' => #a & #[]=} or Set[1.5]?, optional, *C",
        holds: types,
    },
    Parser {
        name: "parameters",
        sample: "def self.call(a, b = [1, ')'], *c, d: 1, **e, &f) { |x| }",
        holds: parameters,
    },
    Parser {
        name: "yardopts",
        sample: "--title \"A b\" --exclude \\.x$ --tag=a:'A'\n-e a.rb --safe lib - README",
        holds: yardopts,
    },
    Parser { name: "braces", sample: "{lib,app/{a,b}}/**/*.{rb,rake}", holds: braces },
    Parser {
        name: "settings",
        sample: "paths: [a]\nformat: json\nunhook_after: 3\nignore:\n- {method: 'A#*', path: '{a,b}/**', kind: return}\n",
        holds: settings,
    },
    Parser {
        name: "baseline",
        sample: "version: 1\naccepted:\n- {\"method\":\"A#b\",\"kind\":\"param\",\"name\":\"c\",\"actual\":\"D\",\"fuzz\":true}\n",
        holds: baseline,
    },
    Parser { name: "report", sample: REPORT, holds: report },
    Parser {
        name: "respelling",
        sample: "required, <String> or {A=>B}|nil\nArray<String, nil>, Hash{A => B}, Boolean, nil",
        holds: respelling,
    },
    Parser {
        name: "comments",
        sample: "\u{feff}a\r\n  # Words.\r\n  # @param a one\r\n  # @return two\r\n\r\n  def m(a, b)\r\n",
        holds: comments,
    },
    Parser {
        name: "secrets",
        sample: "#<A @token=\"a\\\"b\", url: 'x://a:b@c', [\"password\", {a: 1}]>",
        holds: secrets,
    },
];

const REPORT: &str = r#"{"version":1,"violations":[{"kind":"param","method":"A#b","name":"c","expected":"D","actual":"Array",
"value":"[1]","count":2,"file":"a.rb","line":3,"callers":["b.rb:1"],"tests":["c"],"suggestion":"D, E",
"element":{"path":"[0]","actual":"E","value":"1"},"tag":{"file":"a.rb","line":2,"source":" # @param c [D]"}}],
"warnings":[{"kind":"unknown_type","file":"a.rb","line":1,"message":"m"}],"methods":[{"file":"a.rb","line":3,"method":"A#b","called":true}]}"#;

/// What is read prints as the same type, unless the standard spelling is past a limit.
fn types(text: &str) {
    let Ok(ty) = text.parse::<Type>() else { return };
    match ty.to_string().parse::<Type>() {
        Err(Unreadable::TooLong | Unreadable::TooDeep) => {}
        again => assert_eq!(again, Ok(ty)),
    }
}

fn parameters(text: &str) {
    let list = Parameter::list(text).unwrap_or_default();
    assert!(
        list.iter()
            .all(|one| text.contains(&one.name) && one.default.iter().all(|default| text.contains(default)))
    );
}

fn yardopts(text: &str) {
    assert!(Yardopts::parse(text).files.iter().all(|file| !file.starts_with('-')));
}

fn braces(text: &str) {
    for glob in expand_braces(text).unwrap_or_default() {
        assert_eq!(expand_braces(&glob), Ok(vec![glob]));
    }
}

fn settings(text: &str) {
    assert!(Settings::parse(text).err().is_none_or(|why| !why.is_empty()));
}

/// What is read can be written, and reads back the same.
fn baseline(text: &str) {
    let Ok(baseline) = Baseline::parse(text) else { return };
    assert!(Baseline::parse(&baseline.text()).unwrap().entries().eq(baseline.entries()));
}

/// What is read can be merged and shown in every format, and its JSON reads back the same.
fn report(text: &str) {
    let Ok(report) = Report::parse(text) else { return };
    let report = Report::merged([report.clone(), report]);
    for format in [Format::Text, Format::Html, Format::Junit, Format::Sarif] {
        assert!(!report.render(format, false).contains('\x1b'));
    }
    assert_eq!(Report::parse(&report.render(Format::Json, false)), Ok(report));
}

/// A type list on the first line, respelt as the type on the second, means the second.
fn respelling(text: &str) {
    let Some((old, Ok(wanted))) = text.split_once('\n').map(|(old, new)| (old, new.parse::<Type>())) else {
        return;
    };
    // A list that admits everything is never broken, so never respelt.
    if old.parse::<Type>().ok().is_none_or(|old| old.admits_everything())
        || wanted.to_string().parse() != Ok(wanted.clone())
    {
        return;
    }
    // Nor is nil ever taken away, which `optional` stands for.
    let wanted = Type::union([wanted].into_iter().chain(old.contains("optional").then_some(Type::NIL)));
    let new = Habits::default().respell(old, &wanted);
    let admits = |a: &Type, b: &Type| b.members().iter().all(|member| a.members().contains(member));
    match new.parse::<Type>() {
        Ok(read) => assert!(admits(&read, &wanted) && admits(&wanted, &read), "{new}"),
        Err(why) => assert_ne!(why, Unreadable::Syntax, "{new}"),
    }
}

/// Tags for a definition on the last line change nothing but comments.
fn comments(text: &str) {
    let source = format!("{text}\ndef m(a, b)\n");
    let mut edited = Text::new(source.clone().into());
    let tags = [Some("a"), Some("b"), None].map(|name| (name.map(str::to_owned), "A".to_owned()));
    let last = source.matches('\n').count() as u32;
    if edited.add_tags(last, "", tags.into(), Vec::new(), last.is_multiple_of(2)).is_ok() {
        let edited = String::from_utf8(edited.edited()).unwrap();
        let code = |text: &str| {
            let lines = text
                .trim_start_matches('\u{feff}')
                .lines()
                .filter(|line| !line.trim_ascii().starts_with('#'));
            lines.map(str::to_owned).collect::<Vec<_>>()
        };
        assert_eq!(code(&edited), code(&source));
        assert_eq!(edited.matches("[A]").count(), source.matches("[A]").count() + 3);
    }
}

fn secrets(text: &str) {
    let clean = without_secrets(text);
    assert!(clean == text || clean.contains("[hidden]"));
}
