//! Which of the index's methods and classes belong together, so that no question about one needs a look at all.

use std::rc::Rc;

use magnus::{Error, RClass, Ruby, Value};
use rustc_hash::FxHashMap;

use super::callable::Callable;
use super::index::Index;
use crate::resolve::Scope;
use crate::types::Type;
use crate::vm::{Held, object};

/// A list for each module, by its address.
pub struct ByModule<T>(FxHashMap<usize, (Held, Vec<T>)>);

impl<T> ByModule<T> {
    pub fn of(&self, module: Value) -> &[T] {
        self.0.get(&object::address(module)).map_or(&[], |(_, list)| list)
    }
}

impl<T> FromIterator<(Held, T)> for ByModule<T> {
    fn from_iter<I: IntoIterator<Item = (Held, T)>>(entries: I) -> Self {
        let mut lists = FxHashMap::<usize, (Held, Vec<T>)>::default();
        for (module, entry) in entries {
            lists.entry(object::address(module.get())).or_insert_with(|| (module, Vec::new())).1.push(entry);
        }
        Self(lists)
    }
}

pub struct Relations {
    /// A module's own public methods.
    pub methods: ByModule<Rc<Callable>>,
    /// The named classes that are, inherit from or include a module.
    pub classes: ByModule<(String, Held)>,
    /// The public methods whose `@return` tags name a module, or what descends from it.
    pub makers: ByModule<Rc<Callable>>,
    /// For a parameter's name, the first public method with a tag for it.
    pub first_with: FxHashMap<String, Rc<Callable>>,
}

impl Relations {
    pub fn of(ruby: &Ruby, index: &Index) -> Self {
        let above =
            |module: &Held| object::ancestors(module.get()).into_iter().map(Held::new).collect::<Vec<_>>();
        let classes = index.modules.iter().filter(|(_, class)| RClass::from_value(class.get()).is_some());
        let (mut makers, mut first_with) = (Vec::new(), FxHashMap::default());
        for callable in index.public() {
            let mut made: Vec<_> =
                results(ruby, callable).unwrap_or_default().iter().flat_map(above).collect();
            made.sort_by_key(|module| object::address(module.get()));
            made.dedup_by_key(|module| object::address(module.get()));
            makers.extend(made.into_iter().map(|module| (module, callable.clone())));
            for tag in &callable.signature.contract.params {
                first_with.entry(tag.name.clone()).or_insert_with(|| callable.clone());
            }
        }
        Self {
            methods: index.public().map(|callable| (callable.owner.clone(), callable.clone())).collect(),
            classes: classes
                .flat_map(|class| above(&class.1).into_iter().map(|module| (module, class.clone())))
                .collect(),
            makers: makers.into_iter().collect(),
            first_with,
        }
    }
}

/// The modules that a method's `@return` tags name.
fn results(ruby: &Ruby, callable: &Callable) -> Result<Vec<Held>, Error> {
    let signature = &callable.signature;
    let contracts =
        signature.overloads.iter().map(|overload| &overload.contract).chain([&signature.contract]);
    let mut modules = Vec::new();
    for tag in contracts.flat_map(|contract| &contract.returns) {
        let scope = Scope { nesting: tag.nesting.to_vec(), owner: Some(callable.owner.clone()) };
        for member in tag.ty.members() {
            match member {
                Type::Named(name) | Type::Generic(name, _) => {
                    modules.extend(scope.resolve(ruby, name)?.modules.into_iter().next())
                }
                Type::Receiver => modules.push(callable.owner.clone()),
                _ => {}
            }
        }
    }
    Ok(modules)
}
