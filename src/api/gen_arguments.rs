//! Reads the arguments that `Steelyard::Gen` and `forall` take, and refuses bad ones.

use magnus::block::Proc;
use magnus::scan_args::{get_kwargs, scan_args};
use magnus::value::ReprValue;
use magnus::{Error, Integer, Module, RArray, RHash, Range, Ruby, TryConvert, Value};

use crate::arbitrary::Gen;
use crate::quickcheck::Length;

/// Recording many more elements than this would fill the memory.
const MAX_LENGTH: usize = 10_000_000;

pub(super) fn argument_error(ruby: &Ruby, message: impl Into<String>) -> Error {
    Error::new(ruby.exception_arg_error(), message.into())
}

pub(super) fn block(ruby: &Ruby, method: &str) -> Result<Proc, Error> {
    if ruby.block_given() {
        ruby.block_proc()
    } else {
        Err(argument_error(ruby, format!("`{method}` needs a block")))
    }
}

/// The generators in `list`, of which `method` needs at least one.
pub(super) fn generators(ruby: &Ruby, list: RArray, method: &str) -> Result<Vec<Gen>, Error> {
    if list.is_empty() {
        return Err(argument_error(
            ruby,
            format!("`{method}` needs at least one generator, and the list is empty"),
        ));
    }
    list.into_iter().map(|generator| Gen::from_ruby(ruby, generator)).collect()
}

/// A new seed is short enough to type, and leaves the program's own random numbers alone.
pub(super) fn seed_or_random(ruby: &Ruby, seed: Option<Integer>) -> Result<Integer, Error> {
    let random = || {
        ruby.class_object()
            .const_get::<_, Value>("Random")?
            .funcall::<_, _, Value>("new_seed", ())?
            .funcall("&", (u32::MAX,))
    };
    seed.map_or_else(random, Ok)
}

pub(super) fn empty_range(ruby: &Ruby, range: Range) -> Error {
    argument_error(ruby, format!("the range {} is empty, so there is nothing to generate", range.inspect()))
}

/// The least and the greatest Integer of `range`. An infinite end is no end.
pub(super) fn limits(ruby: &Ruby, range: Range) -> Result<(Option<Integer>, Option<Integer>), Error> {
    let limit = |end: Value, open: f64| match Integer::from_value(end) {
        None if end.is_nil() || magnus::Float::from_value(end).is_some_and(|end| end.to_f64() == open) => {
            Ok(None)
        }
        None => Err(argument_error(ruby, format!("expected a range of Integers, got {}", range.inspect()))),
        limit => Ok(limit),
    };
    let low = limit(range.beg()?, f64::NEG_INFINITY)?;
    let high =
        limit(range.end()?, f64::INFINITY)?.map(|high| high - ruby.integer_from_i64(range.excl().into()));
    if low.zip(high).is_some_and(|(low, high)| low > high) {
        Err(empty_range(ruby, range))
    } else {
        Ok((low, high))
    }
}

/// What `size:` says: an exact number, or a range.
pub(super) fn length(ruby: &Ruby, size: Option<Value>) -> Result<Length, Error> {
    let Some(size) = size.filter(|size| !size.is_nil()) else { return Ok(Length::ANY) };
    let (min, max) = match Range::from_value(size) {
        Some(range) => limits(ruby, range)?,
        None => Integer::try_convert(size).map(|exact| (Some(exact), Some(exact)))?,
    };
    let count = |limit: Integer| {
        let refusal = || {
            argument_error(
                ruby,
                format!("a size must lie in 0..{MAX_LENGTH}, and {} does not", size.inspect()),
            )
        };
        limit.to_usize().ok().filter(|count| *count <= MAX_LENGTH).ok_or_else(refusal)
    };
    Ok(Length { min: min.map_or(Ok(0), count)?, max: max.map(count).transpose()? })
}

/// The `N` generators of a collection, and its `size:`.
pub(super) fn sized<const N: usize>(ruby: &Ruby, arguments: &[Value]) -> Result<([Gen; N], Length), Error> {
    let arguments = scan_args::<(), (), RArray, (), RHash, ()>(arguments)?;
    let (size,) = get_kwargs::<_, (), (Option<Value>,), ()>(arguments.keywords, &[], &["size"])?.optional;
    let given = arguments.splat.len();
    let parts: Vec<Gen> =
        arguments.splat.into_iter().map(|part| Gen::from_ruby(ruby, part)).collect::<Result<_, _>>()?;
    let miscounted =
        |_| argument_error(ruby, format!("wrong number of arguments (given {given}, expected {N})"));
    Ok((parts.try_into().map_err(miscounted)?, length(ruby, size)?))
}
