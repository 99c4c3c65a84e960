//! Generators of numbers, strings, symbols and given values.

use std::cell::RefCell;

use magnus::gc::Marker;
use magnus::value::ReprValue;
use magnus::{Error, Integer, RArray, Ruby, Value};

use super::copy::fresh_copy;
use super::{Draw, Drawn, Gen, Generate};
use crate::quickcheck::{Alphabet, Group, Length, MAX_INTEGER};
use crate::vm::{Held, object};

impl<F: Fn(&mut Draw<'_>) -> Drawn> Generate for F {
    #[inline]
    fn generate(&self, draw: &mut Draw<'_>) -> Drawn {
        self(draw)
    }
}

impl Gen {
    /// A generator from a closure, which holds Ruby values only in a [`Held`]. See [`Generate::generate`].
    pub fn from_fn(generate: impl Fn(&mut Draw<'_>) -> Drawn + 'static) -> Self {
        Self::new(generate)
    }

    /// Integers in `low..=high`. [`MAX_INTEGER`], of either sign, stands for no limit.
    pub fn integer(low: i128, high: i128) -> Self {
        Self::new(Integers { low, high })
    }

    /// Integers between limits of any magnitude, either of which may be absent. `low <= high`.
    pub fn integer_between(ruby: &Ruby, low: Option<Integer>, high: Option<Integer>) -> Result<Self, Error> {
        let narrow = |limit: Option<Integer>, absent| match limit {
            Some(limit) => {
                limit.to_i128().ok().filter(|limit| limit.unsigned_abs() < MAX_INTEGER as u128 / 2)
            }
            None => Some(absent),
        };
        if let (Some(low), Some(high)) = (narrow(low, -MAX_INTEGER), narrow(high, MAX_INTEGER)) {
            return Ok(Self::integer(low, high));
        }
        // Too wide for one choice: so many strides from the value nearest zero, and then a short step.
        let (zero, one) = (ruby.integer_from_i64(0), ruby.integer_from_i64(1));
        let origin = low.filter(|low| *low > zero).or(high.filter(|high| *high < zero)).unwrap_or(zero);
        let (down, up) = (low.map(|low| origin - low), high.map(|high| high - origin));
        let stride = (down.unwrap_or(zero) + up.unwrap_or(zero)) / object::integer(ruby, 1 << 100) + one;
        let strides = |room: Option<Integer>| {
            room.map_or(Ok(MAX_INTEGER), |room| ((room + stride - one) / stride).to_i128())
        };
        let (fewest, most) = (-strides(down)?, strides(up)?);
        let step = (stride - one).to_i128().unwrap_or(MAX_INTEGER).min(1 << 100);
        let (origin, stride) = (Held::new(origin), Held::new(stride));
        let limits = Held::new(ruby.range_new(low, high, false)?);
        Ok(Self::from_fn(move |draw| {
            let opened = draw.source.open(Group::Tuple(2));
            let (count, rest) = (draw.source.integer(fewest, most), draw.source.integer(-step, step));
            draw.source.close(opened);
            let offset: Integer = stride.get().funcall("*", (object::integer(draw.ruby, count),))?;
            let value: Value = origin.get().funcall("+", (offset + object::integer(draw.ruby, rest),))?;
            Ok(value.funcall("clamp", (limits.get(),))?)
        }))
    }

    /// Floats within the limits. With none, they are now and then infinite or NaN.
    pub fn float(limits: Option<(f64, f64)>) -> Self {
        Self::from_fn(move |draw| Ok(draw.ruby.float_from_f64(draw.source.float(limits)).as_value()))
    }

    /// False and true.
    pub fn boolean() -> Self {
        Self::from_fn(|draw| Ok(draw.ruby.into_value(draw.source.index(2) == 1)))
    }

    /// Unfrozen strings of valid UTF-8.
    pub fn string(alphabet: Alphabet, length: Length) -> Self {
        let buffer = RefCell::new(String::new());
        Self::from_fn(move |draw| {
            let mut text = buffer.borrow_mut();
            text.clear();
            draw.source.text(&alphabet, length, &mut text);
            Ok(draw.ruby.str_new(&text).as_value())
        })
    }

    /// Symbols, nearly all of them short words.
    pub fn symbol() -> Self {
        let names = Self::string(Alphabet::Names, Length { min: 1, max: None });
        Self::from_fn(move |draw| Ok(names.draw(draw)?.funcall("to_sym", ())?))
    }

    /// One of `values`, which is not empty, shrinking towards the first. Strings and collections are
    /// copied for each case, so that no case sees what another did to them.
    pub fn element(values: RArray) -> Self {
        Self::new(Element(values))
    }

    /// Always `value`, copied as by [`Gen::element`].
    pub fn constant(ruby: &Ruby, value: Value) -> Self {
        Self::element(ruby.ary_new_from_values(&[value]))
    }

    /// As [`Gen::element`], and safe to keep in Rust.
    pub fn among(values: RArray) -> Self {
        let held = Held::new(values);
        Self::from_fn(move |draw| {
            let _alive = &held;
            Element(values).generate(draw)
        })
    }
}

struct Integers {
    low: i128,
    high: i128,
}

impl Generate for Integers {
    #[inline(always)]
    fn generate(&self, draw: &mut Draw<'_>) -> Drawn {
        let value = draw.source.integer(self.low, self.high);
        let integer = match i64::try_from(value) {
            Ok(word) => draw.ruby.integer_from_i64(word),
            Err(_) => object::integer(draw.ruby, value),
        };
        Ok(integer.as_value())
    }
}

struct Element(RArray);

impl Generate for Element {
    fn generate(&self, draw: &mut Draw<'_>) -> Drawn {
        let index = match self.0.len() {
            1 => {
                draw.source.constant();
                0
            }
            count => draw.source.index(count),
        };
        Ok(fresh_copy(draw.ruby, self.0.entry(index as isize)?)?)
    }

    fn mark(&self, marker: &Marker) {
        marker.mark(self.0);
    }
}
