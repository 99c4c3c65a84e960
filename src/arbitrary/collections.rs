//! Generators of Arrays, Hashes and Sets.

use std::ops::Range;

use magnus::value::ReprValue;
use magnus::{Error, RArray, Ruby, Value};

use super::core_classes::core_class;
use super::generator::Batch;
use super::{Draw, Drawn, Gen, Generate, Recursion, Stop};
use crate::quickcheck::{Group, Length};
use crate::vm::{Held, object};

/// How many times in a row a new key may turn out to be an old one.
const MAX_REPEATS: usize = 100;

impl Gen {
    /// Arrays of `element`.
    pub fn array(element: Self, length: Length) -> Self {
        Self::new(List { element: [element], length })
    }

    /// Arrays with one value of each generator.
    pub fn tuple(slots: Vec<Self>) -> Self {
        Self::new(Tuple(slots))
    }

    /// Hashes from `key` to `value`.
    pub fn hash(key: Self, value: Self, length: Length) -> Self {
        Self::new(Distinct { entry: List { element: [Self::tuple(vec![key, value])], length }, set: None })
    }

    /// Hashes with exactly these keys, and a value of the matching generator under each.
    pub fn record(keys: RArray, values: Vec<Self>) -> Self {
        let keys = Held::new(keys);
        Self::tuple(values).convert("a record", move |_, values| {
            Ok(Some(keys.get().funcall::<_, _, Value>("zip", (values,))?.funcall("to_h", ())?))
        })
    }

    /// Sets of `element`.
    pub fn set(ruby: &Ruby, element: Self, length: Length) -> Result<Self, Error> {
        let set = Some(Held::new(core_class(ruby, "Set")?));
        Ok(Self::new(Distinct { entry: List { element: [element], length }, set }))
    }
}

/// An Array of `count` values. `fill` adds those at a range of positions to a batch.
#[inline]
fn in_batches(
    ruby: &Ruby,
    count: usize,
    mut fill: impl FnMut(Range<usize>, &mut Batch) -> Drawn<()>,
) -> Drawn<RArray> {
    let mut batch = Batch::new();
    if count <= batch.capacity() {
        fill(0..count, &mut batch)?;
        return Ok(ruby.ary_new_from_values(&batch));
    }
    let array = ruby.ary_new_capa(count);
    while array.len() < count {
        batch.clear();
        fill(array.len()..count.min(array.len() + batch.capacity()), &mut batch)?;
        array.cat(&batch)?;
    }
    Ok(array)
}

/// Draws one value of each generator into an Array.
pub(super) fn draw_each(draw: &mut Draw<'_>, generators: &[Gen]) -> Drawn<RArray> {
    in_batches(draw.ruby, generators.len(), |places, batch| {
        generators[places].iter().try_for_each(|generator| generator.draw_many(draw, 1, batch))
    })
}

struct Tuple(Vec<Gen>);

impl Generate for Tuple {
    fn generate(&self, draw: &mut Draw<'_>) -> Drawn {
        let opened = draw.source.open(Group::Tuple(self.0.len()));
        let array = draw_each(draw, &self.0);
        draw.source.close(opened);
        Ok(array?.as_value())
    }

    fn parts(&self) -> &[Gen] {
        &self.0
    }
}

struct List {
    element: [Gen; 1],
    length: Length,
}

impl List {
    #[inline]
    fn with_count<T>(&self, draw: &mut Draw<'_>, fill: impl FnOnce(&mut Draw<'_>, usize) -> T) -> T {
        let must_end = self.element[0].recursion() != Recursion::Never && draw.must_end();
        let (opened, count) = draw.source.open_list(self.length, must_end);
        let filled = fill(draw, count);
        draw.source.close(opened);
        filled
    }
}

impl Generate for List {
    fn generate(&self, draw: &mut Draw<'_>) -> Drawn {
        let array = self.with_count(draw, |draw, count| {
            in_batches(draw.ruby, count, |places, batch| self.element[0].draw_many(draw, places.len(), batch))
        });
        Ok(array?.as_value())
    }

    fn parts(&self) -> &[Gen] {
        &self.element
    }

    fn recursion(&self) -> Recursion {
        let element = self.element[0].recursion();
        if self.length.min == 0 { element.min(Recursion::Optional) } else { element }
    }
}

/// A Hash of pairs, or a Set.
struct Distinct {
    entry: List,
    set: Option<Held>,
}

impl Generate for Distinct {
    fn generate(&self, draw: &mut Draw<'_>) -> Drawn {
        let hash = draw.ruby.hash_new();
        self.entry.with_count(draw, |draw, mut count| {
            let mut repeats = 0;
            while hash.len() < count {
                let (bookmark, is_random) = (draw.source.bookmark(), draw.source.is_random());
                let entry = self.entry.element[0].draw(draw)?;
                let [key, value] = match RArray::from_value(entry).filter(|_| self.set.is_none()) {
                    Some(pair) => pair.to_value_array()?,
                    None => [entry; 2],
                };
                if hash.lookup2::<_, _, Value>(key, hash).map(|found| object::same(found, hash))? {
                    hash.aset(key, value)?;
                    repeats = 0;
                    continue;
                }
                draw.source.forget(bookmark);
                repeats += 1;
                if count > self.entry.length.min && (!is_random || repeats > 2) {
                    count -= 1;
                } else if !is_random || repeats > MAX_REPEATS + count * 4 {
                    return Err(Stop::Rejected(
                        format!("the need for {count} different keys or members").into(),
                    ));
                }
            }
            Ok(())
        })?;
        match &self.set {
            Some(set) => Ok(set.get().funcall("new", (hash.funcall::<_, _, Value>("values", ())?,))?),
            None => Ok(hash.as_value()),
        }
    }

    fn parts(&self) -> &[Gen] {
        self.entry.parts()
    }

    fn recursion(&self) -> Recursion {
        self.entry.recursion()
    }
}
