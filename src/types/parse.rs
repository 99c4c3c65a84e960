//! Reads a type as people write it. Where a spelling is ambiguous, the reading that admits more wins.

use std::str::FromStr;

use winnow::ascii::{digit1, multispace0, multispace1};
use winnow::combinator::{alt, delimited, not, opt, peek, preceded, repeat, separated, terminated};
use winnow::dispatch;
use winnow::error::EmptyError;
use winnow::prelude::*;
use winnow::token::{any, none_of, one_of, take_till, take_while};

use super::{Literal, Type, obvious_meaning};

/// The longest type that is read, in bytes.
pub const MAX_LENGTH: usize = 4096;
/// The deepest nesting of brackets that is read.
pub const MAX_DEPTH: usize = 32;

/// Why a type could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    /// It is prose, or misspelt.
    #[error("it is not in YARD's type syntax")]
    Syntax,
    /// It is longer than [`MAX_LENGTH`].
    #[error("it is longer than the limit of {MAX_LENGTH} bytes")]
    TooLong,
    /// It nests deeper than [`MAX_DEPTH`].
    #[error("it nests deeper than the limit of {MAX_DEPTH} levels")]
    TooDeep,
}

impl FromStr for Type {
    type Err = Unreadable;

    fn from_str(text: &str) -> Result<Self, Unreadable> {
        if text.len() > MAX_LENGTH {
            return Err(Unreadable::TooLong);
        }
        let too_deep = std::cell::Cell::new(false);
        let input = Input { input: text, state: Nesting { depth: 0, too_deep: &too_deep } };
        tag.parse(input).map_err(|_| if too_deep.get() { Unreadable::TooDeep } else { Unreadable::Syntax })
    }
}

#[derive(Clone, Debug)]
struct Nesting<'a> {
    depth: usize,
    too_deep: &'a std::cell::Cell<bool>,
}

type Input<'a> = winnow::stream::Stateful<&'a str, Nesting<'a>>;
type Parsed<T> = Result<T, EmptyError>;

pub(super) fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn word<'a>(input: &mut Input<'a>) -> Parsed<&'a str> {
    take_while(1.., is_word_char).parse_next(input)
}

fn sign<'a>(text: &'static str) -> impl Parser<Input<'a>, &'a str, EmptyError> {
    delimited(multispace0, text, multispace0)
}

/// A whole type list. `required` and `optional` describe the parameter, not its type.
fn tag(input: &mut Input<'_>) -> Parsed<Type> {
    let marker = word.verify_map(|word| match word {
        "required" => Some(None),
        "optional" => Some(Some(Type::NIL)),
        _ => None,
    });
    let entry = alt((marker.map(Err), alternatives.map(Ok)));
    let entries: Vec<_> =
        delimited(multispace0, separated(1.., entry, comma), (opt(comma), multispace0)).parse_next(input)?;
    if entries.iter().all(Result::is_err) {
        return Ok(Type::Any);
    }
    Ok(Type::union(entries.into_iter().filter_map(|entry| entry.map_or_else(|implied| implied, Some))))
}

fn comma(input: &mut Input<'_>) -> Parsed<()> {
    (sign(","), opt(("or", multispace1))).void().parse_next(input)
}

fn alternatives(input: &mut Input<'_>) -> Parsed<Type> {
    let or = alt((sign("||"), sign("|"), sign("/"), delimited(multispace1, "or", multispace1)));
    separated(1.., intersection, or).map(|members: Vec<_>| Type::union(members)).parse_next(input)
}

fn intersection(input: &mut Input<'_>) -> Parsed<Type> {
    let and = alt((sign("&&"), sign("&"), delimited(multispace1, "and", (multispace1, peek('#')))));
    let mut members: Vec<_> = separated(1.., optional, and).parse_next(input)?;
    match members.len() {
        1 => Ok(members.remove(0)),
        _ if members.iter().any(|member| matches!(member, Type::Union(_) | Type::Intersection(_))) => {
            Err(EmptyError)
        }
        _ => Ok(Type::Intersection(members)),
    }
}

fn optional(input: &mut Input<'_>) -> Parsed<Type> {
    let (ty, mark) = (single, opt('?')).parse_next(input)?;
    Ok(if mark.is_some() { Type::union([ty, Type::NIL]) } else { ty })
}

/// Chooses by the first character, so nothing is read twice.
fn single(input: &mut Input<'_>) -> Parsed<Type> {
    dispatch! { peek(any);
        '#' => duck,
        '"' | '\'' => quoted.map(|text: &str| Type::Literal(Literal::String(text.to_owned()))),
        '-' | '0'..='9' => number.map(Type::Literal),
        '<' => arguments.map(|arguments| applied("Array", arguments)),
        '(' => within('(', items, ')').map(grouped),
        '[' => within('[', items, ']').map(|slots| applied("Array", Arguments::Round(slots))),
        '{' => arguments.map(|arguments| applied("Hash", arguments)),
        '*' => splat,
        _ => alt((symbol.map(Type::Literal), named)),
    }
    .parse_next(input)
}

