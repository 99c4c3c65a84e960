//! Merging gives one report, whatever the order and the grouping of the parts.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use super::Report;

fn one_of(choices: Value) -> impl Strategy<Value = Value> {
    select(choices.as_array().expect("a list of choices").clone())
}

fn shape() -> impl Strategy<Value = Value> {
    one_of(json!([
        { "classes": [["String"]] },
        { "classes": [["Array"]], "parts": { "elements": { "classes": [["Symbol"]] } }, "lengths": [5] },
        { "classes": [["Array"]], "lengths": [1], "slots": [{ "classes": [["Float", "Numeric"]] }] },
    ]))
}

fn violation() -> impl Strategy<Value = Value> {
    let places = || vec((0..9_u8).prop_map(|line| format!("spec/a_spec.rb:{}", line * 3)), 0..4);
    let observed = (shape(), places(), any::<bool>())
        .prop_map(|(shape, raised, patched)| json!({ "shape": shape, "raised": raised, "patched": patched }));
    let identity =
        (one_of(json!(["param", "return"])), one_of(json!(["A#a", "A#b"])), one_of(json!([null, "x"])));
    (identity, "[ab]{0,2}", 1..9_u8, places(), places(), proptest::option::of(observed)).prop_map(
        |((kind, method, name), value, count, callers, tests, observed)| {
            json!({ "kind": kind, "method": method, "name": name, "expected": "Integer", "actual": "String",
                    "value": value, "count": count, "file": "a.rb", "line": count % 2, "callers": callers,
                    "tests": tests, "observed": observed })
        },
    )
}

fn report() -> impl Strategy<Value = Report> {
    let method = (0..4_u8, any::<bool>()).prop_map(
        |(line, called)| json!({ "file": "a.rb", "line": line, "method": "A#a", "called": called }),
    );
    let inferred = (one_of(json!(["A#c", "A.c", "A#d"])), shape(), shape())
        .prop_map(|(method, x, result)| json!({ "method": method, "params": [["x", x]], "result": result }));
    let entries = || {
        vec(
            one_of(json!(["A#a", "A#z"]))
                .prop_map(|method| json!({ "method": method, "kind": "return", "actual": "String" })),
            0..2,
        )
    };
    let baseline = (vec(violation(), 0..2), entries(), entries());
    (vec(violation(), 0..4), baseline, vec(method, 0..3), vec(inferred, 0..3), 0..6_u8, "[ab]").prop_map(
        |(violations, (accepted, stale, untried), methods, inferred, typed, word)| {
            let report = json!({
                "version": 1, "violations": violations, "methods": methods, "cut_short": typed == 1,
                "warnings": [{ "kind": "unknown_type", "message": word }],
                "coverage": { "typed": typed, "called": typed / 2 },
                "baseline": { "accepted": accepted, "stale": stale, "untried": untried },
                "observations": { "files": { "a.rb": [word] }, "confirmed": [word], "inferred": inferred },
            });
            Report::merged([serde_json::from_value(report).expect("a valid report")])
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn order_and_grouping_do_not_matter(
        (parts, shuffled) in vec(report(), 2..5).prop_flat_map(|parts| (Just(parts.clone()), Just(parts).prop_shuffle())),
    ) {
        let grouped = shuffled.chunks(2).map(|group| Report::merged(group.to_vec()));
        prop_assert_eq!(Report::merged(grouped), Report::merged(parts));
    }

    #[test]
    fn no_occurrence_is_lost(parts in vec(report(), 1..5)) {
        let total = |report: &Report| report.violations.iter().chain(&report.baseline.accepted).map(|one| one.count).sum::<u64>();
        prop_assert_eq!(parts.iter().map(total).sum::<u64>(), total(&Report::merged(parts)));
    }
}
