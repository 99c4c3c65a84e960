//! Generators for the types that name a class: its instances, and its descendants.

use std::rc::Rc;

use magnus::value::ReprValue;
use magnus::{Error, RArray, Symbol, Value};

use super::core_classes::{self, anything};
use super::shape::elements;
use super::{Call, Compiler, Gen, Unbuildable, factory_for};
use crate::quickcheck::{Alphabet, Length};
use crate::resolve::{Resolution, constant_at};
use crate::types::Type;
use crate::vm::object::Constant;
use crate::vm::{object, reflect};

impl Compiler<'_> {
    /// The generator for instances of a class, or of the classes that include a module.
    pub fn instances(&self, module: Value) -> Result<Gen, Unbuildable> {
        let name = object::name(module).unwrap_or_default();
        if let Some(generator) = factory_for(self.ruby, &name)? {
            return Ok(generator);
        }
        // Before Ruby 3.2 a class called `Data` is the project's own.
        if (name != "Data" || cfg!(ruby_gte_3_2))
            && let Some(generator) = self.core_generator(&name)?
        {
            return Ok(generator);
        }
        match self.classes.instances(self, module)? {
            Some(generator) => Ok(generator),
            None => self.by_convention(module, &name)?.ok_or(Unbuildable::NoGenerator(name)),
        }
    }

    /// A Struct or a Data takes its members, and an exception a message.
    fn by_convention(&self, class: Value, name: &str) -> Result<Option<Gen>, Error> {
        let ruby = self.ruby;
        let receiver = Gen::among(ruby.ary_new_from_values(&[class]));
        let mut call =
            Call { receiver, method: "new".to_owned(), positional: Vec::new(), keywords: Vec::new() };
        let is_record =
            |ancestor| object::name(ancestor).is_some_and(|name| name == "Struct" || name == "Data");
        if object::descends(class, ruby.exception_exception().as_value()) {
            call.positional.push(Gen::string(Alphabet::Unicode, Length::ANY));
        } else if elements(object::ancestors(class)).any(is_record) && class.respond_to("members", false)? {
            let takes_keywords = class
                .check_funcall::<_, _, Value>("keyword_init?", ())
                .transpose()?
                .is_none_or(ReprValue::to_bool);
            for member in elements(class.funcall("members", ())?)
                .filter_map(Symbol::from_value)
                .map(object::symbol_text)
            {
                let value = anything(ruby).guessed(&format!("the member `{member}` of {name}"));
                if takes_keywords { call.keywords.push((member, value)) } else { call.positional.push(value) }
            }
        } else {
            return Ok(None);
        }
        Ok(Some(Gen::returned_by(call)))
    }

    /// As the checker resolves it. But a value is wanted, so an autoload or a standard library is loaded.
    fn resolve(&self, name: &str) -> Result<Resolution, Error> {
        let resolution = self.scope.resolve(self.ruby, name)?;
        if resolution.unloaded {
            let from =
                self.scope.owner.as_ref().map_or(self.ruby.class_object().as_value(), |owner| owner.get());
            match from.funcall::<_, _, Value>("const_get", (name,)) {
                Err(error) if !error.is_kind_of(self.ruby.exception_name_error()) => return Err(error),
                _ => {}
            }
        } else if !((resolution.modules.is_empty() || resolution.guessed)
            && core_classes::load(self.ruby, name)?)
        {
            return Ok(resolution);
        }
        self.scope.resolve(self.ruby, name)
    }

    pub(super) fn named(&self, name: &str, element: Option<&Type>) -> Result<Gen, Unbuildable> {
        let resolution = self.resolve(name)?;
        match (resolution.modules.first(), &resolution.obvious) {
            (Some(module), _) => match (object::name(module.get()).as_deref(), element) {
                (Some(name @ ("Enumerable" | "Enumerator" | "Enumerator::Lazy")), Some(element)) => {
                    self.enumerable(name, self.compile(element)?)
                }
                _ => self.instances(module.get()),
            },
            (None, Some(meaning)) => Self { scope: Rc::default(), ..*self }.compile(meaning),
            (None, None) => {
                factory_for(self.ruby, name)?.ok_or_else(|| Unbuildable::Unknown(name.to_owned()))
            }
        }
    }

    /// The classes that `Class<bound>` stands for: the bound first, then the rest by name.
    pub(super) fn descendants(&self, bound: &Type) -> Result<Gen, Unbuildable> {
        let (ruby, classes) = (self.ruby, self.ruby.ary_new());
        for member in bound.members() {
            let name = match member {
                Type::Named(name) | Type::Generic(name, _) => name,
                Type::List(_) | Type::Tuple(_) | Type::Rows(_) => "Array",
                Type::Hash(..) => "Hash",
                Type::Set(_) => "Set",
                Type::Range(_) => "Range",
                Type::Class(_) => "Class",
                Type::Boolean => "TrueClass",
                Type::Literal(_) => continue,
                _ => return self.core("Class"),
            };
            let resolution = self.resolve(name)?;
            let module = match (resolution.modules.first(), &resolution.obvious) {
                (Some(module), _) => module.get(),
                (None, Some(meaning)) => return self.descendants(meaning),
                (None, None) => return Err(Unbuildable::Unknown(name.to_owned())),
            };
            let all: RArray = reflect::instances(ruby, ruby.class_class().as_value())?;
            // A class keeps its name after a reload has replaced it.
            let is_current = |class| matches!(object::name(class).and_then(|name| constant_at(ruby, &name)), Some(Constant::Value(now)) if object::same(now, class));
            let is_wanted = |class: &Value| object::descends(*class, module) && is_current(*class);
            let mut found: Vec<_> = elements(all)
                .enumerate()
                .filter(|(_, class)| is_wanted(class))
                .filter_map(|(index, class)| {
                    Some((!object::same(class, module), object::name(class)?, index))
                })
                .collect();
            found.sort();
            found
                .into_iter()
                .try_for_each(|(.., index)| classes.push(all.entry::<Value>(index as isize)?))?;
        }
        if classes.is_empty() {
            Err(Unbuildable::NoGenerator(format!("Class<{bound}>")))
        } else {
            Ok(Gen::among(classes))
        }
    }
}
