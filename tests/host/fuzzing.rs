//! Fuzzing a script from Rust.

use rusty_fork::rusty_fork_test;
use steelyard::Host;
use steelyard::host::{Error, FuzzOptions, Script};
use steelyard::report::{Kind, Report};

use crate::complaint;

const SOUND: &str = r#"
class Coin
  # @param cents [Integer]
  def initialize(cents) = @cents = cents

  # @return [Integer]
  attr_reader :cents
end

module Die
  # @param n [Integer]
  # @return [Integer]
  def self.roll(n) = ($calls = $calls.to_i + 1) && from_rust(n % 6)
end

def calls = $calls
"#;

const FAULTY: &str = r#"
module Purse
  # @param coin [Coin]
  # @return [Integer]
  def self.worth(coin) = coin.cents > 99 ? nil : coin.cents

  # @param people [Integer]
  # @return [Integer]
  def self.share(people) = 100 / people
end
"#;

fn fuzz(host: &Host, script: &Script, targets: &[&str]) -> Result<Report, Error> {
    let targets = targets.iter().map(ToString::to_string).collect();
    host.fuzz(
        script,
        &FuzzOptions { targets, seed: Some(1), cases: 300.try_into().ok(), ..FuzzOptions::default() },
    )
}

fn findings(report: &Report) -> Vec<(&str, Kind)> {
    let mut found: Vec<_> = report.violations.iter().map(|one| (&*one.method, one.kind)).collect();
    found.sort();
    found
}

rusty_fork_test! {
    #[test]
    fn each_script_answers_for_its_own_methods_and_the_host_is_left_as_it_was() {
        let host = Host::boot().unwrap();
        host.expose("from_rust", |n: u8| Ok(n)).unwrap();
        let sound = host.load_str("sound.rb", SOUND).unwrap();
        let faulty = host.load_str("faulty.rb", FAULTY).unwrap();

        let report = fuzz(&host, &sound, &[]).unwrap();
        assert_eq!(findings(&report), []);
        assert!(report.coverage.called > 1 && report.coverage.called == report.coverage.typed, "{report:?}");
        let report = fuzz(&host, &faulty, &[]).unwrap();
        assert_eq!(findings(&report), [("Purse.share", Kind::Exception), ("Purse.worth", Kind::Return)]);
        let report = fuzz(&host, &faulty, &["Purse.worth"]).unwrap();
        assert_eq!(findings(&report), [("Purse.worth", Kind::Return)]);
        assert!(report.violations[0].reproduce.as_ref().unwrap().contains("Coin.new(100)"), "{report:?}");

        assert_eq!((host.call::<Option<u64>>("calls", ()).unwrap(), host.take_violations()), (None, vec![]));
        assert!(matches!(host.call::<()>("Die.roll", ("1",)), Err(Error::Violation(_))));
    }

    #[test]
    fn fuzzed_calls_are_confined() {
        let folder = tempfile::tempdir().unwrap();
        let host = Host::boot().unwrap();
        let file = folder.path().join("escaped");
        let source = format!("# @param n [Integer]\ndef Kernel.save(n) = n.even? && File.write({file:?}, '')");
        let report = fuzz(&host, &host.load_str("save.rb", &source).unwrap(), &[]).unwrap();
        assert_eq!((report.coverage.called, file.exists()), (1, false));
    }

    #[test]
    fn having_nothing_to_fuzz_is_an_error() {
        let host = Host::boot().unwrap();
        let faulty = host.load_str("faulty.rb", FAULTY).unwrap();
        let untyped = host.load_str("untyped.rb", "def plain = 1").unwrap();
        let hidden = host.load_str("hidden.rb", "class Safe\nprivate\n# @return [Integer]\ndef code = 1\nend").unwrap();
        assert!(complaint(fuzz(&host, &untyped, &[])).starts_with("cannot fuzz untyped.rb"));
        assert!(complaint(fuzz(&host, &hidden, &[])).starts_with("nothing to fuzz"));
        assert!(complaint(fuzz(&host, &faulty, &["Purse.shaer"])).contains("`Purse.share`"));
    }
}
