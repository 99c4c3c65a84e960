//! Holds each parser to its property: on its sample, on damaged copies of that, and on inputs that once broke it.

mod properties;

use properties::PARSERS;

#[test]
fn a_sample_may_lose_its_end_or_any_character() {
    for parser in PARSERS {
        (parser.holds)(parser.sample);
        for (at, c) in parser.sample.char_indices() {
            let (before, after) = (&parser.sample[..at], &parser.sample[at + c.len_utf8()..]);
            (parser.holds)(before);
            (parser.holds)(&format!("{before}{after}"));
        }
    }
}

#[test]
fn inputs_that_once_broke_a_parser_no_longer_do() {
    for (name, text) in [
        ("comments", "a\n =end # @return"),
        ("respelling", "required, nil\nA, Object"),
        ("baseline", r#"{version: 1, accepted: [{method: "A#\x7f\x85\uffff", kind: param, actual: B}]}"#),
    ] {
        (PARSERS.iter().find(|parser| parser.name == name).unwrap().holds)(text);
    }
}
