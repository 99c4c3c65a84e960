//! Values on their way between Rust and Ruby.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use rusty_fork::rusty_fork_test;
use serde::{Deserialize, Serialize};
use steelyard::Host;
use steelyard::host::{Keywords, Object};

use crate::{complaint, host_with};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Offer {
    Nothing,
    Off(u8),
    Swap(char, bool),
    Bundle { size: i128, parts: Vec<Offer> },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Line {
    name: String,
    count: Option<u64>,
}

const TOOLS: &str =
    "def same(x) = x\ndef run(code, x = nil) = eval(code)\ndef named(name:, count: 1) = [name, count]";

fn offers() -> impl Strategy<Value = Offer> {
    let swap = any::<(char, bool)>().prop_map(|(letter, flag)| Offer::Swap(letter, flag));
    prop_oneof![Just(Offer::Nothing), any::<u8>().prop_map(Offer::Off), swap].prop_recursive(
        3,
        12,
        3,
        |inner| {
            (any::<i128>(), prop::collection::vec(inner, 0..3))
                .prop_map(|(size, parts)| Offer::Bundle { size, parts })
        },
    )
}

/// Boots far down the stack, so that later calls are made from above that place.
#[inline(never)]
fn boot_below(levels: u32) -> Host {
    let padding = std::hint::black_box([0_u8; 4096]);
    let host = if levels == 0 { host_with(TOOLS) } else { boot_below(levels - 1) };
    std::hint::black_box(padding);
    host
}

rusty_fork_test! {
    #[test]
    fn any_value_comes_back_as_it_went() {
        type Plain = (BTreeMap<i64, String>, Option<u128>, u64, f64);
        let host = host_with(TOOLS);
        let values = (offers(), any::<Plain>());
        let returns = |value: (Offer, Plain)| {
            prop_assert_eq!(&host.call::<(Offer, Plain)>("same", (&value,)).unwrap(), &value);
            Ok(())
        };
        TestRunner::deterministic().run(&values, returns).unwrap();
    }

    #[test]
    fn rust_values_arrive_as_a_rubyist_would_write_them() {
        let host = host_with(TOOLS);
        let value = (Line { name: "é".into(), count: None }, Offer::Nothing, Offer::Off(5), BTreeMap::from([("k", 1.5)]));
        let test = r#"x.eql?([{ name: "é", count: nil }, :nothing, { off: 5 }, { "k" => 1.5 }])"#;
        assert!(host.call::<bool>("run", (test, value)).unwrap());
        let line = Line { name: "tea".into(), count: Some(2) };
        assert_eq!(host.call::<(String, u8)>("named", (Keywords(line),)).unwrap(), ("tea".into(), 2));
        let map = BTreeMap::from([("name", "jam")]);
        assert_eq!(host.call::<(String, u8)>("named", (Keywords(map),)).unwrap(), ("jam".into(), 1));
    }

    #[test]
    fn sets_structs_symbols_and_other_encodings_are_read() {
        let host = host_with(TOOLS);
        let set: BTreeSet<String> = host.call("run", ("require 'set'; Set[:a, 'é'.encode('UTF-16LE')]",)).unwrap();
        assert_eq!(set, BTreeSet::from(["a".into(), "é".into()]));
        let line: Line = host.call("run", ("Struct.new(:name, :count, :more).new('tea', 2, Object.new)",)).unwrap();
        assert_eq!(line, Line { name: "tea".into(), count: Some(2) });
        let bytes: std::ffi::CString = host.call("run", (r#""\xff".b"#,)).unwrap();
        assert_eq!(bytes.as_bytes(), [0xff]);
    }

    #[test]
    fn a_result_that_does_not_fit_says_where() {
        let host = host_with(TOOLS);
        assert_eq!(
            complaint(host.call::<Vec<Line>>("run", ("[{ name: 'a' }, { name: 1r }]",))),
            "cannot convert the result of run: invalid type: Rational, expected a string, at [1][:name]"
        );
        assert!(complaint(host.call::<u8>("same", (256,))).contains("expected u8"));
        assert!(complaint(host.call::<i64>("same", (1.5,))).contains("floating point"));
        assert!(complaint(host.call::<i128>("run", ("2**200",))).contains("128 bits"));
        assert!(complaint(host.call::<(u8, u8)>("same", ([1, 2, 3],))).contains("3 elements, expected 2"));
        assert!(complaint(host.call::<serde_json::Value>("run", ("[].tap { _1 << _1 }",))).contains("contains itself"));
    }

    #[test]
    fn objects_and_half_built_arguments_survive_collection() {
        let host = boot_below(64);
        let list: Object = host.call("Array.new", ()).unwrap();
        let lines: Vec<_> = (0..5).map(|n| Line { name: format!("line {n}").repeat(9), count: Some(n) }).collect();
        host.call::<()>("GC.stress=", (true,)).unwrap();
        list.call::<()>("push", (&lines, &lines)).unwrap();
        host.call::<()>("GC.stress=", (false,)).unwrap();
        host.call::<()>("GC.compact", ()).unwrap();
        let (first, second): (Vec<Line>, Vec<Line>) = host.call("same", (&list,)).unwrap();
        assert_eq!((&first, &second, &*list.class()), (&lines, &lines, "Array"));
    }
}
