//! Facts about a value, read from the VM's tables. Nothing here runs Ruby code or switches threads.

use magnus::rb_sys::{AsRawId, AsRawValue, FromRawValue};
use magnus::value::{Id, ReprValue};
use magnus::{RArray, RClass, RModule, RString, Ruby, Symbol, Value};
use rb_sys::{VALUE, ruby_special_consts as special};
use xxhash_rust::xxh3::xxh3_64;

pub(super) fn value(raw: VALUE) -> Value {
    // SAFETY: every caller passes what the VM has just returned.
    unsafe { Value::from_raw(raw) }
}

/// Whether `a` and `b` are the same object.
#[inline]
pub fn same(a: impl ReprValue, b: impl ReprValue) -> bool {
    a.as_value().as_raw() == b.as_value().as_raw()
}

#[inline(always)]
pub(super) fn raw_class(object: Value) -> VALUE {
    let raw = object.as_raw();
    // SAFETY: the class globals are set at boot, and every other value points at an `RBasic`.
    unsafe {
        if rb_sys::FIXNUM_P(raw) {
            rb_sys::rb_cInteger
        } else if !rb_sys::SPECIAL_CONST_P(raw) {
            (*(raw as *const rb_sys::RBasic)).klass
        } else if raw == special::RUBY_Qnil as VALUE {
            rb_sys::rb_cNilClass
        } else if rb_sys::FLONUM_P(raw) {
            rb_sys::rb_cFloat
        } else if rb_sys::STATIC_SYM_P(raw) {
            rb_sys::rb_cSymbol
        } else if raw == special::RUBY_Qtrue as VALUE {
            rb_sys::rb_cTrueClass
        } else {
            rb_sys::rb_cFalseClass
        }
    }
}

/// The class that holds the object's methods: its singleton class, if it has one.
#[inline]
pub fn method_table(object: Value) -> Value {
    value(raw_class(object))
}

/// What `Kernel#class` would say.
pub fn class(object: Value) -> Value {
    // SAFETY: defined for every object.
    value(unsafe { rb_sys::rb_obj_class(object.as_raw()) })
}

/// Whether `object` is a class or a module.
pub fn is_module(object: Value) -> bool {
    RClass::from_value(object).is_some() || RModule::from_value(object).is_some()
}

/// Whether `module` is a singleton class.
pub fn is_singleton(module: Value) -> bool {
    // SAFETY: the argument is a class.
    RClass::from_value(module).is_some()
        && unsafe { rb_sys::rb_class_real(module.as_raw()) } != module.as_raw()
}

/// The object whose singleton class `module` is, if it is one.
pub fn attached(ruby: &Ruby, module: Value) -> Option<Value> {
    #[cfg(ruby_gte_3_2)]
    // SAFETY: it raises only for a class that is not a singleton.
    let read = |_: &Ruby| value(unsafe { rb_sys::rb_class_attached_object(module.as_raw()) });
    #[cfg(ruby_lt_3_2)]
    let read = |ruby| ivar(ruby, module, "__attached__");
    is_singleton(module).then(|| read(ruby))
}

/// A number that differs between any two objects, while both stay where they are.
#[inline]
pub fn address(object: impl ReprValue) -> usize {
    object.as_value().as_raw() as usize
}

/// What `Kernel#is_a?` would say. Nothing is an instance of what is not a module.
#[inline]
pub fn is_a(object: Value, module: Value) -> bool {
    // SAFETY: it raises only for a non-module.
    is_module(module) && rb_sys::TEST(unsafe { rb_sys::rb_obj_is_kind_of(object.as_raw(), module.as_raw()) })
}

/// Whether `module <= ancestor`, both being modules.
pub fn descends(module: Value, ancestor: Value) -> bool {
    // SAFETY: it raises only for a non-module.
    is_module(module)
        && is_module(ancestor)
        && rb_sys::TEST(unsafe { rb_sys::rb_class_inherited_p(module.as_raw(), ancestor.as_raw()) })
}

/// What `Module#ancestors` would say.
pub fn ancestors(module: Value) -> RArray {
    assert!(is_module(module));
    // SAFETY: the argument is a module.
    RArray::from_value(value(unsafe { rb_sys::rb_mod_ancestors(module.as_raw()) }))
        .expect("ancestors are an Array")
}

/// An Integer of any size. Magnus makes a big one by a call into Ruby, and panics if an interrupt arrives there.
pub fn integer(_: &Ruby, number: i128) -> magnus::Integer {
    let digits = std::ffi::CString::new(number.to_string()).expect("digits have no NUL");
    // SAFETY: the digits are valid, so the call only allocates.
    let made = value(unsafe { rb_sys::rb_cstr2inum(digits.as_ptr(), 10) });
    magnus::Integer::from_value(made).expect("digits make an Integer")
}

/// A Ruby string as text.
pub fn text(string: RString) -> String {
    // SAFETY: the bytes are copied before Ruby runs again.
    String::from_utf8_lossy(unsafe { string.as_slice() }).into_owned()
}

/// The first `limit` bytes of a string.
pub fn head(string: RString, limit: usize) -> Vec<u8> {
    // SAFETY: the bytes are copied before Ruby runs again.
    let bytes = unsafe { string.as_slice() };
    bytes[..bytes.len().min(limit)].to_vec()
}

/// Whether a string holds exactly these bytes.
pub fn has_bytes(string: RString, bytes: &[u8]) -> bool {
    // SAFETY: Ruby does not run during the comparison.
    unsafe { string.as_slice() == bytes }
}

