//! What a type says about the inside of a core collection.

use magnus::{Error, RArray, RClass, RHash, Value};

use super::window::Window;
use super::{Context, Matcher, Mismatch, Verdict, render};
use crate::types::Step;
use crate::vm::collection::{self, Table};
use crate::vm::object;

pub(super) enum Contents {
    List(Matcher, Window),
    Tuple(Vec<Matcher>),
    Set(Matcher, Window),
    /// The matchers of keys and of values.
    Hash(Box<[Matcher; 2]>, Window),
    Descendant(Matcher),
    Bounds(Matcher),
}

impl Contents {
    pub fn list(element: Matcher) -> Self {
        Self::List(element, Window::default())
    }

    pub fn set(element: Matcher) -> Self {
        Self::Set(element, Window::default())
    }

    pub fn hash(key: Matcher, value: Matcher) -> Self {
        Self::Hash(Box::new([key, value]), Window::default())
    }

    pub fn matchers(&self) -> &[Matcher] {
        match self {
            Self::List(one, _) | Self::Set(one, _) | Self::Descendant(one) | Self::Bounds(one) => {
                std::slice::from_ref(one)
            }
            Self::Tuple(slots) => slots,
            Self::Hash(pair, _) => pair.as_slice(),
        }
    }

    pub fn window(&self) -> Option<&Window> {
        match self {
            Self::List(_, window) | Self::Set(_, window) | Self::Hash(_, window) => Some(window),
            _ => None,
        }
    }

    /// Whether the value is the core collection, and not, say, a project's own class of that name.
    pub fn apply_to(&self, cx: Context<'_>, value: Value) -> bool {
        match self {
            Self::List(..) | Self::Tuple(_) => RArray::from_value(value).is_some(),
            Self::Set(..) | Self::Hash(..) => self.table(cx, value).is_some(),
            Self::Descendant(_) => RClass::from_value(value).is_some(),
            Self::Bounds(_) => collection::bounds(value).is_some(),
        }
    }

    fn table(&self, cx: Context<'_>, value: Value) -> Option<Table> {
        match self {
            Self::Set(..) => Table::of_set(cx.ruby, value),
            _ => RHash::from_value(value).map(Table::Hash),
        }
    }

    /// The matchers of a table's keys and values. A Hash with a `[]` of its own, such as one with indifferent
    /// access, may store keys in another form than it takes them in.
    fn for_entries(&self, cx: Context<'_>, table: Value) -> [Option<&Matcher>; 2] {
        let is_plain =
            matches!(self, Self::Set(..)) || object::same(object::method_table(table), cx.ruby.class_hash());
        let converts_keys = !is_plain && object::overrides(table, cx.ruby.intern("[]"));
        [self.matchers().first().filter(|_| !converts_keys), self.matchers().get(1)]
    }

    /// The native test, or `None` where the contents do not apply.
    pub fn native(&self, cx: Context<'_>, value: Value) -> Option<Verdict> {
        let doubt = match self {
            Self::List(element, window) => {
                return Some(scan_array(cx, RArray::from_value(value)?, element, window));
            }
            Self::Set(_, window) | Self::Hash(_, window) => {
                return Some(scan_table(cx, self.table(cx, value)?, self.for_entries(cx, value), window));
            }
            Self::Tuple(slots) => match RArray::from_value(value)? {
                array if array.len() != slots.len() => Some(Verdict::No),
                array => first_doubt(
                    slots
                        .iter()
                        .enumerate()
                        .filter_map(|(at, slot)| Some(slot.native(cx, collection::element(array, at)?))),
                ),
            },
            Self::Descendant(bound) => {
                RClass::from_value(value).map(|_| (!bound.covers(value)).then_some(Verdict::Unsure))?
            }
            Self::Bounds(bound) => first_doubt(ends(value)?.map(|(_, end)| bound.native(cx, end))),
        };
        Some(doubt.unwrap_or(Verdict::Yes))
    }

