//! Small random edits to recorded choices, for a fuzzer that wants more cases like a good one.

use std::ops::Range;

use super::choices::{Choice, Number, Role, children, span, spliced};
use super::text::place_of;
use super::{Choices, Dictionary, Group, Random, Seed};

/// A case near `choices`. Replay it with the same dictionary, which also fills the parts drawn afresh.
pub fn mutate(choices: &Choices, dictionary: &Dictionary, random: &mut Random) -> Choices {
    let mut nodes = choices.nodes.clone();
    loop {
        let is_open_to_change = |at: &usize| match nodes[*at] {
            Choice::Number(number) => {
                number.low < number.high && (number.role != Role::Char || random.one_in(4))
            }
            Choice::Open(group) => group != Group::Row,
            _ => false,
        };
        let places: Vec<usize> = (0..nodes.len()).filter(is_open_to_change).collect();
        if let Some(&at) = random.pick(&places) {
            let (range, replacement) = edit(&nodes, at, dictionary, random);
            nodes = spliced(&nodes, &[(range, &replacement)]);
        }
        if !random.one_in(3) {
            return Choices { nodes, seed: Seed(random.bits()), size: choices.size, tentative: false };
        }
    }
}

type Edit = (Range<usize>, Vec<Choice>);

fn edit(nodes: &[Choice], at: usize, dictionary: &Dictionary, random: &mut Random) -> Edit {
    let whole = span(nodes, at);
    match (nodes[at], random.below(8)) {
        (Choice::Number(number), roll @ 0..=4) if number.role == Role::Integer => {
            let nearby = number.value + random.between(1, 4) * if random.one_in(2) { 1 } else { -1 };
            let value = random.pick(&dictionary.integers).filter(|_| roll > 1).map_or(nearby, |word| *word);
            (whole, vec![Choice::Number(Number { value: value.clamp(number.low, number.high), ..number })])
        }
        (Choice::Open(group), 0..6) if group.lengths().is_some() => edit_list(nodes, at, dictionary, random),
        (choice, 6) => {
            let is_alike = |other: &usize| match (choice, nodes[*other]) {
                (Choice::Open(ours), Choice::Open(theirs)) => ours.is_like(theirs),
                (Choice::Number(ours), Choice::Number(theirs)) => ours.role == theirs.role,
                _ => false,
            };
            let donors: Vec<usize> = (0..nodes.len()).filter(|other| *other != at).filter(is_alike).collect();
            let copy = random.pick(&donors).map(|donor| nodes[span(nodes, *donor)].to_vec());
            (whole, copy.unwrap_or_else(|| vec![Choice::Fresh]))
        }
        _ => (whole, vec![Choice::Fresh]),
    }
}

fn edit_list(nodes: &[Choice], open: usize, dictionary: &Dictionary, random: &mut Random) -> Edit {
    let elements = children(nodes, open);
    let end = span(nodes, open).end - 1;
    let chosen = random.pick(&elements).cloned().unwrap_or(end..end);
    let gap = if random.one_in(2) { end..end } else { chosen.start..chosen.start };
    match (nodes[open], random.below(8), random.pick(&dictionary.strings)) {
        (Choice::Open(Group::Text(..)), roll @ (0..3 | 6..), Some(word)) => {
            let choice = |char| {
                let value = place_of(char) as i128;
                Choice::Number(Number { value, low: 0, high: value, role: Role::Char })
            };
            let chars: Vec<_> = word.chars().map(choice).collect();
            // A word that is written over others keeps a fixed format whole.
            let start = match roll {
                0..3 => return (gap, chars),
                6 if gap.start == end => open + 1,
                6 => chosen.start,
                _ => end.saturating_sub(chars.len()).max(open + 1),
            };
            (start..(start + chars.len()).min(end), chars)
        }
        (_, 3, _) => (chosen, Vec::new()),
        (_, 4, _) => (gap, nodes[chosen].to_vec()),
        _ => (gap, vec![Choice::Fresh]),
    }
}
