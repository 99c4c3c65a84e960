//! What a violation tells of the values at fault.

use crate::report::{Lineage, Misfit, Observed, Shape, Violation};
use crate::types::{Step, Type};

/// What is known of the violation's values. A report may have no more than the one example.
pub(super) fn evidence(violation: &Violation) -> Observed {
    violation.observed.clone().unwrap_or_else(|| {
        let lineage = |name: &str| {
            let is_class = name != "Object" && name.parse::<Type>().is_ok_and(|ty| ty == Type::named(name));
            Lineage::from_iter(is_class.then(|| name.to_owned()))
        };
        let misfit = match &violation.element {
            None => Misfit { route: Vec::new(), class: lineage(&violation.actual) },
            Some(element) => {
                Misfit { route: route_of(violation, &element.path), class: lineage(&element.actual) }
            }
        };
        let shape = Shape { classes: [lineage(&violation.actual)].into(), ..Shape::default() };
        Observed { shape, misfits: [misfit].into(), ..Observed::default() }
    })
}

/// The way through the tag's type that a path such as `[3][:name]` must have taken, innermost step first.
fn route_of(violation: &Violation, path: &str) -> Vec<Step> {
    let (mut ty, mut route) = (violation.expected.parse().unwrap_or(Type::Any), Vec::new());
    for segment in path.split_terminator(']') {
        let index = segment.trim_start_matches('[').parse::<usize>().ok();
        let inner = ty.members().iter().find_map(|member| match member {
            Type::Hash(key, _) if segment.starts_with(".keys") => Some((Step::Key, &**key)),
            Type::Hash(_, value) => Some((Step::Value, &**value)),
            Type::List(part) | Type::Set(part) | Type::Range(part) => Some((Step::Element, &**part)),
            Type::Tuple(slots) => Some((Step::Slot(index?), slots.get(index?)?)),
            _ => None,
        });
        let (step, inner) = inner.map_or((Step::Element, Type::Any), |(step, inner)| (step, inner.clone()));
        route.insert(0, step);
        ty = inner;
    }
    route
}
