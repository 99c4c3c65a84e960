//! What a generator is, in Rust and as a Ruby object.

use std::rc::Rc;

use arrayvec::ArrayVec;
use magnus::gc::Marker;
use magnus::value::ReprValue;
use magnus::{DataTypeFunctions, Error, RString, Ruby, TryConvert, TypedData, Value};

use super::{Compiler, Draw, Drawn};
use crate::api::errors::error;
use crate::check::render;
use crate::vm::{Held, Local, object};

/// Generators nest no deeper than this, so that drawing fits the stack of a thread or a fiber.
pub(super) const MAX_DEPTH: usize = 500;

/// Values on their way into an Array. On the stack the collector sees them.
pub type Batch = ArrayVec<Value, 32>;

/// One kind of generator.
pub trait Generate {
    /// Builds a value. It must leave exactly one node in `draw.source`, and give an equal value
    /// whenever it is given the same choices.
    fn generate(&self, draw: &mut Draw<'_>) -> Drawn;

    /// Builds `count` values into `batch`. It exists to be compiled for each kind, with `generate` inlined.
    fn generate_many(&self, draw: &mut Draw<'_>, count: usize, batch: &mut Batch) -> Drawn<()> {
        for _ in 0..count {
            batch.push(self.generate(draw)?);
        }
        Ok(())
    }

    /// The generators that it holds.
    fn parts(&self) -> &[Gen] {
        &[]
    }

    /// Marks the Ruby values that it holds, other than in a [`Held`] or in its parts.
    fn mark(&self, _: &Marker) {}

    /// Whether even its simplest value enters a recursive generator.
    fn recursion(&self) -> Recursion {
        self.parts().iter().map(Gen::recursion).max().unwrap_or(Recursion::Never)
    }

    /// A digest of the variants that perturb the whole of it.
    fn variants(&self) -> u64 {
        0
    }
}

/// Whether a generator enters a recursive one, from the best way to end a recursion to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Recursion {
    /// It cannot.
    Never,
    /// It can, but need not.
    Optional,
    /// A block decides.
    Unknown,
    /// It must.
    Always,
}

struct Node<T: ?Sized> {
    depth: usize,
    recursion: Recursion,
    body: T,
}

/// A generator. One made in Rust from Rust's own parts may be kept anywhere. One that came from Ruby
/// lives only as long as its object: mark it, or keep [`Gen::held`].
#[derive(Clone)]
pub struct Gen {
    node: Rc<Node<dyn Generate>>,
    /// The Ruby object that keeps the node's values alive. Marking stops here, so shared parts cost nothing.
    owner: Option<Value>,
}

impl Gen {
    /// The generator that `body` describes.
    pub fn new(body: impl Generate + 'static) -> Self {
        let depth = 1 + body.parts().iter().map(|part| part.node.depth).max().unwrap_or(0);
        Self { node: Rc::new(Node { depth, recursion: body.recursion(), body }), owner: None }
    }

    /// A `Steelyard::Gen`, or the generator of a YARD type string.
    pub fn from_ruby(ruby: &Ruby, value: Value) -> Result<Self, Error> {
        if let Some(text) = RString::from_value(value) {
            return Compiler::top_level(ruby).compile_text(&object::text(text));
        }
        Self::from_object(ruby, value).ok_or_else(|| {
            let hint = object::name(value).map(|name| format!(": write the type as a string, {name:?}"));
            let shown = render(ruby, value).unwrap_or_default();
            let message = format!(
                "expected a Steelyard::Gen or a YARD type string, got {shown}{}",
                hint.unwrap_or_default()
            );
            Error::new(ruby.exception_type_error(), message)
        })
    }

    pub(super) fn from_object(ruby: &Ruby, value: Value) -> Option<Self> {
        let object =
            value.is_kind_of(GenObject::class(ruby)).then(|| <&GenObject>::try_convert(value))?.ok()?;
        Some(Self { node: object.0.node.clone(), owner: Some(value) })
    }

    /// This as a `Steelyard::Gen`.
    pub fn to_ruby(self, ruby: &Ruby) -> Result<Value, Error> {
        if self.node.depth > MAX_DEPTH {
            return Err(error(ruby, format!("generators nest more than {MAX_DEPTH} deep")));
        }
        Ok(self.owner.unwrap_or_else(|| ruby.obj_wrap(GenObject(Local::new(self))).as_value()))
    }

    /// The same generator, safe to keep in Rust for as long as it is wanted.
    pub fn held(self, ruby: &Ruby) -> Result<Self, Error> {
        let object = Held::new(self.clone().to_ruby(ruby)?);
        Ok(Self::new(Kept { inner: [Self { owner: Some(object.get()), ..self }], _object: object }))
    }

    /// Builds a value.
    #[inline]
    pub fn draw(&self, draw: &mut Draw<'_>) -> Drawn {
        draw.descend()?;
        let value = self.node.body.generate(draw);
        draw.depth -= 1;
        // The object of a generator that a block has just returned is known only to this stack.
        std::hint::black_box(self.owner);
        value
    }

    /// Adds `count` values to `batch`, which has room for them.
    #[inline]
    pub(super) fn draw_many(&self, draw: &mut Draw<'_>, count: usize, batch: &mut Batch) -> Drawn<()> {
        draw.descend()?;
        let drawn = self.node.body.generate_many(draw, count, batch);
        draw.depth -= 1;
        drawn
    }

    /// Marks the Ruby values that it needs.
    pub fn mark(&self, marker: &Marker) {
        match self.owner {
            Some(owner) => marker.mark(owner),
            None => {
                self.node.body.mark(marker);
                self.node.body.parts().iter().for_each(|part| part.mark(marker));
            }
        }
    }

    /// See [`Generate::recursion`].
    pub fn recursion(&self) -> Recursion {
        self.node.recursion
    }

    pub(super) fn variants(&self) -> u64 {
        self.node.body.variants()
    }
}

struct Kept {
    inner: [Gen; 1],
    _object: Held,
}

impl Generate for Kept {
    fn generate(&self, draw: &mut Draw<'_>) -> Drawn {
        self.inner[0].draw(draw)
    }

    fn parts(&self) -> &[Gen] {
        &self.inner
    }
}

/// The data of a `Steelyard::Gen`.
#[derive(TypedData)]
#[magnus(class = "Steelyard::Gen", mark)]
pub struct GenObject(Local<Gen>);

impl DataTypeFunctions for GenObject {
    fn mark(&self, marker: &Marker) {
        self.0.mark(marker);
    }
}
