//! `Steelyard::Gen`: its constructors and combinators.

use magnus::block::Proc;
use magnus::scan_args::{get_kwargs, scan_args};
use magnus::value::ReprValue;
use magnus::{
    Class, Error, Integer, Module, Object, RArray, RHash, RModule, RString, Range, Ruby, TryConvert, Value,
    function, method,
};

use super::gen_arguments::{
    argument_error, block, empty_range, generators, length, limits, seed_or_random, sized,
};
use crate::arbitrary::forall::samples;
use crate::arbitrary::{Compiler, Gen};
use crate::quickcheck::Alphabet;
use crate::vm::{Held, object};

type Made = Result<Value, Error>;

pub(super) fn init(ruby: &Ruby, steelyard: RModule) -> Result<(), Error> {
    let class = steelyard.define_class("Gen", ruby.class_object())?;
    class.undef_default_alloc_func();
    class.define_singleton_method("of", function!(of, 1))?;
    class.define_singleton_method("integer", function!(integer, -1))?;
    class.define_singleton_method("float", function!(float, -1))?;
    class.define_singleton_method("boolean", function!(|ruby: &Ruby| Gen::boolean().to_ruby(ruby), 0))?;
    class.define_singleton_method("symbol", function!(|ruby: &Ruby| Gen::symbol().to_ruby(ruby), 0))?;
    class.define_singleton_method("string", function!(string, -1))?;
    class.define_singleton_method("array", function!(array, -1))?;
    class.define_singleton_method("set", function!(set, -1))?;
    class.define_singleton_method("hash_of", function!(hash_of, -1))?;
    class.define_singleton_method("tuple", function!(tuple, -1))?;
    class.define_singleton_method("record", function!(record, 1))?;
    class.define_singleton_method("one_of", function!(one_of, -1))?;
    class.define_singleton_method("frequency", function!(frequency, -1))?;
    class.define_singleton_method("element", function!(element, 1))?;
    class.define_singleton_method(
        "constant",
        function!(|ruby: &Ruby, value| Gen::constant(ruby, value).to_ruby(ruby), 1),
    )?;
    class.define_singleton_method(
        "recursive",
        function!(|ruby: &Ruby| Gen::recursive(ruby, block(ruby, "recursive")?)?.to_ruby(ruby), 0),
    )?;
    class.define_singleton_method(
        "promote",
        function!(|ruby: &Ruby| Gen::promote(block(ruby, "promote")?).to_ruby(ruby), 0),
    )?;
    class.define_singleton_method("function", function!(function, -1))?;

    class.define_method("map", method!(|ruby: &Ruby, this| with_block(ruby, this, "map", Gen::map), 0))?;
    class.define_method("bind", method!(|ruby: &Ruby, this| with_block(ruby, this, "bind", Gen::bind), 0))?;
    class.define_method(
        "filter",
        method!(|ruby: &Ruby, this| with_block(ruby, this, "filter", Gen::filter), 0),
    )?;
    class.define_method(
        "variant",
        method!(|ruby: &Ruby, this, n: Integer| coarbitrary(ruby, this, n.as_value()), 1),
    )?;
    class.define_method("coarbitrary", method!(coarbitrary, 1))?;
    class.define_method("sample", method!(sample, -1))?;
    class.define_method("samples", method!(many_samples, -1))
}

fn of(ruby: &Ruby, ty: Value) -> Made {
    Gen::from_ruby(ruby, ty)?.to_ruby(ruby)
}

fn with_block(ruby: &Ruby, this: Value, method: &str, combine: fn(Gen, Proc) -> Gen) -> Made {
    combine(Gen::from_ruby(ruby, this)?, block(ruby, method)?).to_ruby(ruby)
}

fn coarbitrary(ruby: &Ruby, this: Value, value: Value) -> Made {
    Gen::from_ruby(ruby, this)?.coarbitrary(ruby, value)?.to_ruby(ruby)
}

fn sample(ruby: &Ruby, this: Value, arguments: &[Value]) -> Made {
    sampled(ruby, this, 1, scan_args::<(), (), (), (), RHash, ()>(arguments)?.keywords)?.entry(0)
}

fn many_samples(ruby: &Ruby, this: Value, arguments: &[Value]) -> Result<RArray, Error> {
    let arguments = scan_args::<(usize,), (), (), (), RHash, ()>(arguments)?;
    sampled(ruby, this, arguments.required.0, arguments.keywords)
}

fn sampled(ruby: &Ruby, this: Value, count: usize, keywords: RHash) -> Result<RArray, Error> {
    let (seed,) = get_kwargs::<_, (), (Option<Option<Integer>>,), ()>(keywords, &[], &["seed"])?.optional;
    samples(ruby, &Gen::from_ruby(ruby, this)?, seed_or_random(ruby, seed.flatten())?, count)
}

fn integer(ruby: &Ruby, arguments: &[Value]) -> Made {
    let (range,) = scan_args::<(), (Option<Range>,), (), (), (), ()>(arguments)?.optional;
    let (low, high) = range.map_or(Ok((None, None)), |range| limits(ruby, range))?;
    Gen::integer_between(ruby, low, high)?.to_ruby(ruby)
}

