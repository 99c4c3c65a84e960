//! Signatures and violations.

use std::fs;

use rusty_fork::rusty_fork_test;
use steelyard::Host;
use steelyard::host::{Error, Object, OnViolation, Options};
use steelyard::report::{Kind, Violation, WarningKind};

use crate::host_with;

const TILL: &str = r#"class Till
  # @return [Integer]
  attr_accessor :total

  # @param cents [Integer]
  # @param note [String, nil]
  # @return [Integer]
  def self.charge(cents, note = nil)
    $charged = cents
    cents == 13 ? nil : cents
  end

  def self.quietly(cents)
    charge(cents)
  rescue Exception
    0
  end

  def self.charged = $charged
end
"#;

#[track_caller]
fn violation<T: std::fmt::Debug>(outcome: Result<T, Error>) -> Violation {
    match outcome {
        Err(Error::Violation(violation)) => *violation,
        other => panic!("expected a violation, got {other:?}"),
    }
}

rusty_fork_test! {
    #[test]
    fn a_bad_argument_fails_the_call_before_the_method_runs() {
        let host = host_with(TILL);
        assert_eq!(host.call::<i64>("Till.charge", (5,)).unwrap(), 5);
        for _ in 0..2 {
            let found = violation(host.call::<i64>("Till.charge", ("6",)));
            assert_eq!(found.identity(), ("Till.charge", Kind::Param, Some("cents"), "String"));
            assert_eq!((&*found.file, found.line, &*found.value), ("script.rb", 8, "\"6\""));
        }
        assert_eq!(host.call::<i64>("Till.charged", ()).unwrap(), 5);
    }

    #[test]
    fn a_bad_result_fails_the_call_even_if_the_script_rescues() {
        let host = host_with(TILL);
        assert_eq!(violation(host.call::<()>("Till.charge", (13,))).kind, Kind::Return);
        assert_eq!(violation(host.call::<()>("Till.quietly", (13,))).kind, Kind::Return);
        assert_eq!(host.call::<i64>("Till.quietly", (14,)).unwrap(), 14);
    }

    #[test]
    fn attributes_are_checked() {
        let host = host_with(TILL);
        let till: Object = host.call("Till.new", ()).unwrap();
        till.call::<()>("total=", (3,)).unwrap();
        assert_eq!(violation(till.call::<()>("total=", (3.5,))).actual, "Float");
        assert_eq!(till.call::<i64>("total", ()).unwrap(), 3);
    }

    #[test]
    fn collected_violations_let_calls_finish_and_are_taken_once() {
        let host = Host::boot_with(Options { on_violation: OnViolation::Collect, ..Options::default() }).unwrap();
        host.load_str("till.rb", TILL).unwrap();
        for times in [3, 1] {
            for _ in 0..times {
                assert_eq!(host.call::<String>("Till.charge", ("6",)).unwrap(), "6");
            }
            assert_eq!(host.report().unwrap().violations.len(), 2);
            let taken: Vec<_> = host.take_violations().iter().map(|one| (one.kind, one.count)).collect();
            assert_eq!(taken, [(Kind::Param, times), (Kind::Return, times)]);
            assert_eq!(host.take_violations(), []);
        }
    }

    #[test]
    fn a_script_lists_its_signatures_and_the_faults_in_its_tags() {
        let host = Host::boot().unwrap();
        let script = host.load_str("till.rb", TILL).unwrap();
        let listed: Vec<_> = script.signatures().iter().map(ToString::to_string).collect();
        assert_eq!(listed.len(), 3);
        assert_eq!(listed[2], "Till.charge(cents: Integer; note: String, nil) -> Integer");
        let charge = script.signature("Till.charge").unwrap();
        assert_eq!((charge.param("note").unwrap(), charge.returns().unwrap()), ("String, nil".into(), "Integer".into()));

        let slip = host.load_str("slip.rb", "# @param nme [String]\ndef greet(name) = name").unwrap();
        assert_eq!(slip.warnings()[0].kind, WarningKind::UnknownParameter);
    }

    #[test]
    fn loading_again_replaces_the_tags() {
        let host = host_with("# @param x [String]\ndef same(x) = x");
        violation(host.call::<()>("same", (1,)));
        host.load_str("script.rb", "# @param x [Symbol]\ndef same(x) = x").unwrap();
        assert_eq!(violation(host.call::<()>("same", ("1",))).expected, "Symbol");
    }

    #[test]
    fn files_and_what_they_require_are_checked_and_their_folder_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        std::env::set_current_dir(&folder).unwrap();
        fs::write("helper.rb", "# @param x [Integer]\ndef help(x) = x").unwrap();
        let plugin = "\u{feff}require_relative 'helper'\r\n# @return [Integer]\r\ndef go(x) = help(x) && x.to_s\r\n";
        fs::write("plug in.rb", plugin).unwrap();
        let host = Host::boot_with(Options { paths: vec!["help*.rb".into()], ..Options::default() }).unwrap();
        host.load_file("plug in.rb").unwrap();
        assert_eq!(violation(host.call::<()>("go", ("1",))).method, "Object#help");
        assert_eq!(violation(host.call::<()>("go", (1,))).method, "Object#go");
        assert_eq!(fs::read_dir(".").unwrap().count(), 2);
    }
}
