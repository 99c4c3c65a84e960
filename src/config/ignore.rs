//! Rules that leave findings out.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::{Deserialize, Serialize};

use super::settings::one_or_many;

/// A rule as written. A finding must fit each key that is given, by any of its entries.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(
    default,
    deny_unknown_fields,
    expecting = "a rule such as `method: Shop::Cart#add`, `path: lib/old` or `kind: return`"
)]
struct Rule {
    #[serde(deserialize_with = "one_or_many")]
    method: Vec<String>,
    #[serde(deserialize_with = "one_or_many")]
    path: Vec<String>,
    #[serde(deserialize_with = "one_or_many")]
    kind: Vec<String>,
}

/// One entry of `ignore:`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Rule", into = "Rule")]
pub struct Ignore {
    rule: Rule,
    paths: GlobSet,
}

impl TryFrom<Rule> for Ignore {
    type Error = String;

    fn try_from(rule: Rule) -> Result<Self, String> {
        if rule.method.is_empty() && rule.path.is_empty() && rule.kind.is_empty() {
            return Err("a rule needs a `method`, a `path` or a `kind`".to_owned());
        }
        if let Some(kind) = rule.kind.iter().find(|kind| !crate::report::is_kind(kind)) {
            let known: Vec<_> = crate::report::kind_names().map(|name| format!("`{name}`")).collect();
            return Err(format!("unknown variant `{kind}`, expected one of {}", known.join(", ")));
        }
        let mut paths = GlobSetBuilder::new();
        for path in rule.path.iter().map(|path| path.trim_start_matches("./").trim_end_matches('/')) {
            for glob in [path, &format!("{path}/**")] {
                paths.add(
                    GlobBuilder::new(glob)
                        .literal_separator(true)
                        .build()
                        .map_err(|error| error.to_string())?,
                );
            }
        }
        Ok(Self { paths: paths.build().map_err(|error| error.to_string())?, rule })
    }
}

impl From<Ignore> for Rule {
    fn from(ignore: Ignore) -> Self {
        ignore.rule
    }
}

impl Ignore {
    pub(super) fn covers(&self, kind: &str, method: Option<&str>, file: Option<&str>) -> bool {
        let rule = &self.rule;
        (rule.kind.is_empty() || rule.kind.iter().any(|listed| listed == kind))
            && (rule.path.is_empty() || file.is_some_and(|file| self.paths.is_match(file)))
            && (rule.method.is_empty()
                || method.is_some_and(|method| rule.method.iter().any(|pattern| names(pattern, method))))
    }
}

/// A pattern names a method, or a namespace with all that is in it. `*` is its only wildcard, since `?` and `[]` are
/// parts of method names.
fn names(pattern: &str, method: &str) -> bool {
    let mut parts = pattern.trim_start_matches("::").split('*');
    let Some(mut rest) = parts.next().and_then(|first| method.strip_prefix(first)) else { return false };
    let Some(last) = parts.next_back() else { return rest.is_empty() || rest.starts_with(['#', '.', ':']) };
    for part in parts {
        let Some((_, after)) = rest.split_once(part) else { return false };
        rest = after;
    }
    rest.ends_with(last)
}

#[cfg(test)]
mod tests {
    use super::names;

    #[test]
    fn a_pattern_names_a_method_a_namespace_or_a_family() {
        assert!(names("Cart#[]", "Cart#[]") && !names("Cart#[]", "Cart#[]="));
        assert!(names("Cart#empty?", "Cart#empty?") && !names("Cart#add", "Cart#add_all"));
        assert!(
            names("Shop", "Shop::Cart#add") && names("Shop", "Shop.open") && !names("Shop", "Shopper#pay")
        );
        assert!(names("*#to_*", "Shop::Cart#to_s") && !names("*#to_*", "Shop::Cart.to_s"));
    }
}
