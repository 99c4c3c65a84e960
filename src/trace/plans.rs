//! The plans of one site. A `def` in a block, such as that of `included`, may run for many classes, and the names
//! in its tags mean something else in each.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use magnus::{Error, Value};
use rustc_hash::FxHashMap;

use super::plan::Plan;
use crate::vm::{Held, object};

/// A plan keeps its class alive, and a program may make classes without end: anonymous, reloaded or removed again.
const MAX_NAMESAKES: usize = 16;
const MAX_OWNERS: usize = 1024;

/// Each plan and its owner, by the owner's address.
type ByOwner = FxHashMap<usize, (Rc<Plan>, Held)>;

#[derive(Default)]
pub(super) struct Plans {
    only: OnceCell<Rc<Plan>>,
    by_owner: OnceCell<Box<RefCell<ByOwner>>>,
}

impl Plans {
    /// The plan for every call, if there is such a one.
    #[inline(always)]
    pub fn only(&self) -> Option<&Plan> {
        self.only.get().map(|plan| &**plan)
    }

    pub fn all(&self) -> Vec<Rc<Plan>> {
        let mut all = Vec::from_iter(self.only.get().cloned());
        if let Some(plans) = self.by_owner.get() {
            all.extend(plans.borrow().values().map(|(plan, _)| plan.clone()));
        }
        all
    }

    /// The plan for the method of `owner`. `make` gives a new one, and says whether the code has no other owner.
    pub fn of(
        &self,
        owner: Value,
        make: impl FnOnce() -> Result<(Plan, bool), Error>,
    ) -> Result<Rc<Plan>, Error> {
        let own = || Some(self.by_owner.get()?.borrow().get(&object::address(owner))?.0.clone());
        if let Some(known) = self.only.get().cloned().or_else(own) {
            return Ok(known);
        }
        let (plan, is_only) = make()?;
        let plan = Rc::new(plan);
        if is_only && self.by_owner.get().is_none() {
            return Ok(self.only.get_or_init(|| plan).clone());
        }
        let mut plans = self.by_owner.get_or_init(Box::default).borrow_mut();
        let is_namesake = |other: &Plan| other.label() == plan.label();
        if plans.len() >= MAX_OWNERS {
            plans.clear();
        } else if plans.values().filter(|(other, _)| is_namesake(other)).count() >= MAX_NAMESAKES {
            plans.retain(|_, (other, _)| !is_namesake(other));
        }
        plans.insert(object::address(owner), (plan.clone(), Held::new(owner)));
        Ok(plan)
    }
}
