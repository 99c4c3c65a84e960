//! What a Rails application needs: its classes and schema loaded before confinement, and records built from columns.

use std::path::Path;

use magnus::value::ReprValue;
use magnus::{Error, Ruby, Value};

use super::callable::Callable;
use super::index::module_at;
use crate::resolve::constant_at;
use crate::signature::{Parameter, ParameterKind, TypeTag};
use crate::types::Type;

const GLUE: &str = "Steelyard::FuzzRails";

/// Does nothing for a project without Rails or Active Record. `glue` is the folder of Steelyard's Ruby files.
pub fn prepare(ruby: &Ruby, glue: &Path) -> Result<(), Error> {
    if ["Rails", "ActiveRecord"].iter().all(|name| constant_at(ruby, name).is_none()) {
        return Ok(());
    }
    super::load::require(ruby, &glue.join("steelyard/fuzz_rails.rb"))?;
    module_at(ruby, GLUE).map_or(Ok(()), |glue| glue.funcall::<_, _, Value>("prepare", ()).map(drop))
}

/// If `new` is that of a model, gives it a typed keyword for each attribute.
pub fn take_attributes(ruby: &Ruby, new: &mut Callable) -> Result<(), Error> {
    let Some(glue) = module_at(ruby, GLUE) else { return Ok(()) };
    let attributes: Vec<(String, String)> = glue.funcall("attributes", (new.owner.get(),))?;
    let tag = |(name, text): (String, String)| {
        let ty = text.parse::<Type>().ok()?;
        Some(TypeTag {
            name,
            key: None,
            ty,
            text,
            file: Path::new("").into(),
            line: None,
            nesting: [].into(),
        })
    };
    let tags: Vec<_> = attributes.into_iter().filter_map(tag).collect();
    let keyword =
        |tag: &TypeTag| Parameter { name: tag.name.clone(), kind: ParameterKind::Keyword, default: None };
    if !tags.is_empty() {
        new.parameters = tags.iter().map(keyword).collect();
        (new.signature.contract.params, new.makes_record) = (tags, true);
    }
    Ok(())
}

/// The attributes that the record's validations refuse.
pub fn invalid_attributes(ruby: &Ruby, record: Value) -> Vec<String> {
    module_at(ruby, GLUE)
        .and_then(|glue| glue.funcall("invalid_attributes", (record,)).ok())
        .unwrap_or_default()
}
