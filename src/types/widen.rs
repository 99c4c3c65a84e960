//! Makes room in a type for a value that it did not admit.

use super::Type;

/// A step from a collection's type to that of a part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Step {
    /// Any element of a list or a set, or an end of a range.
    Element,
    /// One position of a tuple.
    Slot(usize),
    /// A hash's key.
    Key,
    /// A hash's value.
    Value,
}

impl Type {
    /// This type with `extra` as one more alternative of the part at the end of `route`, whose last step comes first.
    pub fn widened(&self, route: &[Step], extra: &Self) -> Self {
        self.changed_at(route, &|part| Self::union([part.clone(), extra.clone()]))
    }

    /// This type with what `change` makes of the part at the end of `route`.
    pub fn changed_at(&self, route: &[Step], change: &dyn Fn(&Self) -> Self) -> Self {
        let Some((&step, rest)) = route.split_last() else { return change(self) };
        let mut members = self.members().to_vec();
        let Some((part, rest)) = members.iter_mut().find_map(|member| member.part(step, rest)) else {
            // A splat's tag may describe the element itself.
            return self.changed_at(rest, change);
        };
        *part = part.changed_at(rest, change);
        Self::union(members)
    }

    /// Whether one of its alternatives is a collection into which `route` leads.
    pub fn has_part(&self, route: &[Step]) -> bool {
        let leads_into =
            |(&step, rest)| self.members().iter().any(|member| member.clone().part(step, rest).is_some());
        route.split_last().is_some_and(leads_into)
    }

    fn part<'a>(&mut self, step: Step, rest: &'a [Step]) -> Option<(&mut Self, &'a [Step])> {
        match (self, step, rest) {
            (Self::List(part) | Self::Set(part) | Self::Range(part), Step::Element, _)
            | (Self::Hash(part, _), Step::Key, _)
            | (Self::Hash(_, part), Step::Value, _) => Some((part, rest)),
            (Self::Tuple(slots) | Self::Rows(slots), Step::Slot(at), _) => Some((slots.get_mut(at)?, rest)),
            (Self::Rows(slots), Step::Element, [rest @ .., Step::Slot(at)]) => {
                Some((slots.get_mut(*at)?, rest))
            }
            _ => None,
        }
    }
}
