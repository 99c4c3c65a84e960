//! `Steelyard::Report`.

use magnus::{Error, Module, RArray, RModule, Ruby, Value, method};

use super::finding;
use crate::report::{Format, Report};

/// A report, for Ruby.
#[magnus::wrap(class = "Steelyard::Report", free_immediately, size)]
pub struct RubyReport(pub Report);

pub(super) fn init(ruby: &Ruby, steelyard: RModule) -> Result<(), Error> {
    let class = steelyard.define_class("Report", ruby.class_object())?;
    class.define_method("violations", method!(RubyReport::violations, 0))?;
    class.define_method("notes", method!(RubyReport::notes, 0))?;
    class.define_method("warnings", method!(RubyReport::warnings, 0))?;
    class.define_method("to_h", method!(RubyReport::to_h, 0))?;
    class.define_method("to_s", method!(RubyReport::text, 0))?;
    class.define_method("to_json", method!(RubyReport::json, -1))?;
    class.define_method("inspect", method!(RubyReport::inspect, 0))
}

impl RubyReport {
    fn violations(ruby: &Ruby, this: &Self) -> Result<RArray, Error> {
        ruby.ary_try_from_iter(this.0.violations.iter().map(|one| finding::violation(ruby, one)))
    }

    fn notes(ruby: &Ruby, this: &Self) -> Result<RArray, Error> {
        ruby.ary_try_from_iter(this.0.notes.iter().map(|one| finding::violation(ruby, one)))
    }

    fn warnings(ruby: &Ruby, this: &Self) -> Result<RArray, Error> {
        ruby.ary_try_from_iter(this.0.warnings.iter().map(|one| finding::warning(ruby, one)))
    }

    fn to_h(ruby: &Ruby, this: &Self) -> Result<Value, Error> {
        super::data::to_ruby(ruby, &this.0)
    }

    fn text(&self) -> String {
        self.0.render(Format::Text, false)
    }

    fn json(&self, _state: &[Value]) -> String {
        self.0.render(Format::Json, false)
    }

    fn inspect(&self) -> String {
        format!(
            "#<Steelyard::Report violations={} warnings={}>",
            self.0.violations.len(),
            self.0.warnings.len()
        )
    }
}