    /// The careful test, of a value that the contents apply to.
    pub fn examine(&self, cx: Context<'_>, value: Value) -> Result<Option<Mismatch>, Error> {
        let whole = || Ok(Some(Mismatch::whole(value)));
        match (self, RArray::from_value(value)) {
            (Self::List(element, window), Some(array)) => {
                let (part, size) = (window.choose(array.len()), array.len());
                let found = examine_elements(cx, array, part.clone().map(|at| (at, element)))?;
                if found.is_none() {
                    window.pass(&part, size);
                }
                Ok(found.map(|(at, mismatch)| mismatch.under(Step::Element, &format!("[{at}]"))))
            }
            (Self::Tuple(slots), Some(array)) if slots.len() == array.len() => {
                let found = examine_elements(cx, array, slots.iter().enumerate())?;
                Ok(found.map(|(at, mismatch)| mismatch.under(Step::Slot(at), &format!("[{at}]"))))
            }
            (Self::Set(_, window) | Self::Hash(_, window), _) => match self.table(cx, value) {
                Some(table) => self.examine_table(cx, table, self.for_entries(cx, value), window),
                None => whole(),
            },
            (Self::Descendant(bound), _) if bound.admits_class(cx, value)? => Ok(None),
            (Self::Bounds(bound), _) => {
                let examine = |(step, end)| {
                    Some(
                        bound
                            .mismatch(cx, end)
                            .transpose()?
                            .map(|mismatch| mismatch.under(Step::Element, step)),
                    )
                };
                ends(value).into_iter().flatten().find_map(examine).transpose()
            }
            _ => whole(),
        }
    }

    fn examine_table(
        &self,
        cx: Context<'_>,
        table: Table,
        matchers: [Option<&Matcher>; 2],
        window: &Window,
    ) -> Result<Option<Mismatch>, Error> {
        let (part, size) = (window.choose(table.size()), table.size());
        let entries = table.snapshot(cx.ruby, part.len());
        let matchers = (0..entries.len()).filter_map(|at| Some((at, matchers[at % 2]?)));
        let Some((at, mismatch)) = examine_elements(cx, entries, matchers)? else {
            window.pay(&part, size);
            return Ok(None);
        };
        Ok(Some(match self {
            Self::Set(..) => mismatch.under(Step::Element, &format!(".to_a[{}]", at / 2)),
            _ if at % 2 == 0 => mismatch.under(Step::Key, &format!(".keys[{}]", at / 2)),
            _ => mismatch
                .under(Step::Value, &format!("[{}]", render(cx.ruby, entries.entry(at as isize - 1)?)?)),
        }))
    }
}

pub(super) fn first_doubt(mut verdicts: impl Iterator<Item = Verdict>) -> Option<Verdict> {
    verdicts.find(|&verdict| verdict != Verdict::Yes)
}

/// The ends of a Range that it has. An endless one has only one.
fn ends(range: Value) -> Option<impl Iterator<Item = (&'static str, Value)>> {
    let is_there = |(_, end): &(_, Value)| {
        !magnus::value::ReprValue::is_nil(*end)
            && magnus::Float::from_value(*end).is_none_or(|float| float.to_f64().is_finite())
    };
    Some([".begin", ".end"].into_iter().zip(collection::bounds(range)?).filter(is_there))
}

fn scan_array(cx: Context<'_>, array: RArray, element: &Matcher, window: &Window) -> Verdict {
    let size = array.len();
    let part = window.choose(size);
    let mut at = part.start;
    loop {
        at = collection::skip_known(array, at..part.end, &element.accepted);
        match collection::element(array, at).filter(|_| at < part.end).map(|next| element.native(cx, next)) {
            Some(Verdict::Yes) => at += 1,
            Some(Verdict::Unsure) => return Verdict::Unsure,
            Some(Verdict::No) => {
                window.pay(&part, size);
                return Verdict::No;
            }
            None => {
                window.pass(&part, size);
                return Verdict::Yes;
            }
        }
    }
}

/// A table cannot be entered in the middle, so its window is always its start.
fn scan_table(
    cx: Context<'_>,
    table: Table,
    [keys, items]: [Option<&Matcher>; 2],
    window: &Window,
) -> Verdict {
    let size = table.size();
    let part = window.choose(size);
    let (mut verdict, mut left) = (Verdict::Yes, part.len());
    if left > 0 {
        table.each(|key, item| {
            verdict = keys.map_or(Verdict::Yes, |keys| keys.native(cx, key));
            if let (Verdict::Yes, Some(matcher)) = (verdict, items) {
                verdict = matcher.native(cx, item);
            }
            left -= 1;
            verdict == Verdict::Yes && left > 0
        });
    }
    if verdict != Verdict::Unsure {
        window.pay(&part, size);
    }
    verdict
}

/// Ruby may run between two elements and change the array, so each is fetched afresh.
fn examine_elements<'a>(
    cx: Context<'_>,
    array: RArray,
    matchers: impl Iterator<Item = (usize, &'a Matcher)>,
) -> Result<Option<(usize, Mismatch)>, Error> {
    for (at, matcher) in matchers {
        let Some(element) = collection::element(array, at) else { break };
        if let Some(mismatch) = matcher.mismatch(cx, element)? {
            return Ok(Some((at, mismatch)));
        }
    }
    Ok(None)
}
