//! Reflection on modules and methods through Ruby's own methods, whatever a class has overridden.

use std::cell::OnceCell;

use magnus::rb_sys::{AsRawValue, protect};
use magnus::value::ReprValue;
use magnus::{Error, RArray, RString, Ruby, Symbol, Value};

use super::object::{self, value};
use super::{Global, Held};

static INSTANCE_METHOD: Global<OnceCell<Held>> = Global::new();

pub(super) fn init(ruby: &Ruby) -> Result<(), Error> {
    let method: Value = ruby.class_module().funcall("instance_method", (ruby.sym_new("instance_method"),))?;
    INSTANCE_METHOD.get(ruby).get_or_init(|| Held::new(method));
    Ok(())
}

/// `module.instance_method(name)`, or `None` if there is no such method.
pub fn instance_method(ruby: &Ruby, module: Value, name: Symbol) -> Result<Option<Value>, Error> {
    let reflect = INSTANCE_METHOD.get(ruby).get().expect("the VM module was prepared").get();
    match reflect.funcall("bind_call", (module, name)) {
        Err(error) if error.is_kind_of(ruby.exception_name_error()) => Ok(None),
        method => method,
    }
}

/// Calls `Module`'s own method `name` on `module`.
pub fn as_module(ruby: &Ruby, module: Value, name: &str, arguments: &[Value]) -> Result<Value, Error> {
    let method = instance_method(ruby, ruby.class_module().as_value(), ruby.to_symbol(name))?;
    method.expect("Module has the method").funcall("bind_call", [&[module], arguments].concat().as_slice())
}

/// The method that `module` itself defines, behind whatever is prepended to it.
pub fn own_method(ruby: &Ruby, module: Value, name: Symbol) -> Result<Option<Value>, Error> {
    let Some(method) = instance_method(ruby, module, name)? else { return Ok(None) };
    find_along_super(ruby, method, |method, owner| Ok(object::same(owner, module).then_some(method)))
}

/// The first answer of `test` for a method and those that `super` leads to from it, each given with its owner.
pub fn find_along_super<T>(
    ruby: &Ruby,
    mut method: Value,
    test: impl Fn(Value, Value) -> Result<Option<T>, Error>,
) -> Result<Option<T>, Error> {
    let mut owners = None;
    loop {
        let owner = method.funcall("owner", ())?;
        if let Some(answer) = test(method, owner)? {
            return Ok(Some(answer));
        }
        // From a refinement or an alias, `super_method` may go round for ever.
        let owners = *owners.get_or_insert_with(|| ruby.ary_new());
        if owners.into_iter().filter(|&seen| object::same(seen, owner)).count() > 1 {
            return Ok(None);
        }
        owners.push(owner)?;
        let Some(above) = method.funcall("super_method", ())? else { return Ok(None) };
        method = above;
    }
}

/// The names of the methods that `module` itself defines, of every visibility.
pub fn own_method_names(module: Value) -> Result<RArray, Error> {
    assert!(object::is_module(module));
    let (module, inherited) = (module.as_raw(), &rb_sys::Qfalse.into());
    // SAFETY: the argument is a module, and both calls return new Arrays.
    let names = protect(|| unsafe {
        let names = rb_sys::rb_class_instance_methods(1, inherited, module);
        rb_sys::rb_ary_concat(names, rb_sys::rb_class_private_instance_methods(1, inherited, module))
    })?;
    magnus::TryConvert::try_convert(value(names))
}

/// The singleton class of a module, if it has one already.
pub fn singleton_of(module: Value) -> Result<Option<Value>, Error> {
    if !object::is_singleton(object::method_table(module)) {
        return Ok(None);
    }
    // SAFETY: the argument is a live object. The call readies the class for use from Ruby.
    protect(|| unsafe { rb_sys::rb_singleton_class(module.as_raw()) }).map(|class| Some(value(class)))
}

/// Where a method or a Proc was written.
pub fn source_location(method: Value) -> Result<Option<(String, u32)>, Error> {
    let Some(location) = method.funcall::<_, _, Option<RArray>>("source_location", ())? else {
        return Ok(None);
    };
    Ok(Some((object::text(location.entry::<RString>(0)?), location.entry::<i64>(1)?.try_into().unwrap_or(0))))
}

/// Every live instance of `class`.
pub fn instances(ruby: &Ruby, class: Value) -> Result<RArray, Error> {
    let space: Value = magnus::Module::const_get(ruby.class_object(), "ObjectSpace")?;
    space.funcall::<_, _, Value>("each_object", (class,))?.funcall("to_a", ())
}
