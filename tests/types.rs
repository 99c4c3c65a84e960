//! YARD's type language: its spellings, its limits, and that printing and parsing agree.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use steelyard::types::{Literal, MAX_DEPTH, MAX_LENGTH, Step, Type, Unreadable};

fn read(text: &str) -> Type {
    text.parse().unwrap_or_else(|why| panic!("{text}: {why}"))
}

#[test]
fn every_spelling_has_a_standard_one() {
    for (written, standard) in [
        ("<A>", "Array<A>"),
        ("Array[A]", "Array<A>"),
        ("::Array(A)", "Array<A>"),
        ("Array[A, B]", "Array<A, B>"),
        ("Array[2]", "Array"),
        ("(A, B)", "Array(A, B)"),
        ("[A, B]?", "Array(A, B), nil"),
        ("Array(A or nil, B)", "Array(A | nil, B)"),
        ("<(A, B)>", "Array<(A, B)>"),
        ("Array<(A | B)>", "Array<A, B>"),
        ("(:a, :b)", ":a, :b, Array(:a, :b)"),
        ("{K=>V, W}", "Hash{K => V, W}"),
        ("Hash<K, V>", "Hash{K => V}"),
        ("Hash<K => V>", "Hash{K => V}"),
        ("Hash{K, L: V}", "Hash{K, L => V}"),
        ("Hash{\nK => V,\nL => W,\n}", "Hash{K, L => V, W}"),
        ("Hash{name: String, age: Integer}", "Hash{Object => Object}"),
        ("{#to_s=>#to_s}", "Hash{#to_s => #to_s}"),
        ("{}", "Hash"),
        ("A|B / C or D, or E", "A, B, C, D, E"),
        ("#call(value), #[], #<=>, #name=", "#call, #[], #<=>, #name="),
        ("#a && #b", "#a & #b"),
        ("'a', :\"b c\", -1, 0.5", "\"a\", :\"b c\", -1, 0.5"),
        ("required, string", "String"),
        ("optional, A", "nil, A"),
        ("*A", "A"),
        ("mixed", "Object"),
        ("Future(A)", "Future<A>"),
    ] {
        assert_eq!(read(written).to_string(), standard, "{written}");
    }
}

#[test]
fn prose_and_slips_are_not_read() {
    for text in [
        "",
        "a Rack application",
        "Array of Strings",
        "Array<A]",
        "A:B",
        "builder",
        "Array(A, *B)",
        "...",
        "A::*",
        "\"#{a}\"",
    ] {
        assert_eq!(text.parse::<Type>(), Err(Unreadable::Syntax), "{text}");
    }
}

#[test]
fn limits_are_exact() {
    for (open, close) in [("Array<", ">"), ("<(", ")>"), ("{A => ", "}"), ("Hash{a: ", "}")] {
        let nested = |depth: usize| format!("{}A{}", open.repeat(depth), close.repeat(depth)).parse::<Type>();
        assert!(nested(MAX_DEPTH / close.len()).is_ok(), "{open}");
        assert_eq!(nested(MAX_DEPTH + 1), Err(Unreadable::TooDeep), "{open}");
    }
    assert!("A".repeat(MAX_LENGTH).parse::<Type>().is_ok());
    assert_eq!("A".repeat(MAX_LENGTH + 1).parse::<Type>(), Err(Unreadable::TooLong));
}

#[test]
fn widening_follows_the_route() {
    let widened = |text, route: &[Step]| read(text).widened(route, &Type::NIL).to_string();
    assert_eq!(
        widened("A, Hash{K => Array<V>}", &[Step::Element, Step::Value]),
        "A, Hash{K => Array<V, nil>}"
    );
    assert_eq!(widened("Array<(A, B)>", &[Step::Slot(1), Step::Element]), "Array<(A, B | nil)>");
    assert_eq!(widened("A", &[Step::Element]), "A, nil");
}

fn types() -> impl Strategy<Value = Type> {
    let name = || "(::)?Z[a-z]{0,3}(::[A-Z][a-z]{0,3})?";
    let duck = || prop_oneof!["[a-z_]{1,4}[?!]?", "<=>|\\[\\]=?|\\+|==|<<"].prop_map(Type::Duck);
    let literal = prop_oneof![
        Just(Literal::Nil),
        any::<bool>().prop_map(Literal::Bool),
        any::<i64>().prop_map(Literal::Integer),
        prop::num::f64::NORMAL.prop_map(Literal::Float),
        "[a-zé ,>?]{0,4}".prop_map(Literal::Symbol),
        "[a-zé ,>\"]{0,4}".prop_map(Literal::String),
    ];
    let leaf = prop_oneof![
        prop::sample::select(vec![Type::Any, Type::Void, Type::Boolean, Type::Receiver]),
        name().prop_map(Type::Named),
        literal.prop_map(Type::Literal),
        duck(),
        prop::collection::vec(duck(), 2..4).prop_map(Type::Intersection),
    ];
    leaf.prop_recursive(4, 24, 3, move |inner| {
        let (one, several) =
            (|| inner.clone().prop_map(Box::new), || prop::collection::vec(inner.clone(), 2..4));
        prop_oneof![
            one().prop_map(Type::List),
            one().prop_map(Type::Set),
            one().prop_map(Type::Class),
            one().prop_map(Type::Range),
            (one(), one()).prop_map(|(key, value)| Type::Hash(key, value)),
            several().prop_map(Type::Tuple),
            // The parser takes such parentheses for a union too, so it never makes these rows.
            several()
                .prop_filter("may be a union", |slots| !matches!(slots[1], Type::Literal(_)))
                .prop_map(Type::Rows),
            several().prop_map(Type::union),
            (name(), several()).prop_map(|(name, arguments)| Type::Generic(name, arguments)),
        ]
    })
}

proptest! {
    #![proptest_config(Config { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_printed_type_reads_back(ty in types()) {
        prop_assert_eq!(ty.to_string().parse::<Type>(), Ok(ty));
    }

    #[test]
    fn what_is_read_prints_as_the_same_type(text in "(Array|Hash|Set|A|nil|#a|:b|1|=>| or |[<>(){}\\[\\],|?&: ]){0,12}") {
        if let Ok(ty) = text.parse::<Type>() {
            prop_assert_eq!(ty.to_string().parse::<Type>(), Ok(ty));
        }
    }
}
