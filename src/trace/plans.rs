//! The plans of one site. A `def` in a block, such as that of `included`, may run for many classes, and the names
//! in its tags mean something else in each.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use magnus::{Error, Value};
use rustc_hash::FxHashMap;

use super::plan::Plan;
use crate::vm::{Held, object};

/// A plan keeps its class alive, and a program may make anonymous or reloaded classes without end.
const MAX_NAMESAKES: usize = 16;

/// Each plan and its owner, by the owner's address.
type ByOwner = FxHashMap<usize, (Rc<Plan>, Held)>;

#[derive(Default)]
pub(super) struct Plans {
    first: OnceCell<Rc<Plan>>,
    /// There are none if the first is that of the class which the source names.
    by_owner: OnceCell<Box<RefCell<ByOwner>>>,
}

impl Plans {
    #[inline(always)]
    pub fn first(&self) -> Option<&Plan> {
        self.first.get().map(|plan| &**plan)
    }

    /// The plan for every call, if there is such a one.
    #[inline]
    pub fn only(&self) -> Option<&Plan> {
        self.first().filter(|_| self.by_owner.get().is_none())
    }

    pub fn all(&self) -> Vec<Rc<Plan>> {
        match self.by_owner.get() {
            Some(plans) => plans.borrow().values().map(|(plan, _)| plan.clone()).collect(),
            None => self.first.get().cloned().into_iter().collect(),
        }
    }

    /// The plan for the method of `owner`. `make` gives a new one, and says whether the source names that owner.
    pub fn of(
        &self,
        owner: Value,
        make: impl FnOnce() -> Result<(Plan, bool), Error>,
    ) -> Result<Rc<Plan>, Error> {
        let known = match self.by_owner.get() {
            Some(plans) => plans.borrow().get(&object::address(owner)).map(|(plan, _)| plan.clone()),
            None => self.first.get().cloned(),
        };
        if let Some(known) = known {
            return Ok(known);
        }
        let (plan, is_named) = make()?;
        let plan = Rc::new(plan);
        if self.first.set(plan.clone()).is_err() || !is_named {
            let mut plans = self.by_owner.get_or_init(Box::default).borrow_mut();
            let is_namesake = |other: &Plan| other.label() == plan.label();
            if plans.values().filter(|(other, _)| is_namesake(other)).count() >= MAX_NAMESAKES {
                plans.retain(|_, (other, _)| !is_namesake(other));
            }
            plans.insert(object::address(owner), (plan.clone(), Held::new(owner)));
        }
        Ok(plan)
    }
}
