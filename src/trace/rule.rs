//! One promise about one value, and the violation that a broken one makes.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use magnus::{Error, Ruby, Value};
use rustc_hash::FxHashMap;

use super::defaults::DefaultValue;
use super::recorder::Occurrence;
use super::subject::{Origin, Subject};
use super::tally::Tally;
use crate::check::{self, Context, Matcher, Mismatch, Verdict};
use crate::report::{Element, Kind, Violation, Warning, WarningKind};
use crate::signature::{ParameterKind, TypeTag};
use crate::types::Type;
use crate::vm::{ClassCache, object};

/// The tags about one parameter, option or result.
#[repr(C)]
pub(super) struct Rule {
    pub matcher: Matcher,
    default: Option<DefaultValue>,
    subject: Rc<Subject>,
    kind: Kind,
    name: Option<String>,
    tags: Vec<TypeTag>,
    /// Its violations so far, by kind and by the name of the value's class.
    tallies: RefCell<FxHashMap<(Kind, String), Rc<Tally>>>,
    /// The violation that the last bad value made, and that value's class.
    last: RefCell<Option<Rc<Tally>>>,
    last_class: ClassCache,
    /// What a splat's tags describe.
    parameter: Option<ParameterKind>,
    /// It is about a result, and none has fitted yet.
    is_unconfirmed: Cell<bool>,
}

/// What a [`Rule`] is about.
pub(super) struct About<'a> {
    pub kind: Kind,
    pub name: Option<&'a str>,
    pub parameter: Option<ParameterKind>,
    pub default: Option<DefaultValue>,
}

impl<'a> About<'a> {
    pub fn new(kind: Kind, name: Option<&'a str>) -> Self {
        Self { kind, name, parameter: None, default: None }
    }
}

impl Rule {
    /// The union of `tags`. There is no rule if nothing could break it, or if it is ignored.
    pub fn new(
        ruby: &Ruby,
        subject: &Rc<Subject>,
        about: About<'_>,
        tags: Vec<TypeTag>,
    ) -> Result<Option<Self>, Error> {
        if tags.is_empty()
            || tags.iter().any(|tag| tag.ty.admits_everything())
            || subject.ignores(about.kind.name())
        {
            return Ok(None);
        }
        let mut matcher = Matcher::default();
        for tag in &tags {
            matcher.admit(ruby, &as_received(&tag.ty, about.parameter), &subject.scope(&tag.nesting))?;
        }
        let implied = about.default.as_ref().and_then(|default| default.as_type(ruby));
        implied.iter().try_for_each(|ty| matcher.admit(ruby, ty, &Rc::default()))?;
        Ok(Some(Self {
            matcher,
            default: about.default.filter(|_| implied.is_none()),
            subject: subject.clone(),
            kind: about.kind,
            name: about.name.map(str::to_owned),
            tags,
            tallies: RefCell::default(),
            last: RefCell::default(),
            last_class: ClassCache::default(),
            parameter: about.parameter,
            is_unconfirmed: Cell::new(about.kind == Kind::Return),
        }))
    }

    fn is_default(&self, ruby: &Ruby, value: Value, verdict: Verdict) -> Result<bool, Error> {
        self.default.as_ref().map_or(Ok(false), |default| default.is(ruby, value, verdict == Verdict::Unsure))
    }

    /// Whether the value keeps the rule. Nothing is recorded.
    pub fn admits(&self, cx: Context<'_>, value: Value) -> Result<bool, Error> {
        Ok(self.matcher.accepts(cx, value)? || self.is_default(cx.ruby, value, Verdict::Unsure)?)
    }

    /// Records a violation if the value breaks the rule and `counts`, which is asked only then, agrees.
    #[inline]
    pub fn judge(
        &self,
        cx: Context<'_>,
        value: Value,
        origin: Origin<'_>,
        counts: impl FnOnce() -> Result<bool, Error>,
    ) -> Result<(), Error> {
        let verdict = self.matcher.native(cx, value);
        if verdict == Verdict::Yes && self.is_unconfirmed.get() {
            self.confirm();
        }
        if verdict == Verdict::Yes || self.is_default(cx.ruby, value, verdict)? || !counts()? {
            return Ok(());
        }
        self.broken(cx, value, origin, verdict)
    }

    /// `fix` may replace a type that nothing has fitted, and only widens the others.
    #[cold]
    fn confirm(&self) {
        let recorder = &self.subject.recorder;
        for tag in self.tags.iter().filter(|_| self.is_unconfirmed.get()) {
            recorder.ledger.confirmed(format!(
                "{}:{}",
                recorder.config().root.show(&tag.file),
                tag.line.unwrap_or(0)
            ));
        }
        self.is_unconfirmed.set(false);
    }

