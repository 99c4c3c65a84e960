//! Takes down the classes of values and their contents, without sending them a message.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use magnus::value::ReprValue;
use magnus::{Error, RArray, RClass, RHash, RString, Ruby, Symbol, Value};
use rustc_hash::FxHashMap;

use crate::check;
use crate::config::Root;
use crate::report::{Lineage, Part, Shape};
use crate::resolve::constant_at;
use crate::vm::collection::{self, Table};
use crate::vm::object::{self, Constant};
use crate::vm::{ClassCache, Held, reflect};

/// The base classes of the values whose contents are taken down.
const HOLDERS: [&str; 4] = ["Array", "Hash", "Set", "Module"];
/// How many collections deep contents are looked at.
const MAX_DEPTH: usize = 2;
/// How many elements are looked at for one place in the program, and how many of each collection after that.
const BUDGET: usize = 2_000_000;
const SAMPLE: usize = 16;
/// How many classes are remembered. Remembering one keeps it alive, which must not defeat reloading.
const MAX_CLASSES: usize = 4096;

/// The lineage of each class met so far.
pub(super) struct Classes {
    root: Root,
    known: RefCell<FxHashMap<usize, (Held, Rc<Lineage>)>>,
}

impl Classes {
    pub fn new(root: &Root) -> Self {
        Self { root: root.clone(), known: RefCell::default() }
    }

    pub fn lineage(&self, ruby: &Ruby, class: Value) -> Rc<Lineage> {
        if let Some((_, lineage)) = self.known.borrow().get(&object::address(class)) {
            return lineage.clone();
        }
        let classes = object::ancestors(class).into_iter().filter(|&one| RClass::from_value(one).is_some());
        let names = classes.filter_map(object::name).filter(|name| self.can_be_named(ruby, name));
        let lineage = Rc::new(names.collect::<Lineage>());
        let mut known = self.known.borrow_mut();
        if known.len() >= MAX_CLASSES {
            known.clear();
        }
        known.insert(object::address(class), (Held::new(class), lineage.clone()));
        lineage
    }

