//! The engine on its own, as a fuzzer drives it: a generator in Rust, and outcomes from anywhere.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

#[derive(Clone, Debug, PartialEq)]
enum Sample {
    Integer(i128),
    Float(u64),
    Text(String),
    List(Vec<Sample>),
    /// A function's answers to three calls.
    Answers(Vec<i128>),
}

fn integer(source: &mut Source) -> i128 {
    source.integer(-MAX_INTEGER, MAX_INTEGER)
}

fn text(source: &mut Source) -> String {
    let mut text = String::new();
    source.text(&Alphabet::Unicode, Length::ANY, &mut text);
    text
}

fn sample(source: &mut Source, depth: usize) -> Sample {
    let (branch, index) = source.open_branch(5, 0, |random| random.below(5));
    let value = match index {
        1 => Sample::Float(source.float(None).to_bits()),
        2 => Sample::Text(text(source)),
        3 if depth < 3 => {
            let (list, count) = source.open_list(Length { min: 0, max: Some(5) }, false);
            let elements = (0..count).map(|_| sample(source, depth + 1)).collect();
            source.close(list);
            Sample::List(elements)
        }
        4 => {
            let table = source.function();
            let call = |n| {
                let answer = table.answer(Key { variant: n, arguments: n }, |mut source| {
                    source.begin_variant(n);
                    Ok::<_, ()>(Some((integer(&mut source), source)))
                });
                answer.unwrap().unwrap()
            };
            Sample::Answers([1, 2, 1].map(call).to_vec())
        }
        _ => Sample::Integer(integer(source)),
    };
    source.close(branch);
    value
}

fn built<T>(mut source: Source, generate: impl FnOnce(&mut Source) -> T) -> (T, Choices) {
    (generate(&mut source), source.recording().choices())
}

fn any_sample(source: Source) -> (Sample, Choices) {
    built(source, |source| sample(source, 0))
}

fn through_json(choices: &Choices) -> Choices {
    serde_json::from_str(&serde_json::to_string(choices).unwrap()).unwrap()
}

/// A header and a code, with a dictionary that has both of those that matter.
fn request(source: Source) -> ((String, i128), Choices) {
    built(source.with_dictionary(dictionary()), |source| {
        let opened = source.open(Group::Tuple(2));
        let request = (text(source), integer(source));
        source.close(opened);
        request
    })
}

fn dictionary() -> Arc<Dictionary> {
    Arc::new(Dictionary { strings: vec!["X-Trace:".into()], integers: vec![48_879], ..Dictionary::default() })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn recorded_choices_replay_the_value(seed: u64, size in 1..=MAX_SIZE) {
        let (value, choices) = any_sample(Source::random(Seed(seed), size));
        prop_assert_eq!(any_sample(Source::replay(through_json(&choices))), (value, choices));
    }

    #[test]
    fn a_mutant_replays_as_what_it_records(seed: u64) {
        let (mut choices, mut random) = (any_sample(Source::random(Seed(seed), 50)).1, Random::new(Seed(seed)));
        for _ in 0..10 {
            let (value, recorded) = any_sample(Source::replay(mutate(&choices, &dictionary(), &mut random)));
            prop_assert_eq!(any_sample(Source::replay(recorded.clone())).0, value);
            choices = recorded;
        }
    }

    /// Whether a case fails is all but random, so every pass meets every shape.
    #[test]
    fn shrinking_ends_on_a_failing_case_no_larger_than_the_first(seed: u64, rarity in 2..6u64) {
        let (first, choices) = any_sample(Source::random(Seed(seed), 30));
        let fate = |value: &Sample| Seed(seed).variant_of(format!("{value:?}").as_bytes()).0 % rarity;
        let shrunk = shrink(choices.clone(), |attempt| match any_sample(Source::replay(attempt.choices.clone())) {
            (value, recorded) if fate(&value) == fate(&first) => Outcome::Fails(recorded),
            _ => Outcome::Passes,
        });
        prop_assert!(shrunk.is_finished && !choices.is_simpler_than(&shrunk.choices));
        prop_assert_eq!(fate(&any_sample(Source::replay(shrunk.choices)).0), fate(&first));
    }
}

#[test]
fn a_dictionary_finds_what_chance_cannot_and_the_case_shrinks_without_it() {
    let fails = |(header, code): &(String, i128)| header.starts_with("X-Trace:") && *code == 48_879;
    let mut cases = (0..200).map(|seed| request(Source::random(Seed(seed), 50)));
    let (_, choices) = cases.find(|(request, _)| fails(request)).expect("the dictionary is used");
    let shrunk = shrink(choices, |attempt| match request(Source::replay(through_json(attempt.choices))) {
        (request, recorded) if fails(&request) => Outcome::Fails(through_json(&recorded)),
        _ => Outcome::Passes,
    });
    assert_eq!(request(Source::replay(shrunk.choices)).0, ("X-Trace:".to_owned(), 48_879));
}

#[test]
fn most_mutants_change_one_part_and_keep_the_other() {
    let mut cases = (0..).map(|seed| request(Source::random(Seed(seed), 50)));
    let ((header, code), choices) = cases.find(|((header, _), _)| header.len() > 3).unwrap();
    let mut random = Random::new(Seed(0));
    let mutants = (0..200).map(|_| request(Source::replay(mutate(&choices, &dictionary(), &mut random))).0);
    assert!(mutants.filter(|mutant| (mutant.0 == header) != (mutant.1 == code)).count() > 100);
}

#[test]
fn stopping_keeps_the_best_case_so_far() {
    let (_, choices) = request(Source::random(Seed(3), 50));
    let shrunk = shrink(choices.clone(), |_| Outcome::Stop);
    assert_eq!((shrunk.choices, shrunk.is_finished), (choices, false));
}

#[test]
fn the_largest_magnitude_counts_nan_as_infinite() {
    let magnitude =
        |limits| built(Source::random(Seed(0), 1), |source| source.float(limits)).1.largest_magnitude();
    assert_eq!(magnitude(Some((-7.5, -7.5))), 7.5);
    assert_eq!(magnitude(Some((f64::NAN, f64::NAN))), f64::INFINITY);
}

#[test]
fn a_failure_stored_in_the_first_format_still_opens() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("Gemfile"), "").unwrap();
    let root = crate::config::Root::above(folder.path());
    let store = Store::new(&root, "a property".to_owned());
    let saved = r#"{"version":1,"property":"a property","failure":{"seed":"7","cases":100,"choices":{"seed":0,"size":9,"nodes":[
        {"open":{"branch":5}},{"number":{"value":3,"low":0,"high":4,"role":"branch"}},{"open":{"list":[0,5]}},"simplest",
        {"open":{"branch":5}},{"number":{"value":2,"low":0,"high":4,"role":"branch"}},{"open":{"text":[0,9]}},
        {"number":{"value":26,"low":0,"high":99,"role":"char"}},"close","close","close","close"]}}}"#;
    root.store(store.path(), saved.as_bytes()).unwrap();
    let failure = store.load().unwrap().unwrap();
    let expected = Sample::List(vec![Sample::Integer(0), Sample::Text("A".to_owned())]);
    assert_eq!(any_sample(Source::replay(failure.choices)).0, expected);
}
