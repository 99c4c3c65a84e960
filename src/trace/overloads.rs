//! `@overload`: a call must fit one of them, and its result is held to those that it fits.

use std::cell::RefCell;
use std::rc::Rc;

use magnus::value::ReprValue;
use magnus::{Error, Ruby};
use rustc_hash::FxHashMap;

use super::arguments::Arguments;
use super::checks::Checks;
use super::locals::Local;
use super::recorder::Occurrence;
use super::rule::{About, Rule};
use super::subject::{Origin, Subject};
use crate::check::Context;
use crate::report::{Kind, Violation};
use crate::signature::{Contract, Signature, TypeTag};
use crate::vm::object;

/// One bit for each form that a call fits; none if it could not be judged.
pub(super) type Fitting = u64;

struct Form {
    /// `None` if the head is not Ruby, so that every call fits.
    locals: Option<Vec<Local>>,
    checks: Checks,
    returns: Vec<TypeTag>,
}

pub(super) struct Overloads {
    subject: Rc<Subject>,
    tags: Vec<TypeTag>,
    forms: Vec<Form>,
    results: RefCell<FxHashMap<Fitting, Option<Rc<Rule>>>>,
}

impl Overloads {
    /// `locals` are the method's real parameters, which the tags call `names`.
    pub fn new(
        ruby: &Ruby,
        subject: &Rc<Subject>,
        signature: &Signature,
        locals: &[Local],
        names: &[&str],
    ) -> Result<Option<Self>, Error> {
        let shared = &signature.contract;
        if signature.overloads.is_empty() || signature.overloads.len() >= Fitting::BITS as usize {
            return Ok(None);
        }
        let mut forms = Vec::new();
        for overload in &signature.overloads {
            let own = &overload.contract;
            let is_unsaid = |tag: &&TypeTag| !own.params.iter().any(|other| other.name == tag.name);
            let params = own.params.iter().chain(shared.params.iter().filter(is_unsaid)).cloned().collect();
            let contract = Contract { params, options: own.options.clone(), ..Contract::default() };
            let locals = overload
                .parameters
                .as_ref()
                .map(|list| Local::all_documented(ruby, list, &subject.scope(&overload.tag.nesting)));
            let list = locals.as_deref().unwrap_or_default();
            let names: Vec<_> = list.iter().map(|local| local.parameter.name.as_str()).collect();
            let checks = Checks::new(ruby, subject, &contract, list, &names)?;
            forms.push(Form { locals, checks, returns: [own.returns.as_slice(), &shared.returns].concat() });
        }
        // Tags outside the overloads that none of them uses describe one more form: the method's own.
        let is_used = |name: &str| {
            forms
                .iter()
                .flat_map(|form| form.locals.iter().flatten())
                .any(|local| local.parameter.name == name)
        };
        if shared
            .params
            .iter()
            .any(|tag| names.contains(&tag.name.as_str()) && (!is_used(&tag.name) || forms.len() == 1))
        {
            let contract = Contract { params: shared.params.clone(), ..Contract::default() };
            let checks = Checks::new(ruby, subject, &contract, locals, names)?;
            forms.push(Form { locals: Some(locals.to_vec()), checks, returns: shared.returns.clone() });
        }
        let tags = signature.overloads.iter().map(|overload| overload.tag.clone()).collect();
        Ok(Some(Self { subject: subject.clone(), tags, forms, results: RefCell::default() }))
    }

    /// Finds the forms that the call fits, and records a violation if there is none.
    pub fn judge(
        &self,
        cx: Context<'_>,
        arguments: &Arguments,
        origin: Origin<'_>,
    ) -> Result<Fitting, Error> {
        let (mut fitting, mut last): (Fitting, _) = (0, None);
        for (at, form) in self.forms.iter().enumerate() {
            let Some(locals) = &form.locals else {
                fitting |= 1 << at;
                continue;
            };
            for values in arguments.readings(cx.ruby, locals) {
                if form.checks.admit(cx, &values)? {
                    fitting |= 1 << at;
                    last = form.checks.has_options().then_some((form, values));
                    break;
                }
            }
        }
        match (fitting.count_ones(), last) {
            (0, _) => self.record(cx.ruby, arguments, origin)?,
            (1, Some((form, values))) => form.checks.judge_options(cx, origin, |index| Ok(values[index]))?,
            _ => {}
        }
        Ok(fitting)
    }

    fn record(&self, ruby: &Ruby, arguments: &Arguments, origin: Origin<'_>) -> Result<(), Error> {
        let kind = if matches!(origin, Origin::Stub(_)) { Kind::Stub } else { Kind::Overload };
        if self.subject.ignores(Kind::Overload.name()) || self.subject.ignores(kind.name()) {
            return Ok(());
        }
        let list = arguments.to_array(ruby)?;
        let actual = list.into_iter().map(object::class_name).collect::<Vec<_>>().join(", ");
        let name = (kind == Kind::Stub).then_some("arguments");
        let tally = self.subject.tally(kind, name, actual.clone());
        self.subject.recorder.count(ruby, &tally, Occurrence { value: list.as_value(), origin }, || {
            let expected = self.tags.iter().map(|tag| tag.text.as_str()).collect::<Vec<_>>().join(" or ");
            let common = self.subject.violation(ruby, origin, &self.tags[0], name, list.as_value())?;
            let value = if crate::check::is_secret(&expected) {
                crate::check::HIDDEN.to_owned()
            } else {
                common.value
            };
            Ok(Some(Violation { kind, expected, actual: actual.clone(), value, ..common }))
        })
    }

    /// The rule for the result of a call that fits these forms. There is none if one of them promises nothing.
    pub fn result(&self, ruby: &Ruby, fitting: Fitting) -> Result<Option<Rc<Rule>>, Error> {
        if let Some(known) = self.results.borrow().get(&fitting) {
            return Ok(known.clone());
        }
        let forms =
            || self.forms.iter().enumerate().filter(|(at, _)| fitting >> at & 1 == 1).map(|(_, form)| form);
        let mut tags: Vec<TypeTag> = Vec::new();
        for tag in
            forms().flat_map(|form| &form.returns).filter(|_| forms().all(|form| !form.returns.is_empty()))
        {
            if !tags.iter().any(|known| known.text == tag.text) {
                tags.push(tag.clone());
            }
        }
        let rule = Rule::new(ruby, &self.subject, About::new(Kind::Return, None), tags)?.map(Rc::new);
        self.results.borrow_mut().insert(fitting, rule.clone());
        Ok(rule)
    }

    pub fn warnings(&self, ruby: &Ruby) -> Result<Vec<crate::report::Warning>, Error> {
        let results: Vec<_> = self.results.borrow().values().flatten().cloned().collect();
        let rules =
            self.forms.iter().flat_map(|form| form.checks.rules()).chain(results.iter().map(Rc::as_ref));
        Ok(rules.map(|rule| rule.warnings(ruby)).collect::<Result<Vec<_>, _>>()?.concat())
    }
}
