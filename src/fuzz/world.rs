//! All that is known of the loaded project. What is worked out before a fork, no worker works out again.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use magnus::Ruby;
use rustc_hash::FxHashMap;

use super::index::Index;
use super::monitor::Monitor;
use super::objects::{Origin, Record, Supply};
use super::relations::Relations;
use super::steps::Steps;
use super::surroundings::Surroundings;
use super::words::Words;
use crate::vm::Held;

pub struct World {
    pub index: Index,
    pub relations: Relations,
    pub monitor: &'static Monitor,
    /// By the addresses of a method's code and of a module, and whether the module itself is the receiver.
    pub surroundings: RefCell<FxHashMap<(usize, usize, bool), Rc<Surroundings>>>,
    /// By the address of a module.
    pub supplies: RefCell<FxHashMap<usize, Rc<Supply>>>,
    /// By the address of a class.
    pub steps: RefCell<FxHashMap<usize, Rc<Steps>>>,
    pub constants: OnceCell<Vec<(String, Held)>>,
    /// How many of the project's objects are being built, one inside another.
    pub depth: Cell<usize>,
    /// How the last of them to be finished was made.
    pub origin: Cell<Origin>,
    pub case: RefCell<Case>,
    /// What was passed under a secret name, in the cases that were written down.
    pub secrets: RefCell<Words>,
}

/// What went into the case in hand.
#[derive(Default)]
pub struct Case {
    /// The objects that `new` made with no arguments.
    pub bare: Vec<Held>,
    /// The variables that had a value before calls gave their object state, each with that object's address.
    pub initialized: Vec<(usize, String)>,
    /// The variables that held a list with a nil in it even then.
    pub sparse: Vec<(usize, String)>,
    /// The bare Hash that was left empty, so that it may lack a key which its method needs.
    pub empty_hash: Option<Rc<str>>,
    /// The parameter whose value its description rules out.
    pub out_of_range: Option<Rc<str>>,
    /// The objects of Active Record's models.
    pub records: Vec<Held>,
    /// How the ways have been doing by which a method other than `new` made a collection.
    pub collections: Vec<Rc<Record>>,
    /// Calls were made to give an object state.
    pub has_steps: bool,
    /// An object was decoded from a random String.
    pub has_decoded: bool,
    /// A method that takes any `Object` was given one.
    pub has_anything: bool,
}

impl World {
    /// It lives as long as the process, which exists only to fuzz.
    pub fn new(ruby: &Ruby, index: Index, monitor: &'static Monitor) -> &'static Self {
        Box::leak(Box::new(Self {
            relations: Relations::of(ruby, &index),
            index,
            monitor,
            surroundings: RefCell::default(),
            supplies: RefCell::default(),
            steps: RefCell::default(),
            constants: OnceCell::new(),
            depth: Cell::new(0),
            origin: Cell::new(Origin::Other),
            case: RefCell::default(),
            secrets: RefCell::default(),
        }))
    }

    /// Forgets the objects of the last case.
    #[inline]
    pub fn begin(&self) {
        self.case.take();
    }

    /// Whether the case has a collection that may be lazy and endless, so that never finishing with it is no bug.
    pub fn may_be_endless(&self) -> bool {
        !self.case.borrow().collections.is_empty()
    }

    /// After a case that took too long: makes its collections rare.
    pub fn shun_collections(&self) {
        self.case.borrow().collections.iter().for_each(|record| record.shun());
    }
}
