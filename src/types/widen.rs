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
        let Some((&step, rest)) = route.split_last() else {
            return Self::union([self.clone(), extra.clone()]);
        };
        let mut members = self.members().to_vec();
        let Some((part, rest)) = members.iter_mut().find_map(|member| member.part(step, rest)) else {
            // A splat's tag may describe the element itself.
            return self.widened(rest, extra);
        };
        *part = part.widened(rest, extra);
        Self::union(members)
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