/// `*A` describes a splat parameter's elements. Inside brackets it would make a length vary, which no type here can say.
fn splat(input: &mut Input<'_>) -> Parsed<Type> {
    let is_outermost = input.state.depth == 0;
    let element =
        preceded(take_while(1..=2, '*'), opt(named)).verify(|element| is_outermost || element.is_none());
    element.map(|element| element.unwrap_or(Type::Any)).parse_next(input)
}

fn method_name<'a>(input: &mut Input<'a>) -> Parsed<&'a str> {
    // In `{#to_s=>A}` the sign belongs to the arrow, and in `Array<#name=>` to the name.
    let setter =
        || ('=', not(('>', multispace0, none_of(|c: char| c.is_whitespace() || ",>)]}|=".contains(c)))));
    let suffix = alt((one_of(['?', '!']).void(), setter().void()));
    let comparison = alt(["<=>", "===", "==", "=~", "!=", "!~", "<=", ">=", "<<", ">>"]);
    let operator = alt((comparison, ("[]", setter()).take(), "[]", "**", "+@", "-@"));
    let sign = one_of(['+', '-', '*', '/', '%', '<', '>', '&', '|', '^', '~', '!']).take();
    alt(((word, opt(suffix)).take(), operator, sign)).parse_next(input)
}

fn duck(input: &mut Input<'_>) -> Parsed<Type> {
    let parameters = ('(', take_till(0.., ')'), ')');
    delimited('#', method_name, opt(parameters)).map(|name| Type::Duck(name.to_owned())).parse_next(input)
}

/// Escapes and interpolation are refused: the text would not be the value.
fn quoted<'a>(input: &mut Input<'a>) -> Parsed<&'a str> {
    let quote = one_of(['"', '\'']).parse_next(input)?;
    terminated(take_till(0.., [quote, '\\']), quote)
        .verify(|text: &str| !text.contains("#{"))
        .parse_next(input)
}

fn symbol(input: &mut Input<'_>) -> Parsed<Literal> {
    preceded(':', alt((quoted, method_name))).map(|name| Literal::Symbol(name.to_owned())).parse_next(input)
}

fn number(input: &mut Input<'_>) -> Parsed<Literal> {
    let exponent = ('e', opt('-'), digit1);
    let text = (opt('-'), digit1, opt(('.', digit1)), opt(exponent)).take().parse_next(input)?;
    if text.contains(['.', 'e']) {
        text.parse().ok().filter(|value: &f64| value.is_finite()).map(Literal::Float).ok_or(EmptyError)
    } else {
        text.parse().map(Literal::Integer).map_err(|_| EmptyError)
    }
}

fn named(input: &mut Input<'_>) -> Parsed<Type> {
    let name = (opt("::"), word, repeat::<_, _, (), _, _>(0.., ("::", word))).take().parse_next(input)?;
    let is_constant =
        name.trim_start_matches(':').split("::").all(|part| part.starts_with(char::is_uppercase));
    let bare = match name {
        "Object" | "::Object" | "BasicObject" | "::BasicObject" => Type::Any,
        "Boolean" => Type::Boolean,
        _ if is_constant => Type::named(name),
        _ => obvious_meaning(name).ok_or(EmptyError)?,
    };
    if opt(peek((multispace0, one_of(['<', '(', '[', '{'])))).parse_next(input)?.is_none() {
        return Ok(bare);
    }
    let arguments = preceded(multispace0, arguments).parse_next(input)?;
    Ok(match bare {
        Type::Named(name) => applied(&name, arguments),
        other => other,
    })
}

/// What follows a name, by the kind of its brackets.
enum Arguments {
    /// `<A, B>` or `[A, B]`.
    Angled(Vec<Type>),
    /// `(A, B)`.
    Round(Vec<Type>),
    /// `<(A, B)>`.
    Rows(Vec<Type>),
    /// `{K => V}` or `<K => V>`.
    Pairs(Type, Type),
}

fn arguments(input: &mut Input<'_>) -> Parsed<Arguments> {
    dispatch! { peek(any);
        '<' => angled,
        '(' => within('(', items, ')').map(Arguments::Round),
        // `Array[2]` gives a size or an index, not an element.
        '[' => within('[', alt(((digit1, peek(']')).value(Vec::new()), items)), ']').map(Arguments::Angled),
        _ => within('{', entries, '}').verify_map(|entries| match entries.as_slice() {
            [] => Some(Arguments::Angled(Vec::new())),
            _ => pairs(entries),
        }),
    }
    .parse_next(input)
}