    fn broken(
        &self,
        cx: Context<'_>,
        value: Value,
        origin: Origin<'_>,
        verdict: Verdict,
    ) -> Result<(), Error> {
        let is_stub = matches!(origin, Origin::Stub(_));
        let kind = if is_stub { Kind::Stub } else { self.kind };
        let is_repeat = verdict == Verdict::No && !is_stub && self.last_class.has_class_of(value);
        let last = if is_repeat { self.last.borrow().clone() } else { None };
        let Some(tally) = last.map_or_else(|| self.tally(cx, kind, value), |last| Ok(Some(last)))? else {
            return Ok(());
        };
        tally.evidence.note(cx.trusting_names(), &self.subject.recorder, value, || {
            let types = self.tags.iter().map(|tag| as_received(&tag.ty, self.parameter));
            (Type::union(types), self.subject.scope(&self.tags[0].nesting))
        })?;
        let describe = || {
            let mismatch = self.matcher.examine(cx, value)?;
            mismatch.map(|mismatch| self.describe(cx.ruby, value, origin, kind, &mismatch)).transpose()
        };
        self.subject.recorder.count(cx.ruby, &tally, Occurrence { value, origin }, describe)
    }

    /// The violation that the value makes, if the careful test agrees that there is one.
    #[cold]
    fn tally(&self, cx: Context<'_>, kind: Kind, value: Value) -> Result<Option<Rc<Tally>>, Error> {
        let fits = |cx| -> Result<bool, Error> {
            let fits = self.matcher.examine(cx, value)?.is_none();
            if fits {
                self.confirm();
            }
            Ok(fits)
        };
        if (kind == Kind::Stub && self.subject.ignores(kind.name())) || fits(cx.trusting_names())? {
            return Ok(None);
        }
        let key = (kind, object::class_name(value));
        let known = self.tallies.borrow().get(&key).cloned();
        let tally = match known {
            Some(tally) => tally,
            None if fits(cx)? => return Ok(None),
            None => {
                let tally = self.subject.tally(kind, self.name.as_deref(), key.1.clone());
                self.tallies.borrow_mut().insert(key, tally.clone());
                tally
            }
        };
        if kind != Kind::Stub {
            self.last_class.clear();
            self.last_class.add_class_of(value);
            self.last.replace(Some(tally.clone()));
        }
        Ok(Some(tally))
    }

    fn describe(
        &self,
        ruby: &Ruby,
        value: Value,
        origin: Origin<'_>,
        kind: Kind,
        mismatch: &Mismatch,
    ) -> Result<Violation, Error> {
        let (tag, culprit) = (&self.tags[0], mismatch.culprit.get());
        let common = self.subject.violation(ruby, origin, tag, self.name.as_deref(), value)?;
        let actual = object::class_name(culprit);
        let suggestion =
            (kind != Kind::Stub && !check::is_double(&actual)).then(|| match check::type_of(ruby, culprit) {
                observed if mismatch.route.is_empty() => format!("{}, {observed}", tag.text),
                observed => tag.ty.widened(&mismatch.route, &observed).to_string(),
            });
        let is_secret = common.value == check::HIDDEN || check::is_secret(&mismatch.path);
        let shown = if is_secret { check::HIDDEN.to_owned() } else { check::render(ruby, culprit)? };
        Ok(Violation {
            kind,
            expected: self.tags.iter().map(|tag| tag.text.as_str()).collect::<Vec<_>>().join(", "),
            actual: object::class_name(value),
            element: (!mismatch.path.is_empty()).then(|| Element {
                path: mismatch.path.clone(),
                actual,
                value: shown,
            }),
            suggestion,
            ..common
        })
    }

    /// What could not be judged in the calls so far.
    pub fn warnings(&self, ruby: &Ruby) -> Result<Vec<Warning>, Error> {
        let unknown = self.matcher.unknown_names(ruby)?.into_iter().map(|name| {
            let message = format!(
                "`{name}` names no class or module that was loaded, so the type that holds it is not checked"
            );
            (
                self.tags.iter().find(|tag| tag.text.contains(&name)),
                Warning::new(WarningKind::UnknownType, message),
            )
        });
        let partial = self.matcher.was_windowed().then(|| {
            let message =
                "so many huge collections passed through that later ones were checked a part at a time";
            (None, Warning::new(WarningKind::PartlyChecked, message))
        });
        let place = |(tag, warning): (Option<&TypeTag>, Warning)| {
            let (tag, entry) = (tag.unwrap_or(&self.tags[0]), self.subject.documentation.entry());
            warning
                .about(&entry.label)
                .at(&self.subject.recorder.config().root.show(&tag.file), tag.line.or(Some(entry.line)))
        };
        Ok(unknown
            .chain(partial)
            .filter(|(_, warning)| !self.subject.ignores(warning.kind.name()))
            .map(place)
            .collect())
    }
}

/// A splat's tag may describe the whole or each element, or both at once.
fn as_received(ty: &Type, parameter: Option<ParameterKind>) -> Type {
    let inner = ty.members().iter().filter(|_| ty.members().len() > 1).filter_map(|member| match member {
        Type::List(element) => Some(Type::clone(element)),
        _ => None,
    });
    match parameter {
        Some(ParameterKind::Rest) => {
            Type::union([ty.clone(), Type::List(Box::new(Type::union(inner.chain([ty.clone()]))))])
        }
        Some(ParameterKind::KeywordRest) => {
            Type::union([ty.clone(), Type::Hash(Box::new(Type::Any), Box::new(ty.clone()))])
        }
        _ => ty.clone(),
    }
}
