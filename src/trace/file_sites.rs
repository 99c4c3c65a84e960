//! One hook for all the sites of a file, for when a JIT makes enabling each of them slow.

use std::cell::RefCell;
use std::rc::Rc;

use magnus::{Error, Ruby};
use rustc_hash::FxHashMap;

use super::bytecode::word;
use super::recorder::Recorder;
use super::relief::Meter;
use super::site::Site;
use crate::vm::{CodeId, Event, Handler, Held};

pub(super) struct FileSites {
    pub meter: Meter,
    recorder: Rc<Recorder>,
    by_name: FxHashMap<String, Vec<Rc<Site>>>,
    by_id: RefCell<FxHashMap<CodeId, Seen>>,
}

/// The site of some code that has run, if it has one, and what keeps that code in place.
type Seen = (Option<Rc<Site>>, Held);

impl FileSites {
    pub fn new(recorder: &Rc<Recorder>, sites: &[Rc<Site>]) -> Self {
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        sites.iter().for_each(|site| by_name.entry(site.name().to_owned()).or_default().push(site.clone()));
        Self { meter: Meter::default(), recorder: recorder.clone(), by_name, by_id: RefCell::default() }
    }

    pub fn sites(&self) -> impl Iterator<Item = &Rc<Site>> {
        self.by_name.values().flatten()
    }

    fn find(&self, ruby: &Ruby, event: Event<'_>) -> Result<Option<Rc<Site>>, Error> {
        for site in word(event.method_name()).and_then(|name| self.by_name.get(&name)).into_iter().flatten() {
            if site.runs_in(ruby, event)? {
                return Ok(Some(site.clone()));
            }
        }
        Ok(None)
    }
}

impl Handler for Rc<FileSites> {
    fn handle(&self, ruby: &Ruby, event: Event<'_>) -> Result<(), Error> {
        if self.meter.tick() {
            self.recorder.relief.ring(ruby, &self.meter);
        }
        let id = event.frame().map(crate::vm::Frame::code);
        let known = id.and_then(|id| Some(self.by_id.borrow().get(&id)?.0.clone()));
        let site = match known {
            Some(site) => site,
            None => {
                let site = self.find(ruby, event)?;
                self.by_id.borrow_mut().extend(id.map(|id| (id, (site.clone(), id.pin()))));
                site
            }
        };
        site.filter(|site| site.events(id.is_some()).meets(event.kind()))
            .map_or(Ok(()), |site| site.handle(ruby, event))
    }
}
