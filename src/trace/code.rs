//! One piece of compiled code: a file, a class body, a method or a block.

use std::cell::OnceCell;

use magnus::value::{Lazy, LazyId, ReprValue};
use magnus::{Error, Module, RArray, RClass, RString, Ruby, Value};

use super::bytecode::{Bytecode, word};
use super::exits::Exits;
use crate::vm::{CodeId, Event, Held, Stack, object};

static SEQUENCE: Lazy<RClass> = Lazy::new(|ruby| {
    let vm = ruby.class_object().const_get::<_, RClass>("RubyVM");
    vm.and_then(|vm| vm.const_get("InstructionSequence")).expect("this is CRuby")
});

/// A `RubyVM::InstructionSequence`.
pub(crate) struct Code {
    sequence: Held,
    /// A method's name, or such as `block in add` or `<class:Cart>`.
    pub label: String,
    pub line: u32,
    /// How frames name it, once one has been seen to run it.
    id: OnceCell<(CodeId, Held)>,
    exits: OnceCell<Box<Exits>>,
}

impl Code {
    pub fn new(sequence: Value) -> Result<Self, Error> {
        static LABEL: LazyId = LazyId::new("label");
        static FIRST_LINE: LazyId = LazyId::new("first_lineno");
        Ok(Self {
            label: object::text(sequence.funcall(*LABEL, ())?),
            line: sequence.funcall::<_, _, i64>(*FIRST_LINE, ())?.try_into().unwrap_or(0),
            sequence: Held::new(sequence),
            id: OnceCell::new(),
            exits: OnceCell::new(),
        })
    }

    pub fn class(ruby: &Ruby) -> RClass {
        ruby.get_inner(&SEQUENCE)
    }

    /// The instruction sequence of a method or a Proc, if it is written in Ruby.
    pub fn sequence_of(ruby: &Ruby, callable: Value) -> Result<Option<Value>, Error> {
        Self::class(ruby).funcall("of", (callable,))
    }

    pub fn of(ruby: &Ruby, callable: Value) -> Result<Option<Self>, Error> {
        Self::sequence_of(ruby, callable)?.map(Self::new).transpose()
    }

    pub fn sequence(&self) -> Value {
        self.sequence.get()
    }

    pub fn bytecode(&self) -> Result<Bytecode, Error> {
        Bytecode::of(self.sequence())
    }

    pub fn is_block(&self) -> bool {
        self.label.starts_with("block ")
    }

    pub fn is_method(&self) -> bool {
        !self.label.contains(' ')
            && !self.label.strip_prefix('<').is_some_and(|rest| rest.starts_with(char::is_alphabetic))
    }

    /// The path that it was compiled under, and the real one, which code from `eval` lacks.
    pub fn paths(&self) -> Result<(String, Option<String>), Error> {
        let real: Option<RString> = self.sequence().funcall("absolute_path", ())?;
        Ok((object::text(self.sequence().funcall("path", ())?), real.map(object::text)))
    }

    pub fn children(&self) -> Result<Vec<Self>, Error> {
        let children: RArray = self
            .sequence()
            .funcall::<_, _, Value>("to_enum", (Ruby::get_with(self.sequence()).sym_new("each_child"),))?
            .funcall("to_a", ())?;
        children.into_iter().map(Self::new).collect()
    }

    /// Whether the frame is known to run this code.
    #[inline(always)]
    pub fn is(&self, id: CodeId) -> bool {
        self.id.get().is_some_and(|(known, _)| *known == id)
    }

    /// Whether the event is from this code, and not from code nested in it, which fires its hooks too.
    #[inline]
    pub fn runs_in(&self, ruby: &Ruby, event: Event<'_>) -> Result<bool, Error> {
        match (event.frame(), self.id.get()) {
            (Some(frame), Some((id, _))) => Ok(frame.code() == *id),
            _ => self.identify(ruby, event),
        }
    }

    #[cold]
    fn identify(&self, ruby: &Ruby, event: Event<'_>) -> Result<bool, Error> {
        let same = if self.is_block() {
            let here: RArray = ruby.module_kernel().funcall("caller_locations", (0, 1))?;
            let label = object::text(here.entry::<Value>(0)?.funcall("label", ())?);
            block_place(&label) == block_place(&self.label)
        } else {
            word(event.method_name()).as_ref() == Some(&self.label)
                && Stack::definition_line(ruby) == Some(self.line)
        };
        if let Some(frame) = event.frame().filter(|_| same) {
            self.id.get_or_init(|| (frame.code(), frame.code().pin()));
        }
        Ok(same)
    }

    /// Whether a return event of this code is a return, as opposed to an unwinding or to something unclear.
    pub fn has_returned(&self, ruby: &Ruby, event: Event<'_>) -> Result<bool, Error> {
        let exits = match self.exits.get() {
            Some(exits) => exits,
            None => {
                let exits = Exits::of(self.bytecode()?);
                self.exits.get_or_init(|| Box::new(exits))
            }
        };
        exits.is_return(ruby, event)
    }
}

/// A block's depth and its method. From Ruby 3.4 a frame's label names the method's class as well.
fn block_place(label: &str) -> Option<(&str, &str)> {
    let (depth, method) = label.split_once(" in ")?;
    Some((depth, method.rsplit(['#', '.']).next()?))
}