fn angled(input: &mut Input<'_>) -> Parsed<Arguments> {
    let is_parenthesised = opt(peek((sign("<"), '('))).parse_next(input)?.is_some();
    let entries = within('<', entries, '>').parse_next(input)?;
    if entries.iter().any(|entry| entry.len() > 1) {
        return pairs(entries).ok_or(EmptyError);
    }
    let types: Vec<_> = entries.into_iter().flatten().collect();
    Ok(match types.as_slice() {
        [Type::Tuple(slots)] if is_parenthesised => Arguments::Rows(slots.clone()),
        _ => Arguments::Angled(types),
    })
}

fn within<'a, T>(
    open: char,
    mut inner: impl Parser<Input<'a>, T, EmptyError>,
    close: char,
) -> impl Parser<Input<'a>, T, EmptyError> {
    move |input: &mut Input<'a>| {
        if input.state.depth == MAX_DEPTH {
            input.state.too_deep.set(true);
            return Err(EmptyError);
        }
        input.state.depth += 1;
        let parsed = delimited((open, multispace0), inner.by_ref(), (opt(comma), multispace0, close))
            .parse_next(input);
        input.state.depth -= 1;
        parsed
    }
}

fn items(input: &mut Input<'_>) -> Parsed<Vec<Type>> {
    separated(0.., alternatives, comma).parse_next(input)
}

/// Comma-separated entries, each a type or a `key => value`. A record's `name:` stands for any key.
fn entries(input: &mut Input<'_>) -> Parsed<Vec<Vec<Type>>> {
    let colon = || (':', not(':'), multispace0).void();
    let field =
        preceded((word.verify(|word: &str| !word.starts_with(char::is_uppercase)), colon()), alternatives);
    let record = field.map(|_| vec![Type::Any, Type::Any]);
    let pair = separated(1..=2, alternatives, alt((sign("=>").void(), colon())));
    separated(0.., alt((record, pair)), alt((comma, sign(";").void()))).parse_next(input)
}

/// In `A, B => C, D` a comma joins keys before the first arrow, and values after it.
fn pairs(entries: Vec<Vec<Type>>) -> Option<Arguments> {
    let (mut keys, mut values) = (Vec::new(), Vec::new());
    for mut entry in entries {
        if entry.len() == 2 || !values.is_empty() {
            values.extend(entry.pop());
        }
        keys.extend(entry);
    }
    (!values.is_empty()).then(|| Arguments::Pairs(Type::union(keys), Type::union(values)))
}

/// `(A | B)` only groups, and `(:a, :b)` or `(A, nil)` may. Other parentheses are an Array's.
fn grouped(mut slots: Vec<Type>) -> Type {
    match slots.as_slice() {
        [Type::Union(_)] => slots.remove(0),
        [_, Type::Literal(Literal::Nil)] | [Type::Literal(_), Type::Literal(_), ..] => {
            Type::union(slots.clone().into_iter().chain([Type::Tuple(slots)]))
        }
        _ => applied("Array", Arguments::Round(slots)),
    }
}

fn applied(name: &str, arguments: Arguments) -> Type {
    use Arguments::{Angled, Pairs, Round, Rows};
    let all = |types| Box::new(Type::union(types));
    match (name.trim_start_matches("::"), arguments) {
        (_, Angled(types) | Round(types)) if types.is_empty() => Type::named(name),
        ("Array", Round(slots)) if slots.len() > 1 => Type::Tuple(slots),
        ("Array", Rows(slots)) => Type::Rows(slots),
        ("Array", Pairs(key, value)) => Type::List(all(vec![
            Type::Hash(Box::new(key.clone()), Box::new(value.clone())),
            Type::Tuple(vec![key, value]),
        ])),
        ("Hash", Pairs(key, value)) => Type::Hash(Box::new(key), Box::new(value)),
        ("Hash", Angled(mut types) | Round(mut types) | Rows(mut types)) if types.len() > 1 => {
            Type::Hash(Box::new(types.remove(0)), all(types))
        }
        (_, Rows(slots)) => applied(name, Angled(vec![Type::Tuple(slots)])),
        (_, Pairs(key, value)) => Type::Generic(name.to_owned(), vec![key, value]),
        ("Array", Angled(types) | Round(types)) => Type::List(all(types)),
        ("Set", Angled(types) | Round(types)) => Type::Set(all(types)),
        ("Class", Angled(types) | Round(types)) => Type::Class(all(types)),
        ("Range", Angled(types) | Round(types)) => Type::Range(all(types)),
        (_, Angled(types) | Round(types)) => Type::Generic(name.to_owned(), types),
    }
}
