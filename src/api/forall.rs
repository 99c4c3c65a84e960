//! `Steelyard.forall`, with `assume`, `classify` and `factory`, and the classes of its results.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use magnus::scan_args::{get_kwargs, scan_args};
use magnus::value::ReprValue;
use magnus::{
    Attr, Class, Error, Integer, Module, Object, RArray, RHash, RModule, RString, Ruby, Value, function,
    method,
};

use super::errors::FALSIFIED;
use super::gen_arguments::{argument_error, block, generators, seed_or_random};
use crate::arbitrary::forall::{self, DEFAULT_CASES, Property, Tally};
use crate::arbitrary::register_factory;
use crate::vm::{object, reflect};

/// What a `forall` that passed returns.
#[magnus::wrap(class = "Steelyard::Passed")]
struct Passed(Tally);

/// Whether any property has been tried in this process.
static USED: AtomicBool = AtomicBool::new(false);

pub(super) fn init(ruby: &Ruby, steelyard: RModule) -> Result<(), Error> {
    steelyard.define_singleton_method("forall", function!(forall, -1))?;
    steelyard.define_singleton_method("assume", function!(assume, 1))?;
    steelyard.define_singleton_method("classify", function!(classify, -1))?;
    steelyard.define_singleton_method("factory", function!(factory, 1))?;
    let helper = steelyard.define_module("ForallHelper")?;
    helper.define_singleton_method("check", function!(forall_in_test, -1))?;
    helper.define_singleton_method("used?", function!(|| USED.load(Relaxed), 0))?;

    for reader in ["arguments", "sources", "seed", "shrink_evaluations"] {
        ruby.get_inner(&FALSIFIED).define_attr(reader, Attr::Read)?;
    }
    let passed = steelyard.define_class("Passed", ruby.class_object())?;
    passed.undef_default_alloc_func();
    passed.define_method("cases", method!(|this: &Passed| this.0.cases, 0))?;
    passed.define_method("discarded", method!(|this: &Passed| this.0.discarded, 0))?;
    passed.define_method(
        "labels",
        method!(|ruby: &Ruby, this: &Passed| Ok::<_, Error>(ruby.hash_from_iter(this.0.labels.clone())), 0),
    )?;
    passed.define_method("to_s", method!(|this: &Passed| this.0.to_string(), 0))?;
    passed.define_alias("inspect", "to_s")
}

fn forall(ruby: &Ruby, arguments: &[Value]) -> Result<Passed, Error> {
    let arguments = scan_args::<(), (), RArray, (), RHash, ()>(arguments)?;
    check(ruby, arguments.splat, arguments.keywords, None)
}

/// As `forall`, after the test's name and its framework's seed.
fn forall_in_test(ruby: &Ruby, arguments: &[Value]) -> Result<Passed, Error> {
    let arguments = scan_args::<(RString, Option<Integer>), (), RArray, (), RHash, ()>(arguments)?;
    check(ruby, arguments.splat, arguments.keywords, Some(arguments.required))
}

fn check(
    ruby: &Ruby,
    given: RArray,
    keywords: RHash,
    test: Option<(RString, Option<Integer>)>,
) -> Result<Passed, Error> {
    USED.store(true, Relaxed);
    let (seed, cases) =
        get_kwargs::<_, (), (Option<Option<Integer>>, Option<i64>), ()>(keywords, &[], &["seed", "cases"])?
            .optional;
    let cases = cases.map_or(Ok(DEFAULT_CASES), |cases| {
        u64::try_from(cases)
            .ok()
            .filter(|cases| *cases > 0)
            .ok_or_else(|| argument_error(ruby, format!("cases must be at least 1, not {cases}")))
    })?;
    let property = Property {
        ruby,
        block: block(ruby, "forall")?,
        generators: generators(ruby, given, "forall")?,
        seed: seed_or_random(ruby, seed.flatten().or(test.and_then(|(_, seed)| seed)))?,
        is_replay: seed.flatten().is_some(),
        cases,
        test: test.map(|(name, _)| object::text(name)),
    };
    let tally = property.check()?;
    // The generators live only as long as their objects.
    std::hint::black_box(given);
    if !tally.labels.is_empty() {
        let place = reflect::source_location(property.block.as_value())?
            .map(|(path, line)| format!("{path}:{line}: "));
        let stderr: Value = ruby.eval("$stderr")?;
        stderr.funcall::<_, _, Value>("puts", (format!("{}{tally}", place.unwrap_or_default()),))?;
    }
    Ok(Passed(tally))
}

/// It answers true, so that it may be a block's last line.
fn assume(ruby: &Ruby, condition: Value) -> Result<bool, Error> {
    forall::assume(ruby, condition.to_bool()).map(|()| true)
}

fn classify(ruby: &Ruby, arguments: &[Value]) -> Result<bool, Error> {
    let arguments = scan_args::<(Value,), (Option<Value>,), (), (), (), ()>(arguments)?;
    let label = object::text(arguments.required.0.funcall("to_s", ())?);
    forall::classify(ruby, label, arguments.optional.0.is_none_or(ReprValue::to_bool)).map(|()| true)
}

fn factory(ruby: &Ruby, ty: Value) -> Result<(), Error> {
    let name = RString::from_value(ty).map(object::text).or_else(|| object::name(ty));
    let name = name.ok_or_else(|| {
        argument_error(ruby, "a factory is for a class or module with a name, or for that name")
    })?;
    register_factory(ruby, &name, block(ruby, "factory")?);
    Ok(())
}
