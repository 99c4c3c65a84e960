//! All that is known of the loaded project. What is worked out before a fork, no worker works out again.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::index::Index;
use super::literals::Surroundings;
use super::monitor::Monitor;
use super::objects::{Origin, Record, Supply};
use super::steps::Steps;
use crate::vm::Held;

pub struct World {
    pub index: Index,
    pub monitor: &'static Monitor,
    /// By the addresses of a method's code and of a module, and whether the module itself is the receiver.
    pub surroundings: RefCell<FxHashMap<(usize, usize, bool), Rc<Surroundings>>>,
    /// By the address of a module.
    pub supplies: RefCell<FxHashMap<usize, Rc<Supply>>>,
    /// By the address of a class.
    pub steps: RefCell<FxHashMap<usize, Rc<Steps>>>,
    pub constants: OnceCell<Vec<(String, Held)>>,
    /// For each public method, the modules that its `@return` tags name.
    pub results: OnceCell<Vec<Vec<Held>>>,
    /// How many of the project's objects are being built, one inside another.
    pub depth: Cell<usize>,
    /// How the last of them to be finished was made.
    pub origin: Cell<Origin>,
    /// Those of the case that `new` made with no arguments.
    pub bare: RefCell<Vec<Held>>,
    /// How the collections of the case have been doing, that a method other than `new` made.
    pub collections: RefCell<Vec<Rc<Record>>>,
}

impl World {
    /// It lives as long as the process, which exists only to fuzz.
    pub fn new(index: Index, monitor: &'static Monitor) -> &'static Self {
        Box::leak(Box::new(Self {
            index,
            monitor,
            surroundings: RefCell::default(),
            supplies: RefCell::default(),
            steps: RefCell::default(),
            constants: OnceCell::new(),
            results: OnceCell::new(),
            depth: Cell::new(0),
            origin: Cell::new(Origin::Other),
            bare: RefCell::default(),
            collections: RefCell::default(),
        }))
    }

    /// Forgets the objects of the last case.
    #[inline]
    pub fn begin(&self) {
        self.bare.borrow_mut().clear();
        self.collections.borrow_mut().clear();
    }

    /// Whether the case has a collection that may be lazy and endless, so that never finishing with it is no bug.
    pub fn may_be_endless(&self) -> bool {
        !self.collections.borrow().is_empty()
    }

    /// After a case that took too long: makes its collections rare.
    pub fn shun_collections(&self) {
        self.collections.borrow().iter().for_each(|record| record.shun());
    }
}
