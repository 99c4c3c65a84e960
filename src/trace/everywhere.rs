//! A session's hook for the events that are not tied to one method: loading, raising and new threads.

use std::rc::{Rc, Weak};

use magnus::value::ReprValue;
use magnus::{Error, Ruby};

use super::code::Code;
use super::discovery::Discovery;
use super::exits::expect_interrupts;
use super::inference::Inference;
use crate::vm::{Event, Events, Handler, Hook, object};

pub(super) struct Everywhere {
    discovery: Weak<Discovery>,
    inference: Option<Rc<Inference>>,
}

impl Everywhere {
    pub fn hook(
        ruby: &Ruby,
        discovery: &Rc<Discovery>,
        inference: Option<Rc<Inference>>,
    ) -> Result<Option<Hook>, Error> {
        let events = Events::COMPILED | Events::END | Events::RAISE | Events::THREAD;
        Hook::new(ruby, events, None, Self { discovery: Rc::downgrade(discovery), inference })
    }
}

impl Handler for Everywhere {
    fn handle(&self, ruby: &Ruby, event: Event<'_>) -> Result<(), Error> {
        let Some(discovery) = self.discovery.upgrade() else { return Ok(()) };
        match event.kind() {
            Events::END => {
                discovery.on_end(ruby, event)?;
                self.inference.iter().try_for_each(|inference| inference.on_end(ruby, event))
            }
            Events::THREAD => {
                expect_interrupts();
                Ok(())
            }
            Events::RAISE => on_raise(ruby, &discovery, event),
            _ => {
                let (sequence, is_file) = event.compiled()?;
                let code = Code::new(sequence)?;
                discovery.on_compiled(ruby, &code, is_file)?;
                self.inference
                    .iter()
                    .filter(|_| is_file)
                    .try_for_each(|inference| inference.on_compiled(ruby, &code))
            }
        }
    }
}

fn on_raise(ruby: &Ruby, discovery: &Discovery, event: Event<'_>) -> Result<(), Error> {
    let recorder = &discovery.binder.recorder;
    recorder.raises.set(recorder.raises.get() + 1);
    recorder.bad_calls.on_raise(ruby);
    if object::is_a(event.exception(), ruby.exception_signal().as_value()) {
        expect_interrupts();
    }
    let test = recorder.tests.current(ruby);
    test.map_or(Ok(()), |test| test.on_raise(ruby, event.exception(), &|path| discovery.is_project(path)))
}