    /// Whether a test has given the object a method of its own, as a stub does.
    pub fn is_patched(&self, ruby: &Ruby, receiver: Value) -> Result<bool, Error> {
        let Some(table) = reflect::singleton_of(receiver)? else { return Ok(false) };
        for name in reflect::own_method_names(table)?.into_iter().filter_map(Symbol::from_value) {
            let location =
                reflect::own_method(ruby, table, name)?.map(reflect::source_location).transpose()?;
            if location.flatten().is_some_and(|(path, _)| self.is_test(&path)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn is_test(&self, path: &str) -> bool {
        crate::fix::is_test(&self.root.show(path.as_ref()))
    }

    fn can_be_named(&self, ruby: &Ruby, name: &str) -> bool {
        let is_from_tests = || {
            let location: Option<RArray> =
                ruby.class_object().funcall("const_source_location", (name,)).ok()?;
            let path = object::text(RString::from_value(location?.entry(0).ok()?)?);
            Some(self.is_test(&path))
        };
        !["Object", "BasicObject"].contains(&name)
            && !check::is_double(name)
            && matches!(constant_at(ruby, name), Some(Constant::Value(_)))
            && is_from_tests() != Some(true)
    }
}

/// The values that pass one place.
#[derive(Default)]
pub(super) struct Watcher {
    pub shape: RefCell<Shape>,
    /// Classes that are in the shape, and whose instances have no contents.
    plain: ClassCache,
    spent: Cell<usize>,
}

impl Watcher {
    /// Whether the value has nothing to add.
    #[inline]
    pub fn knows(&self, value: Value) -> bool {
        self.plain.has_class_of(value)
    }

    /// Adds the value.
    pub fn watch(&self, ruby: &Ruby, classes: &Classes, value: Value) {
        if self.knows(value) {
            return;
        }
        // Naming a class calls into Ruby, where another thread may come here too.
        let mut shape = self.shape.take();
        if !self.add(ruby, classes, &mut shape, value, 0) {
            self.plain.add_class_of(value);
        }
        let meanwhile = self.shape.replace(shape);
        self.shape.borrow_mut().absorb(meanwhile);
    }

    /// The shape of the value alone.
    pub fn look(&self, ruby: &Ruby, classes: &Classes, value: Value) -> Shape {
        let mut shape = Shape::default();
        self.add(ruby, classes, &mut shape, value, 0);
        shape
    }

    /// Adds what [`Self::look`] saw in `value`.
    pub fn keep(&self, ruby: &Ruby, value: Value, shape: Shape) {
        if !has_contents(ruby, value) && !shape.classes.is_empty() && !is_double(value) {
            self.plain.add_class_of(value);
        }
        self.shape.borrow_mut().absorb(shape);
    }

    /// Says whether another value of the same class could add more.
    fn add(&self, ruby: &Ruby, classes: &Classes, shape: &mut Shape, value: Value, depth: usize) -> bool {
        let mut lineage = classes.lineage(ruby, object::class(value));
        let is_double = lineage.is_empty() && is_double(value);
        if is_double {
            // A plain double passes for anything, and so says nothing.
            let Some(class) = check::doubled_class(ruby, value) else { return true };
            lineage = classes.lineage(ruby, class);
        }
        if !shape.classes.contains(&*lineage) {
            shape.classes.insert(Lineage::clone(&lineage));
        }
        let is_open =
            depth < MAX_DEPTH && lineage.last().is_some_and(|base| HOLDERS.contains(&base.as_str()));
        if is_open && !is_double {
            self.add_contents(ruby, classes, shape, value, depth);
        }
        is_open || is_double
    }

    fn add_contents(&self, ruby: &Ruby, classes: &Classes, shape: &mut Shape, value: Value, depth: usize) {
        let limit = BUDGET.saturating_sub(self.spent.get()).max(SAMPLE);
        let add_all = |shape: &mut Shape, part, list: RArray, first, step| {
            let (plain, end) = (ClassCache::default(), list.len().min(limit * step));
            self.spent.set(self.spent.get().saturating_add(end / step));
            for element in (first..end).step_by(step).filter_map(|at| collection::element(list, at)) {
                if !plain.has_class_of(element)
                    && !self.add(ruby, classes, shape.parts.entry(part).or_default(), element, depth + 1)
                {
                    plain.add_class_of(element);
                }
            }
        };
        if let Some(array) = RArray::from_value(value) {
            add_all(shape, Part::Elements, array, 0, 1);
            shape.lengths.insert(array.len().min(Shape::MAX_TUPLE + 1));
            let slots = if array.len() <= Shape::MAX_TUPLE { array.len() } else { 0 };
            shape.slots.resize_with(shape.slots.len().max(slots), Shape::default);
            for (slot, element) in
                shape.slots.iter_mut().zip((0..slots).map_while(|at| collection::element(array, at)))
            {
                self.add(ruby, classes, slot, element, depth + 1);
            }
        } else if let Some(hash) = RHash::from_value(value) {
            let entries = Table::Hash(hash).snapshot(ruby, limit);
            add_all(shape, Part::Keys, entries, 0, 2);
            add_all(shape, Part::Values, entries, 1, 2);
        } else if let Some(set) = Table::of_set(ruby, value) {
            add_all(shape, Part::Members, set.snapshot(ruby, limit), 0, 2);
        } else if RClass::from_value(value).is_some() {
            let instances = Lineage::clone(&classes.lineage(ruby, value));
            shape.parts.entry(Part::Instances).or_default().classes.insert(instances);
        }
    }
}

/// Whether a type can say more about the value than its class.
pub(super) fn has_contents(ruby: &Ruby, value: Value) -> bool {
    RArray::from_value(value).is_some()
        || RHash::from_value(value).is_some()
        || RClass::from_value(value).is_some()
        || magnus::Range::from_value(value).is_some()
        || Table::of_set(ruby, value).is_some()
}

fn is_double(value: Value) -> bool {
    check::is_double(&object::class_name(value))
}
