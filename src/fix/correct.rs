//! Rewrites the type lists that observation contradicts.

use std::collections::{BTreeMap, BTreeSet};

use super::evidence::evidence;
use super::narrow::{Narrower, is_nil};
use super::tags::Promise;
use super::{Planner, triage};
use crate::SetupError;
use crate::report::{Kind, Lineage, Misfit, Observed, Part, Shape, Violation};
use crate::types::{Literal, Step, Type};

/// The classes at fault, by the way to their place.
type Faults = BTreeMap<Vec<Step>, BTreeSet<Lineage>>;

/// The findings against one promise.
struct Case<'a> {
    promise: Promise,
    violations: Vec<&'a Violation>,
}

impl Planner<'_> {
    pub(super) fn correct(&mut self, violations: &[Violation], widen_params: bool) -> Result<(), SetupError> {
        let mut doubted = BTreeMap::<&str, Vec<&Violation>>::new();
        let mut left = Vec::new();
        let mut candidates = Vec::new();
        for violation in violations {
            match triage::objection(violation, widen_params) {
                Some(reason) => {
                    doubted.entry(violation.method.trim_end_matches('=')).or_default().push(violation);
                    left.push((violation, reason));
                }
                None => candidates.push(violation),
            }
        }
        let mut cases = BTreeMap::<(&str, u32), Case>::new();
        for violation in candidates {
            let doubted = doubted.get(violation.method.trim_end_matches('=')).map_or(&[][..], Vec::as_slice);
            let file = violation.tag.as_ref().map_or(&violation.file, |tag| &tag.file);
            match triage::consequence(violation, doubted)
                .map_or_else(|| self.promise(file, violation), |why| Ok(Err(why)))?
            {
                Ok(Some(promise)) => {
                    let case = cases.entry((file, promise.lists[0].line));
                    case.or_insert(Case { promise, violations: Vec::new() }).violations.push(violation);
                }
                Ok(None) => {}
                Err(reason) => left.push((violation, reason)),
            }
        }
        // What is written for one finding may settle another: the same class, against the same tag.
        fn key(violation: &Violation) -> Option<(&crate::report::TagSource, &str)> {
            let is_whole = violation.element.is_none();
            Some((violation.tag.as_ref().filter(|_| is_whole)?, &violation.actual))
        }
        let settled: BTreeSet<_> =
            cases.values().flat_map(|case| &case.violations).filter_map(|one| key(one)).collect();
        left.retain(|(violation, _)| key(violation).is_none_or(|key| !settled.contains(&key)));
        let disputed: BTreeSet<_> = left.iter().filter_map(|(violation, _)| violation.tag.as_ref()).collect();
        for ((file, _), case) in &cases {
            let is_disputed =
                case.violations.iter().flat_map(|one| &one.tag).any(|tag| disputed.contains(tag));
            self.rewrite(file, case, !is_disputed && self.is_refuted(file, case));
        }
        left.into_iter().for_each(|(violation, reason)| self.leave(violation, reason));
        Ok(())
    }

    /// The promise to change; none if it has been changed since; or why it must be left.
    fn promise(
        &mut self,
        file: &str,
        violation: &Violation,
    ) -> Result<Result<Option<Promise>, &'static str>, SetupError> {
        let Some(source) = self.source(file)? else { return Ok(Err(triage::NO_TAG)) };
        let promise = Promise::broken_by(violation, source);
        let is_as_quoted = |promise: &Promise| match &violation.tag {
            Some(tag) if source.is_current => source
                .text
                .line(tag.line)
                .is_some_and(|(_, line)| String::from_utf8_lossy(line).trim() == tag.source.trim()),
            _ => promise.expected == violation.expected,
        };
        let own_name = violation.method.split_once(['#', '.']).map_or("", |(_, name)| name);
        Ok(match promise {
            _ if !source.is_current && violation.tag.as_ref().is_some_and(|tag| source.has_retyped(tag)) => {
                Ok(None)
            }
            Some(promise) if !is_as_quoted(&promise) && (!source.is_current || violation.tag.is_none()) => {
                Ok(None)
            }
            None if !source.is_current && is_withdrawn(violation, source) => Ok(None),
            None if source.is_current => Err(triage::NO_TAG),
            Some(promise) if is_as_quoted(&promise) => {
                if !promise.method.definition().attribute && promise.method.entry().name() != own_name {
                    Err(triage::BORROWED)
                } else if is_outside_enumeration(&promise, violation) {
                    Err(triage::ENUMERATION)
                } else if promise.lists.len() > 1
                    && violation.actual == "Array"
                    && violation.element.is_none()
                {
                    Err(triage::TUPLE)
                } else if source.is_current {
                    Ok(Some(promise))
                } else {
                    Err(triage::OUTDATED)
                }
            }
            _ => Err(triage::OUTDATED),
        })
    }

    /// Whether the one class that a method says it returns was never returned, in runs that would have noticed.
    fn is_refuted(&self, file: &str, Case { promise, violations }: &Case) -> bool {
        let [list] = promise.lists.as_slice() else { return false };
        let is_first_hand = |violation: &&Violation| {
            (violation.kind, violation.line, violation.file.as_str())
                == (Kind::Return, promise.method.entry().line, file)
                && violation.observed.is_some()
                && !violation.is_fuzzed()
        };
        violations.iter().all(is_first_hand)
            && violations.iter().any(|violation| !violation.is_nil())
            && !promise.method.definition().attribute
            && list.ty.members().iter().filter(|member| !is_nil(member)).count() == 1
            && !self.report.observations.confirmed.contains(&format!("{file}:{}", list.line))
    }

    fn rewrite(&mut self, file: &str, Case { promise, violations }: &Case, is_refuted: bool) {
        let (mut seen, mut whole, mut faults) = (Shape::default(), Shape::default(), Faults::new());
        for Observed { shape, misfits, .. } in violations.iter().map(|violation| evidence(violation)) {
            if misfits.iter().any(|misfit| misfit.route.is_empty()) {
                whole.absorb(shape.clone());
            }
            seen.absorb(shape);
            for Misfit { route, class } in misfits.into_iter().filter(|misfit| !misfit.route.is_empty()) {
                faults.entry(route).or_default().insert(class);
            }
        }
        let source = self.plan.sources.get_mut(file).expect("the promise was found in it");
        let narrower = Narrower::new(&self.names, &promise.method.definition().owner, source);
        let mut types: Vec<_> = promise.lists.iter().map(|list| list.ty.clone()).collect();
        let kept = |written: &Type, is_refuted: bool| -> Vec<Type> {
            written.members().iter().filter(|member| !is_refuted || is_nil(member)).cloned().collect()
        };
        for (route, classes) in &faults {
            let is_all = is_refuted && whole.classes.is_empty() && is_all_there_was(&seen, route, classes);
            let shape = Shape { classes: classes.clone(), ..Shape::default() };
            let at = types.iter().position(|ty| ty.has_part(route)).unwrap_or(0);
            types[at] = types[at].changed_at(route, &|written| narrower.with(&kept(written, is_all), &shape));
        }
        if !whole.classes.is_empty() {
            types[0] = narrower.with(&kept(&types[0], is_refuted && faults.is_empty()), &whole);
        }
        for (list, ty) in promise.lists.iter().zip(types).filter(|(list, ty)| list.ty != *ty) {
            let text = source.habits.respell(&list.text, &ty);
            source.text.edit(list.span.clone(), text);
            self.plan.corrected += 1;
        }
    }
}

