//! Tells a stale comment from what looks like a bug in the code or in a test.

use crate::check::is_double;
use crate::report::{Kind, Violation};

pub(super) const OUTDATED: &str = "The file has changed since the report. Run the tests again";
pub(super) const NO_TAG: &str = "The tag was made by a macro, or is not in the project's files";
pub(super) const BORROWED: &str = "The tag is another method's, taken with `(see ...)`";
pub(super) const ENUMERATION: &str = "The tag lists particular values, and this is not one of them";
pub(super) const TUPLE: &str = "Several tags seem to describe the elements of one Array; make them one tag";
pub(super) const NO_PLACE: &str = "Tags cannot be put above this line without changing more than a comment";
const FAILURE: &str = "A failure in the code, which no type list can put right";
const STUB: &str = "The stub differs from the real method; correct the test";
const OVERLOAD: &str = "The call fits no @overload; correct it, or document the new form";
const UNNAMEABLE: &str = "The value is a test double, a plain Object, or of a class that only tests have";
const FUZZER: &str = "Only the fuzzer got this value there (--widen-params takes its word)";
const RAISED: &str = "The call raised, so the value is probably wrong (--widen-params admits it)";
const TESTS: &str = "Only tests pass this value (--widen-params takes their word)";
const COMPARISON: &str = "Tests try comparisons with anything (--widen-params admits it)";
const PATCHED: &str = "It happened only on objects of which a test had replaced a method";
const CONSEQUENCE: &str = "The result follows from a wrong argument that was left alone";

/// Whether a path, as reports show it, is a test, a test's helper or a test framework.
pub fn is_test(path: &str) -> bool {
    let parts: Vec<_> = path.trim_start_matches("./").split('/').collect();
    let [folders @ .., file] = parts.as_slice() else { return false };
    let is_framework = |name: &&str| {
        let gem = ["rspec-", "minitest-", "mocha-", "test-unit-", "factory_bot-"];
        gem.iter().any(|start| name.starts_with(start))
            || path.starts_with('/') && ["rspec", "minitest", "mocha"].contains(name)
    };
    // A `test` folder inside `lib` is part of the product, and one above the project means nothing.
    let mut outside_source = folders.iter().take_while(|name| !["", "lib", "app"].contains(name));
    outside_source.any(|name| ["spec", "specs", "test", "tests", "features"].contains(name))
        || folders.iter().any(is_framework)
        || file.ends_with("_spec.rb")
        || file.ends_with("_test.rb")
        || file.starts_with("test_") && !folders.iter().any(|name| ["lib", "app"].contains(name))
}

/// Whether the method's caller chose the value.
fn is_input(violation: &Violation) -> bool {
    matches!(violation.kind, Kind::Param | Kind::Option | Kind::YieldReturn)
}

/// Why the violation is no reason to change its tag, if it is not.
pub(super) fn objection(violation: &Violation, widen_params: bool) -> Option<&'static str> {
    match violation.kind {
        Kind::Param | Kind::Option | Kind::Return | Kind::YieldParam | Kind::YieldReturn => {}
        Kind::Stub => return Some(STUB),
        Kind::Overload => return Some(OVERLOAD),
        _ => return Some(FAILURE),
    }
    let culprit = violation.element.as_ref().map_or(&violation.actual, |element| &element.actual);
    let misfits = super::evidence::evidence(violation).misfits;
    if is_double(culprit) || misfits.iter().any(|misfit| misfit.class.is_empty()) {
        return Some(UNNAMEABLE);
    }
    if !is_input(violation) {
        return violation.observed.iter().any(|seen| seen.patched).then_some(PATCHED);
    }
    if widen_params {
        return None;
    }
    let has_raised = |caller: &&String| violation.observed.iter().any(|seen| seen.raised.contains(*caller));
    let is_program = |caller: &&String| !is_test(caller.rsplit_once(':').map_or(caller, |(file, _)| file));
    if violation.is_fuzzed() {
        Some(FUZZER)
    } else if !violation.tests.is_empty()
        && ["#==", "#===", "#eql?", "#<=>"].iter().any(|name| violation.method.ends_with(name))
    {
        // They call each other, so the caller says nothing about where the value came from.
        Some(COMPARISON)
    } else if violation.callers.iter().filter(is_program).any(|caller| !has_raised(&caller)) {
        None
    } else if violation.callers.iter().any(|caller| has_raised(&caller)) {
        Some(RAISED)
    } else {
        Some(TESTS)
    }
}

/// Whether a wrong result only shows what went in: `doubted` are the same method's violations that were left alone.
pub(super) fn consequence(violation: &Violation, doubted: &[&Violation]) -> Option<&'static str> {
    let inputs =
        || doubted.iter().filter(|other| is_input(other) && other.is_fuzzed() == violation.is_fuzzed());
    let arguments = || inputs().filter(|other| other.method == violation.method);
    let is_same_call = !violation.callers.is_empty()
        && violation.count <= arguments().map(|other| other.count).fold(0, u64::saturating_add)
        && violation.callers.iter().all(|caller| arguments().any(|other| other.callers.contains(caller)));
    // An attribute's reader gives back what its writer was given.
    let is_same_attribute = inputs().any(|other| {
        other.method != violation.method && other.tag == violation.tag && other.actual == violation.actual
    });
    (violation.kind == Kind::Return && (is_same_call || is_same_attribute)).then_some(CONSEQUENCE)
}

#[cfg(test)]
mod tests {
    use super::is_test;

    #[test]
    fn knows_tests_by_their_paths() {
        let tests = ["spec/a.rb", "./test/support/a.rb", "engines/shop/spec/a.rb", "a_test.rb", "test_a.rb"];
        assert!(tests.into_iter().all(is_test) && is_test("/gems/rspec-its-1.3.0/lib/rspec/its.rb"));
        let others = [
            "lib/shop/test/a.rb",
            "lib/test_card.rb",
            "bin/report.rb",
            "/home/test/shop/a.rb",
            "latest/a.rb",
        ];
        assert!(!others.into_iter().any(is_test));
    }
}
