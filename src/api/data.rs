//! Plain data between Ruby and serde.

use magnus::value::ReprValue;
use magnus::{Error, IntoValue, RArray, RHash, Ruby, TryConvert, Value};
use serde::Serialize;
use serde_json::Value as Json;

use super::errors::error;
use crate::vm::object;

/// Options nest less than this, unless they contain themselves.
const MAX_DEPTH: usize = 16;

/// Data as the JSON report has it, in Hashes with Symbol keys.
pub fn to_ruby(ruby: &Ruby, data: &impl Serialize) -> Result<Value, Error> {
    Ok(build(ruby, serde_json::to_value(data).map_err(|why| error(ruby, why.to_string()))?))
}

fn build(ruby: &Ruby, json: Json) -> Value {
    match json {
        Json::Null => ruby.qnil().as_value(),
        Json::Bool(flag) => flag.into_value_with(ruby),
        Json::Number(number) => number
            .as_i128()
            .map_or_else(|| number.as_f64().into_value_with(ruby), |whole| whole.into_value_with(ruby)),
        Json::String(text) => text.into_value_with(ruby),
        Json::Array(items) => ruby.ary_from_iter(items.into_iter().map(|item| build(ruby, item))).as_value(),
        Json::Object(fields) => ruby
            .hash_from_iter(fields.into_iter().map(|(key, item)| (ruby.to_symbol(key), build(ruby, item))))
            .as_value(),
    }
}

/// Options as JSON. A Symbol or a Pathname counts as its text.
pub fn from_ruby(value: Value) -> Result<Json, Error> {
    read(value, 0)
}

fn read(value: Value, depth: usize) -> Result<Json, Error> {
    let text = |value: Value| value.to_r_string().map(object::text);
    if depth > MAX_DEPTH {
        return Err(error(
            &Ruby::get_with(value),
            format!("the options nest deeper than the limit of {MAX_DEPTH} levels"),
        ));
    }
    Ok(if let Some(list) = RArray::from_value(value) {
        list.into_iter().map(|item| read(item, depth + 1)).collect::<Result<_, _>>()?
    } else if let Some(hash) = RHash::from_value(value) {
        let entry = |pair| {
            <(Value, Value)>::try_convert(pair)
                .and_then(|(key, item)| Ok((text(key)?, read(item, depth + 1)?)))
        };
        Json::Object(
            hash.funcall::<_, _, RArray>("to_a", ())?.into_iter().map(entry).collect::<Result<_, Error>>()?,
        )
    } else {
        match object::class_name(value).as_str() {
            "NilClass" | "Integer" | "Float" | "TrueClass" | "FalseClass" => {
                text(value)?.parse().unwrap_or_default()
            }
            _ => text(value)?.into(),
        }
    })
}
