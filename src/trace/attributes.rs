//! `attr_*` methods fire no event that can be targeted, so a typed one is swapped for a plain `def`.

use magnus::value::ReprValue;
use magnus::{Error, RArray, Ruby, Symbol, Value};

use super::code::Code;
use crate::vm::{Held, object, reflect};

/// An attribute method that has been swapped, until it is put back.
pub(super) struct Swapped {
    module: Held,
    name: String,
    original: Held,
    replacement: Held,
}

/// Why the attributes of `module` must be left alone, if they must.
pub(super) fn obstacle(ruby: &Ruby, module: Value) -> Result<Option<&'static str>, Error> {
    let (object, hook) = object::attached(ruby, module)
        .map_or((module, "method_added"), |object| (object, "singleton_method_added"));
    if module.is_frozen() || object.is_frozen() {
        return Ok(Some("its class is frozen"));
    }
    if !object::overrides(object, ruby.intern(hook)) {
        return Ok(None);
    }
    // The debug gem gives every module an empty one.
    let method = reflect::instance_method(ruby, object::method_table(object), ruby.to_symbol(hook))?;
    let location = method.map(reflect::source_location).transpose()?.flatten();
    let is_debuggers = location.is_some_and(|(path, _)| path.ends_with("/debug/session.rb"));
    Ok((!is_debuggers).then_some("its class has a `method_added` of its own, which would notice"))
}

impl Swapped {
    /// Swaps the attribute method `name` of `module`, keeping its visibility, arity, file and line.
    pub fn new(
        ruby: &Ruby,
        module: Value,
        name: &str,
        original: Value,
    ) -> Result<Option<(Self, Code)>, Error> {
        let Some(location) = original.funcall::<_, _, Option<RArray>>("source_location", ())? else {
            return Ok(None);
        };
        let source = match name.strip_suffix('=') {
            Some(attribute) => format!("def {name}(value); @{attribute} = value; end"),
            None => format!("def {name}; @{name}; end"),
        };
        let arguments = [ruby.str_new(&source).as_value(), location.entry(0)?, location.entry(1)?];
        let symbol = ruby.to_symbol(name);
        redefine(ruby, module, symbol, "module_eval", &arguments)?;
        let code = reflect::own_method(ruby, module, symbol)?
            .map(|method| Code::of(ruby, method))
            .transpose()?
            .flatten();
        Ok(code.map(|code| {
            let replacement = Held::new(code.sequence());
            (
                Self {
                    module: Held::new(module),
                    name: name.to_owned(),
                    original: Held::new(original),
                    replacement,
                },
                code,
            )
        }))
    }

    /// Puts the attribute back, unless the program has since changed the method or frozen its class.
    pub fn restore(&self, ruby: &Ruby) -> Result<(), Error> {
        let (module, symbol) = (self.module.get(), ruby.to_symbol(&self.name));
        let current = reflect::own_method(ruby, module, symbol)?
            .map(|method| Code::sequence_of(ruby, method))
            .transpose()?
            .flatten();
        if current.is_some_and(|current| object::same(current, self.replacement.get()))
            && obstacle(ruby, module)?.is_none()
        {
            redefine(ruby, module, symbol, "define_method", &[symbol.as_value(), self.original.get()])?;
        }
        Ok(())
    }
}

/// Calls the `definer` of `Module`, with no warning about the redefinition and no change of visibility.
fn redefine(
    ruby: &Ruby,
    module: Value,
    name: Symbol,
    definer: &str,
    arguments: &[Value],
) -> Result<(), Error> {
    let mut hidden = None;
    for visibility in ["private", "protected"] {
        let question = [name.as_value(), ruby.qfalse().as_value()];
        if reflect::as_module(ruby, module, &format!("{visibility}_method_defined?"), &question)?.to_bool() {
            hidden = Some(visibility);
        }
    }
    object::quietly(ruby, || reflect::as_module(ruby, module, definer, arguments))?;
    reflect::as_module(ruby, module, hidden.unwrap_or("public"), &[name.as_value()]).map(drop)
}
