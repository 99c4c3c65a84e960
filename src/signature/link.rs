//! Turns a definition's tags into a signature, following `(see ...)` across files.

use std::rc::Rc;

use super::model::{Tag, TagKind, bare};
use super::{Catalog, Contract, Method, Overload, Parameter, ParameterKind, Signature, TypeTag};
use crate::report::{Warning, WarningKind};
use crate::types::Type;

/// How many references or superclasses in a row are followed, which also ends cycles.
const MAX_HOPS: usize = 8;

impl Catalog {
    /// The method's signature, and a warning for each reference that leads nowhere.
    pub fn signature(&self, method: &Method) -> (Signature, Vec<Warning>) {
        let definition = method.definition();
        let mut linker = Linker { catalog: self, trail: Vec::new(), warnings: Vec::new() };
        let mut signature = linker.link(method, &definition.tags);
        signature.parameters = definition.signature.as_deref().and_then(Parameter::list);
        if definition.attribute {
            as_accessor(&mut signature, &definition.name);
        }
        if !definition.has_result() {
            signature.contract.returns.clear();
            signature.overloads.iter_mut().for_each(|overload| overload.contract.returns.clear());
        }
        (signature, linker.warnings)
    }

    /// The method that `target`, such as `#add` or `Cart.open`, names when written in `from`.
    fn target(&self, target: &str, from: &Method) -> Option<Method> {
        let (owner, singleton) = from.entry().owner();
        let (path, name, scope) = match target.find(['#', '.']) {
            Some(at) => (&target[..at], &target[at + 1..], target[at..].starts_with('.')),
            None => ("", target, singleton),
        };
        let name = name.split('(').next().unwrap_or(name);
        let owners = if path.is_empty() { vec![owner.to_owned()] } else { readings(path, owner) };
        // `extend self` and `module_function` make one method both kinds.
        let mut candidates =
            [scope, !scope].into_iter().flat_map(|scope| owners.iter().map(move |owner| (owner, scope)));
        candidates.find_map(|(owner, scope)| {
            self.inherited(owner, scope, name, 0).filter(|found| found.entry().label != from.entry().label)
        })
    }

    fn inherited(&self, owner: &str, singleton: bool, name: &str, hops: usize) -> Option<Method> {
        self.named(&format!("{owner}{}{name}", if singleton { '.' } else { '#' })).or_else(|| {
            let parents = if hops < MAX_HOPS { self.parents(owner) } else { Vec::new() };
            let mut known = parents.iter().filter_map(|parent| {
                readings(parent, owner).into_iter().find(|path| path != owner && self.has_namespace(path))
            });
            known.find_map(|parent| self.inherited(&parent, singleton, name, hops + 1))
        })
    }
}

/// The full names that `path` may have inside `namespace`, nearest first.
fn readings(path: &str, namespace: &str) -> Vec<String> {
    if let Some(absolute) = path.strip_prefix("::") {
        return vec![absolute.to_owned()];
    }
    let ends = std::iter::once(namespace.len()).chain(namespace.rmatch_indices("::").map(|(end, _)| end));
    ends.map(|end| format!("{}::{path}", &namespace[..end])).chain([path.to_owned()]).collect()
}

struct Linker<'a> {
    catalog: &'a Catalog,
    /// The methods whose references are being followed.
    trail: Vec<String>,
    warnings: Vec<Warning>,
}

impl Linker<'_> {
    fn link(&mut self, method: &Method, tags: &[Tag]) -> Signature {
        let nesting: Rc<[String]> = method.definition().nesting.as_slice().into();
        let typed = |tag: &Tag| Some(type_tag(tag, tag.types.as_deref()?, method, &nesting));
        let all = |kind| tags.iter().filter(move |tag| tag.kind == kind);
        let typed_all = |kind| all(kind).filter_map(typed).collect();
        let mut signature = Signature {
            contract: Contract {
                params: typed_all(TagKind::Param),
                options: typed_all(TagKind::Option),
                returns: typed_all(TagKind::Return),
                yield_params: yield_positions(tags).into_iter().map(|tag| tag.and_then(typed)).collect(),
                yield_returns: typed_all(TagKind::YieldReturn),
            },
            raises: typed_all(TagKind::Raise),
            examples: all(TagKind::Example).filter_map(|tag| tag.text.clone()).collect(),
            is_abstract: all(TagKind::Abstract).next().is_some(),
            is_private: all(TagKind::Private).next().is_some()
                || all(TagKind::Api).any(|tag| tag.text.as_deref() == Some("private")),
            ..Signature::default()
        };
        for tag in all(TagKind::Overload) {
            let head = tag.text.as_deref().unwrap_or_default();
            let inner = self.link(method, &tag.tags);
            // A bare name with documented parameters leaves their order and number unsaid.
            let parameters = Parameter::list(head)
                .filter(|list| !list.is_empty() || head.contains('(') || inner.contract.params.is_empty());
            signature.raises.extend(inner.raises);
            signature.overloads.push(Overload {
                tag: type_tag(tag, head, method, &nesting),
                parameters,
                contract: inner.contract,
            });
        }
        for reference in tags.iter().filter(|tag| tag.refers_to_types()) {
            self.follow(reference, method, &mut signature);
        }
        signature
    }

    fn follow(&mut self, reference: &Tag, from: &Method, signature: &mut Signature) {
        let target = reference.text.as_deref().unwrap_or_default();
        let Some(method) = self.catalog.target(target, from) else {
            if self.trail.is_empty() && !from.entry().ignores(WarningKind::UnresolvedReference.name()) {
                let message = format!("`(see {target})` names no method with tags in the checked files");
                let warning =
                    Warning::new(WarningKind::UnresolvedReference, message).about(&from.entry().label);
                self.warnings.push(warning.at(&from.file.shown, reference.line.or(Some(from.entry().line))));
            }
            return;
        };
        self.trail.push(from.entry().label.clone());
        if self.trail.len() <= MAX_HOPS && !self.trail.contains(&method.entry().label) {
            borrow(signature, self.link(&method, &method.definition().tags), reference);
        }
        self.trail.pop();
    }
}