fn float(ruby: &Ruby, arguments: &[Value]) -> Made {
    let (Some(range),) = scan_args::<(), (Option<Range>,), (), (), (), ()>(arguments)?.optional else {
        return Gen::float(None).to_ruby(ruby);
    };
    let low = range.beg::<Option<f64>>()?.unwrap_or(f64::MIN);
    let high = range
        .end::<Option<f64>>()?
        .map_or(f64::MAX, |high| if range.excl() { high.next_down() } else { high });
    // Adding zero turns -0.0 into 0.0, which would otherwise lie above it.
    if low <= high {
        Gen::float(Some((low + 0.0, high + 0.0))).to_ruby(ruby)
    } else {
        Err(empty_range(ruby, range))
    }
}

fn array(ruby: &Ruby, arguments: &[Value]) -> Made {
    let ([element], length) = sized(ruby, arguments)?;
    Gen::array(element, length).to_ruby(ruby)
}

fn set(ruby: &Ruby, arguments: &[Value]) -> Made {
    let ([element], length) = sized(ruby, arguments)?;
    Gen::set(ruby, element, length)?.to_ruby(ruby)
}

fn hash_of(ruby: &Ruby, arguments: &[Value]) -> Made {
    let ([key, value], length) = sized(ruby, arguments)?;
    Gen::hash(key, value, length).to_ruby(ruby)
}

fn string(ruby: &Ruby, arguments: &[Value]) -> Made {
    let keywords = scan_args::<(), (), (), (), RHash, ()>(arguments)?.keywords;
    let (size, chars) =
        get_kwargs::<_, (), (Option<Value>, Option<Value>), ()>(keywords, &[], &["size", "chars"])?.optional;
    let alphabet = match chars.filter(|chars| !chars.is_nil()) {
        None => Alphabet::Unicode,
        Some(chars) => {
            let text = RString::from_value(chars)
                .map_or_else(|| chars.funcall::<_, _, RArray>("to_a", ())?.join(""), Ok)?;
            let chars: Vec<char> = text.to_string()?.chars().collect();
            if chars.is_empty() {
                return Err(argument_error(ruby, "`chars:` is empty, so there is nothing to generate"));
            }
            Alphabet::Only(chars)
        }
    };
    Gen::string(alphabet, length(ruby, size)?).to_ruby(ruby)
}

fn tuple(ruby: &Ruby, slots: &[Value]) -> Made {
    Gen::tuple(slots.iter().map(|slot| Gen::from_ruby(ruby, *slot)).collect::<Result<_, _>>()?).to_ruby(ruby)
}

fn record(ruby: &Ruby, fields: RHash) -> Made {
    // Held, since compaction moves what only an Array refers to.
    let values: Vec<Held> =
        fields.funcall::<_, _, RArray>("values", ())?.into_iter().map(Held::new).collect();
    let generators =
        values.iter().map(|value| Gen::from_ruby(ruby, value.get())).collect::<Result<_, _>>()?;
    Gen::record(fields.funcall("keys", ())?, generators).to_ruby(ruby)
}

fn one_of(ruby: &Ruby, alternatives: &[Value]) -> Made {
    Gen::one_of(generators(ruby, ruby.ary_new_from_values(alternatives), "one_of")?).to_ruby(ruby)
}

fn frequency(ruby: &Ruby, pairs: &[Value]) -> Made {
    let (mut alternatives, mut pinned) = (Vec::new(), Vec::new());
    for pair in pairs {
        let (weight, generator) = <(u32, Value)>::try_convert(*pair)?;
        pinned.push(Held::new(generator));
        alternatives.extend(Some((weight as usize, Gen::from_ruby(ruby, generator)?)).filter(|_| weight > 0));
    }
    if alternatives.is_empty() {
        return Err(argument_error(
            ruby,
            "`frequency` needs at least one [weight, generator] with a weight above zero",
        ));
    }
    Gen::frequency(alternatives).to_ruby(ruby)
}

fn element(ruby: &Ruby, list: Value) -> Made {
    // A range of Integers may be far too long to list.
    if Range::from_value(list)
        .is_some_and(|range| range.beg::<Value>().is_ok_and(|first| Integer::from_value(first).is_some()))
    {
        return integer(ruby, &[list]);
    }
    let values = list.funcall::<_, _, RArray>("to_a", ())?.dup();
    if values.is_empty() {
        return Err(argument_error(ruby, "`element` needs at least one value, and the list is empty"));
    }
    Gen::element(values).to_ruby(ruby)
}

/// The types of the parameters say how many there are, and are otherwise for the reader.
fn function(ruby: &Ruby, arguments: &[Value]) -> Made {
    let arguments = scan_args::<(), (), RArray, (), RHash, ()>(arguments)?;
    let (returns,) = get_kwargs::<_, (Value,), (), ()>(arguments.keywords, &["returns"], &[])?.required;
    for parameter in arguments.splat {
        match RString::from_value(parameter) {
            Some(text) => drop(Compiler::top_level(ruby).parse(&object::text(text))?),
            None => drop(Gen::from_ruby(ruby, parameter)?),
        }
    }
    Gen::function(Some(arguments.splat.len()), Gen::from_ruby(ruby, returns)?).to_ruby(ruby)
}
