//! Gives a method with no tags those of the method that it overrides.

use std::rc::Rc;

use magnus::{Error, Ruby};

use super::Discovery;
use super::modules::Found;
use crate::report::{TypedMethod, Warning, WarningKind};
use crate::signature::{Parameter, ParameterKind, SourceFile};
use crate::trace::binder::Key;
use crate::trace::code::Code;
use crate::trace::locals::Local;
use crate::trace::site::{Override, Site};
use crate::vm::reflect;

/// Ruby calls these itself, and an override may take anything.
const CONSTRUCTORS: [&str; 2] = ["initialize", "initialize_copy"];

impl Discovery {
    /// Hooks the method, which stands on `line` of `file`, if an ancestor's has tags and parameters of the same shape.
    pub(super) fn hook_override(
        &self,
        ruby: &Ruby,
        found: &Found,
        file: &SourceFile,
        line: u32,
    ) -> Result<(), Error> {
        if CONSTRUCTORS.contains(&found.name.as_str()) || self.binder.site_of(ruby, found.method)?.is_some() {
            return Ok(());
        }
        let Some(ancestor) =
            reflect::find_along_super(ruby, found.method, |method, _| self.binder.site_of(ruby, method))?
        else {
            return Ok(());
        };
        let head = match &ancestor.inherits {
            Some(inherits) => inherits.head.clone(),
            None => parameters(ruby, &ancestor.code)?,
        };
        let code = Code::of(ruby, found.method)?;
        let own = code
            .as_ref()
            .map_or_else(|| Ok(attribute_parameters(&found.name)), |code| parameters(ruby, code))?;
        if !Parameter::same_shape(&head, &own) {
            return Ok(());
        }
        let label = found
            .label
            .clone()
            .unwrap_or_else(|| format!("{} (overridden)", ancestor.documentation.entry().label));
        let warning = |why: &str| {
            Warning::new(WarningKind::UncheckedMethod, why).about(&label).at(&file.shown, Some(line))
        };
        let Some(code) =
            code.map_or_else(|| self.swap(ruby, found, &file.path, warning), |code| Ok(Some(code)))?
        else {
            return Ok(());
        };
        let key = Key::new(&code, found.table, &found.name);
        let inherits = Override {
            head,
            place: TypedMethod { file: file.shown.clone(), line, method: label, called: false },
        };
        let site = Site::new(
            &self.binder.recorder,
            ancestor.documentation.clone(),
            code,
            Some(&found.name),
            Some(inherits),
        );
        self.binder.add_method(ruby, &file.path, key, site, found.table, found.method)
    }
}

fn parameters(ruby: &Ruby, code: &Code) -> Result<Vec<Parameter>, Error> {
    Ok(Local::compiled(ruby, code.bytecode()?, &Rc::default())?
        .into_iter()
        .map(|local| local.parameter)
        .collect())
}

fn attribute_parameters(name: &str) -> Vec<Parameter> {
    let written =
        |name: &str| Parameter { name: name.to_owned(), kind: ParameterKind::Required, default: None };
    name.strip_suffix('=').map(written).into_iter().collect()
}