/// The name of a symbol.
pub fn symbol_text(symbol: Symbol) -> String {
    // SAFETY: the argument is a symbol.
    RString::from_value(value(unsafe { rb_sys::rb_sym2str(symbol.as_raw()) })).map(text).unwrap_or_default()
}

/// A hash of a symbol's name, equal to that of the same text.
pub fn symbol_hash(symbol: Symbol) -> u64 {
    // SAFETY: the argument is a symbol, and Ruby does not run while its name is read.
    unsafe {
        RString::from_value(value(rb_sys::rb_sym2str(symbol.as_raw())))
            .map_or(0, |name| xxh3_64(name.as_slice()))
    }
}

/// The module's permanent name. An anonymous one, and what is nested in one, has none.
pub fn name(module: Value) -> Option<String> {
    // SAFETY: the argument is a module.
    let name = is_module(module).then(|| value(unsafe { rb_sys::rb_mod_name(module.as_raw()) }))?;
    RString::from_value(name).map(text).filter(|name| !name.starts_with('#'))
}

/// Whether two modules have the same name.
pub fn are_namesakes(a: Value, b: Value) -> bool {
    // SAFETY: both arguments are modules, and Ruby does not run while their names are compared.
    is_module(a)
        && is_module(b)
        && unsafe {
            let [a, b] =
                [a, b].map(|module| RString::from_value(value(rb_sys::rb_mod_name(module.as_raw()))));
            a.zip(b).is_some_and(|(a, b)| a.as_slice() == b.as_slice())
        }
}

/// The name of the object's class, or of its nearest superclass that has one.
pub fn class_name(object: Value) -> String {
    let class = class(object);
    let named_class = |ancestor| RClass::from_value(ancestor).and_then(|_| name(ancestor));
    name(class).or_else(|| ancestors(class).into_iter().find_map(named_class)).unwrap_or_default()
}

/// Whether instances of `module` have the public method.
#[inline]
pub fn has_public_method(module: Value, method: Id) -> bool {
    // SAFETY: the argument is a module. The flag leaves out private methods.
    is_module(module) && unsafe { rb_sys::rb_method_boundp(module.as_raw(), method.as_raw(), 1) } != 0
}

/// Whether the object has a method of this name other than the one that Ruby came with.
pub fn overrides(object: Value, method: Id) -> bool {
    let (class, method) = (raw_class(object), method.as_raw());
    // SAFETY: both are lookups in a class's method table.
    unsafe {
        rb_sys::rb_method_boundp(class, method, 0) != 0
            && rb_sys::rb_method_basic_definition_p(class, method) == 0
    }
}

/// An instance variable, or nil.
pub fn ivar(ruby: &Ruby, object: Value, name: &str) -> Value {
    // SAFETY: a table lookup, defined for every object.
    value(unsafe { rb_sys::rb_attr_get(object.as_raw(), ruby.intern(name).as_raw()) })
}

/// The names of the object's instance variables.
pub fn ivar_names(object: Value) -> Vec<String> {
    // SAFETY: defined for every object.
    let names = RArray::from_value(value(unsafe { rb_sys::rb_obj_instance_variables(object.as_raw()) }));
    names.into_iter().flatten().filter_map(Symbol::from_value).map(symbol_text).collect()
}

/// The names of the module's own public constants.
pub fn constant_names(module: Value) -> Vec<String> {
    assert!(is_module(module));
    // SAFETY: the argument is a module.
    let names = value(unsafe { rb_sys::rb_mod_constants(1, &rb_sys::Qfalse.into(), module.as_raw()) });
    RArray::from_value(names).into_iter().flatten().filter_map(Symbol::from_value).map(symbol_text).collect()
}

/// Whether the module or one of its ancestors may have the constant. It loads nothing.
pub fn may_inherit_constant(ruby: &Ruby, module: Value, name: &str) -> bool {
    // SAFETY: the argument is a module, and the call only reads tables.
    is_module(module)
        && unsafe { rb_sys::rb_const_defined_from(module.as_raw(), ruby.intern(name).as_raw()) } != 0
}

/// What a module's own constant table says about a name.
#[derive(Clone, Copy)]
pub enum Constant {
    /// It is defined.
    Value(Value),
    /// It waits behind an autoload.
    Unloaded,
}

/// Looks `name` up in `module` alone. It loads nothing, warns of nothing, and sees private constants.
pub fn constant(ruby: &Ruby, module: Value, name: &str) -> Option<Constant> {
    if !is_module(module) {
        return None;
    }
    let (module, name) = (module.as_raw(), ruby.intern(name).as_raw());
    // SAFETY: the constant is defined and loaded, so the last call neither raises nor runs Ruby code.
    unsafe {
        if rb_sys::rb_const_defined_at(module, name) == 0 {
            return None;
        }
        if rb_sys::TEST(rb_sys::rb_autoload_p(module, name)) {
            return Some(Constant::Unloaded);
        }
        Some(Constant::Value(value(quietly(ruby, || rb_sys::rb_const_get_at(module, name)))))
    }
}

/// Runs `action` with `$VERBOSE` nil.
pub fn quietly<T>(_: &Ruby, action: impl FnOnce() -> T) -> T {
    // SAFETY: the pointer is to this Ractor's `$VERBOSE`, which is always an immediate value.
    unsafe {
        let verbose = rb_sys::rb_ruby_verbose_ptr().replace(rb_sys::Qnil.into());
        let result = action();
        rb_sys::rb_ruby_verbose_ptr().write(verbose);
        result
    }
}