/// Whether no method of the violation's name makes its promise any more.
fn is_withdrawn(violation: &Violation, source: &super::Source) -> bool {
    let mut namesakes = source.namesakes(&violation.method).iter();
    let is_same = |tag: &crate::signature::model::Tag| tag.types.as_ref() == Some(&violation.expected);
    !namesakes.any(|method| method.definition().tags.iter().flat_map(|tag| tag.with_nested()).any(is_same))
}

/// Whether no element at the end of `route` fitted the tag, and some were not nil.
fn is_all_there_was(seen: &Shape, route: &[Step], at_fault: &BTreeSet<Lineage>) -> bool {
    let parts: &[_] = match route {
        [Step::Element] => &[Part::Elements, Part::Members],
        [Step::Key] => &[Part::Keys],
        [Step::Value] => &[Part::Values],
        _ => &[],
    };
    let mut shapes = parts.iter().filter_map(|part| seen.parts.get(part)).peekable();
    shapes.peek().is_some()
        && shapes.all(|shape| shape.classes == *at_fault && shape.parts.is_empty())
        && at_fault.iter().any(|class| *class != ["NilClass"])
}

/// Whether the tag lists values of the very class at fault, as `:asc, :desc` does. Its name would swallow them.
fn is_outside_enumeration(promise: &Promise, violation: &Violation) -> bool {
    let lists_class = |written: &Type, class: &Lineage| {
        written.members().iter().any(|member| {
            matches!(
                (member, class.first().map(String::as_str)),
                (Type::Literal(Literal::Symbol(_)), Some("Symbol"))
                    | (Type::Literal(Literal::String(_)), Some("String"))
                    | (Type::Literal(Literal::Integer(_)), Some("Integer"))
                    | (Type::Literal(Literal::Float(_)), Some("Float"))
            )
        })
    };
    let written = Type::union(promise.lists.iter().map(|list| list.ty.clone()));
    evidence(violation).misfits.iter().any(|Misfit { route, class }| {
        written.changed_at(route, &|part| if lists_class(part, class) { Type::Void } else { part.clone() })
            != written
    })
}
