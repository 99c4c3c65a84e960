//! Parameter lists, as the heads of `def`, `@overload` and `@!method` spell them.

/// What kind of argument a parameter takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterKind {
    /// `a`.
    Required,
    /// `a = 1`.
    Optional,
    /// `*a`.
    Rest,
    /// `a:` or `a: 1`.
    Keyword,
    /// `**a`.
    KeywordRest,
    /// `&a`.
    Block,
}

/// One parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// Its name, or empty.
    pub name: String,
    /// Its kind.
    pub kind: ParameterKind,
    /// The source of its default.
    pub default: Option<String>,
}

impl Parameter {
    /// The parameters in a head such as `find(id, limit = 10) { |row| }`, or `None` if it is not Ruby.
    pub fn list(head: &str) -> Option<Vec<Self>> {
        let head = head.trim().trim_start_matches("def ").trim_start();
        let (name, rest) = head.split_at(head.find(['(', ' ', '{']).unwrap_or(head.len()));
        if name.contains('[') && !name.contains("[]") {
            return None;
        }
        let rest = rest.trim_start();
        let inside = match rest.strip_prefix('(') {
            Some(inside) => inside,
            None if rest.starts_with('{') || rest.starts_with("do ") => "",
            None => rest,
        };
        split(inside).into_iter().map(str::trim).filter(|item| !item.is_empty()).map(Self::one).collect()
    }

    fn one(text: &str) -> Option<Self> {
        let (sigil, rest) = text.split_at(text.find(|c| !"*&".contains(c)).unwrap_or(text.len()));
        let (name, rest) =
            rest.split_at(rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len()));
        let mut tail = rest.trim_start().chars();
        let kind = match (sigil, tail.next()) {
            ("*", None) => ParameterKind::Rest,
            ("**", None) => ParameterKind::KeywordRest,
            ("&", None) => ParameterKind::Block,
            ("", _) if name.is_empty() => return None,
            ("", None) => ParameterKind::Required,
            ("", Some('=')) => ParameterKind::Optional,
            ("", Some(':')) => ParameterKind::Keyword,
            _ => return None,
        };
        let default = Some(tail.as_str().trim()).filter(|default| !default.is_empty()).map(str::to_owned);
        Some(Self { name: name.to_owned(), kind, default })
    }

    /// Whether two lists take the same arguments, whatever they call the positional ones.
    pub fn same_shape(a: &[Self], b: &[Self]) -> bool {
        fn shape(list: &[Parameter]) -> (Vec<ParameterKind>, std::collections::BTreeSet<&str>) {
            let (keywords, others): (Vec<_>, Vec<_>) =
                list.iter().partition(|one| one.kind == ParameterKind::Keyword);
            let kinds = others.iter().map(|one| one.kind).filter(|&kind| kind != ParameterKind::Block);
            (kinds.collect(), keywords.iter().map(|one| one.name.as_str()).collect())
        }
        shape(a) == shape(b)
    }
}

/// Splits at the commas outside brackets and quotes, up to a bracket that closes nothing.
fn split(text: &str) -> Vec<&str> {
    let (mut items, mut start, mut depth, mut quote) = (Vec::new(), 0, 0_usize, None);
    let mut end = text.len();
    for (at, c) in text.char_indices() {
        match c {
            _ if quote.is_some() => quote = quote.filter(|&open| open != c),
            '"' | '\'' => quote = Some(c),
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' if depth > 0 => depth -= 1,
            ')' => {
                end = at;
                break;
            }
            ',' if depth == 0 => {
                items.push(&text[start..at]);
                start = at + 1;
            }
            _ => {}
        }
    }
    items.push(&text[start..end]);
    items
}

#[cfg(test)]
mod tests {
    use super::ParameterKind::*;
    use super::*;

    fn kinds(head: &str) -> Option<Vec<ParameterKind>> {
        Some(Parameter::list(head)?.into_iter().map(|parameter| parameter.kind).collect())
    }

    #[test]
    fn reads_every_kind() {
        let head = "def self.call(a, b = [1, 2], *c, d:, e: ', )', **f, &g) { |x| x }";
        assert_eq!(kinds(head), Some(vec![Required, Optional, Rest, Keyword, Keyword, KeywordRest, Block]));
        assert_eq!(Parameter::list(head).unwrap()[1].default.as_deref(), Some("[1, 2]"));
    }

    #[test]
    fn reads_heads_without_parentheses() {
        assert_eq!(kinds("each { |item| }"), Some(vec![]));
        assert_eq!(kinds("size"), Some(vec![]));
        assert_eq!(kinds("put key, value"), Some(vec![Required, Required]));
        assert_eq!(kinds("[]=(index, value)"), Some(vec![Required, Required]));
    }

    #[test]
    fn refuses_what_is_not_ruby() {
        for head in ["list[index]", "join(a, ...)", "fetch(key [, default])", "new(:name => value)"] {
            assert_eq!(kinds(head), None, "{head}");
        }
    }

    #[test]
    fn shapes_ignore_positional_names_blocks_and_keyword_order() {
        let same = |a, b| Parameter::same_shape(&Parameter::list(a).unwrap(), &Parameter::list(b).unwrap());
        assert!(same("m(a, x:, y: 1, &b)", "m(z, y:, x:)"));
        assert!(!same("m(a)", "m(a = 1)"));
        assert!(!same("m(x:)", "m(y:)"));
    }
}
