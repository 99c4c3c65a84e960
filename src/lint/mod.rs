//! Finds what is wrong with the tags without running anything.

use crate::SetupError;
use crate::report::{Report, WarningKind};
use crate::signature::Catalog;
use crate::signature::model::Tag;

/// The warnings of every file, and those of references that lead nowhere. Having nothing to look at is an error.
pub fn lint(catalog: &Catalog) -> Result<Report, SetupError> {
    let mut warnings = catalog.blank_report().warnings;
    if warnings.iter().all(|warning| warning.kind == WarningKind::UnusedSetting) {
        catalog.require_types()?;
    }
    let methods = catalog.files().into_iter().flat_map(|file| file.methods());
    for method in methods
        .filter(|method| method.definition().tags.iter().flat_map(Tag::with_nested).any(Tag::refers_to_types))
    {
        warnings.extend(
            catalog
                .signature(&method)
                .1
                .into_iter()
                .filter(|warning| !catalog.config.ignores_warning(warning)),
        );
    }
    Ok(Report::merged([Report { warnings, ..Report::default() }]))
}