/// Adds the part of `other` that the reference asks for.
fn borrow(signature: &mut Signature, other: Signature, reference: &Tag) {
    let wants = |kind: &str| reference.types.as_deref().is_none_or(|wanted| wanted == kind);
    let named = |tag: &TypeTag| reference.name.is_none() || tag.name == reference.bare_name();
    let (own, theirs) = (&mut signature.contract, other.contract);
    own.params.extend(theirs.params.into_iter().filter(|tag| wants("param") && named(tag)));
    own.options.extend(theirs.options.into_iter().filter(|tag| wants("option") && named(tag)));
    own.returns.extend(theirs.returns.into_iter().filter(|_| wants("return")));
    own.yield_returns.extend(theirs.yield_returns.into_iter().filter(|_| wants("yieldreturn")));
    if wants("yieldparam") && reference.name.is_none() && own.yield_params.is_empty() {
        own.yield_params = theirs.yield_params;
    }
    if reference.types.is_none() {
        signature.overloads.extend(other.overloads);
        signature.raises.extend(other.raises);
    }
}

fn type_tag(tag: &Tag, text: &str, method: &Method, nesting: &Rc<[String]>) -> TypeTag {
    // As with a parameter, an option's literal default passes.
    let default =
        tag.default.as_deref().and_then(|text| text.parse().ok()).filter(|ty| matches!(ty, Type::Literal(_)));
    TypeTag {
        name: tag.bare_name().to_owned(),
        key: tag.key.as_deref().map(|key| bare(key).to_owned()),
        ty: Type::union(default.into_iter().chain([text.parse().unwrap_or(Type::Any)])),
        text: text.to_owned(),
        file: method.file.path.clone(),
        line: tag.line,
        nesting: nesting.clone(),
    }
}

/// The `@yieldparam` for each position; none where that is in doubt. `@yield [a, b]` gives the order, if it names them.
fn yield_positions(tags: &[Tag]) -> Vec<Option<&Tag>> {
    let params: Vec<_> = tags.iter().filter(|tag| tag.kind == TagKind::YieldParam).collect();
    let is_splat = |name: &str| name.starts_with('*') || name.ends_with(':');
    let lists: Vec<_> =
        tags.iter().filter(|tag| tag.kind == TagKind::Yield).filter_map(|tag| tag.types.as_deref()).collect();
    let listed: Vec<_> = lists.iter().flat_map(|names| names.split(',')).map(str::trim).collect();
    let splat = listed.iter().position(|name| is_splat(name));
    if lists.len() > 1 || params.iter().filter_map(|tag| tag.name.as_deref()).any(is_splat) {
        Vec::new()
    } else if params.iter().all(|tag| listed.iter().any(|name| bare(name) == tag.bare_name())) {
        let tag_of = |name: &&str| params.iter().copied().find(|tag| tag.bare_name() == bare(name));
        let mut positions: Vec<_> = listed.iter().map(tag_of).collect();
        positions[splat.unwrap_or(listed.len())..].fill(None);
        positions
    } else if lists.is_empty() || (listed.len() == params.len() && splat.is_none()) {
        params.into_iter().map(Some).collect()
    } else {
        Vec::new()
    }
}

/// One comment serves an attribute's reader and its writer, whose value has the attribute's type.
fn as_accessor(signature: &mut Signature, name: &str) {
    let written = name.strip_suffix('=');
    let contract = &mut signature.contract;
    for overload in std::mem::take(&mut signature.overloads) {
        if overload.tag.text.split('(').next().is_some_and(|head| head.contains('=') == written.is_some()) {
            contract.params.extend(overload.contract.params);
            contract.returns.extend(overload.contract.returns);
        }
    }
    let (params, returns) = (std::mem::take(&mut contract.params), std::mem::take(&mut contract.returns));
    let Some(attribute) = written else {
        signature.parameters = Some(Vec::new());
        signature.contract = Contract { returns, ..Contract::default() };
        return;
    };
    let tags = if params.is_empty() { returns } else { params };
    let params = tags.into_iter().map(|tag| TypeTag { name: attribute.to_owned(), ..tag }).collect();
    signature.contract = Contract { params, ..Contract::default() };
    signature.parameters =
        Some(vec![Parameter { name: attribute.to_owned(), kind: ParameterKind::Required, default: None }]);
}
