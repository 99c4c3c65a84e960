//! A signature laid over a method's real parameters: all that its calls and returns check.

use std::rc::Rc;

use magnus::{Error, RArray, Ruby, Value};

use super::arguments::Arguments;
use super::blocks::Blocks;
use super::checks::Checks;
use super::code::Code;
use super::locals::{Local, Locals, PerCall};
use super::overloads::{Fitting, Overloads};
use super::rule::{About, Rule};
use super::subject::{Origin, Stub, Subject};
use crate::check::Context;
use crate::report::{Kind, Warning};
use crate::resolve::Scope;
use crate::signature::{Contract, Parameter, ParameterKind, Signature};
use crate::vm::{Event, Frame};

pub(super) struct Plan {
    checks: Checks,
    result: Option<Rule>,
    /// Parameters and a result are all there is to check, as for most methods.
    is_plain: bool,
    subject: Rc<Subject>,
    locals: Vec<Local>,
    /// A declared head that the real parameters do not match, as with `define_method(name) { |*args| }`.
    declared: Option<(Vec<Local>, Checks)>,
    overloads: Option<(Overloads, PerCall<Fitting>)>,
    /// The rules for the block, and the overloads that they belong to, if not to all.
    blocks: Option<(Blocks, Option<Fitting>)>,
}

impl Plan {
    /// `head` has the parameters that the tags were written for, if those are not the method's own.
    pub fn new(
        ruby: &Ruby,
        subject: &Rc<Subject>,
        signature: &Signature,
        head: Option<&[Parameter]>,
        code: &Code,
        scope: &Rc<Scope>,
    ) -> Result<Self, Error> {
        // Listing the bytecode is the costliest step here, and a result alone does not need it.
        let takes_anything = !signature.contract.params.is_empty()
            || !signature.contract.options.is_empty()
            || !signature.overloads.is_empty()
            || signature.contract.describes_block();
        let bytecode = takes_anything.then(|| code.bytecode()).transpose()?;
        let locals = bytecode.map_or(Ok(Vec::new()), |bytecode| Local::compiled(ruby, bytecode, scope))?;
        let head = head.filter(|_| takes_anything);
        let own: Vec<_> = locals.iter().map(|local| local.parameter.clone()).collect();
        let names = names_in_tags(&own, head);
        let overloads = Overloads::new(ruby, subject, signature, &locals, &names)?;
        let params = if overloads.is_some() { Vec::new() } else { signature.contract.params.clone() };
        let contract =
            Contract { params, options: signature.contract.options.clone(), ..Contract::default() };

        let is_foreign = |head: &&[Parameter]| {
            let is_missing =
                |one: &Parameter| one.kind != ParameterKind::Block && !names.contains(&one.name.as_str());
            overloads.is_none() && head.iter().any(is_missing)
        };
        let (checks, declared) = match head.filter(is_foreign) {
            Some(head) => {
                let list = Local::all_documented(ruby, head, scope);
                let names: Vec<_> = list.iter().map(|local| local.parameter.name.as_str()).collect();
                let checks = Checks::new(ruby, subject, &contract, &list, &names)?;
                (Checks::default(), Some((list, checks)))
            }
            None => (Checks::new(ruby, subject, &contract, &locals, &names)?, None),
        };
        let returns = if overloads.is_some() { Vec::new() } else { signature.contract.returns.clone() };
        let blocks = match block_contract(signature).zip(bytecode).filter(|_| !code.is_block()) {
            Some(((contract, fitting), bytecode)) => {
                Blocks::new(ruby, subject, contract, bytecode)?.map(|blocks| (blocks, fitting))
            }
            None => None,
        };
        Ok(Self {
            is_plain: !checks.has_options() && declared.is_none() && overloads.is_none() && blocks.is_none(),
            result: Rule::new(ruby, subject, About::new(Kind::Return, None), returns)?,
            overloads: overloads.map(|overloads| (overloads, PerCall::new())),
            subject: subject.clone(),
            checks,
            locals,
            declared,
            blocks,
        })
    }

    /// The method's full name in the running program.
    pub fn label(&self) -> &str {
        &self.subject.label
    }

    pub fn is_broken(&self) -> bool {
        self.subject.is_broken.get()
    }

    /// Unhooks the blocks that the method has been given.
    pub fn release_blocks(&self) {
        self.blocks.iter().for_each(|(blocks, _)| blocks.release());
    }

    /// Whether there is nothing to check.
    pub fn is_idle(&self) -> bool {
        self.is_plain && self.checks.parameters.is_empty() && self.result.is_none()
    }

    /// Whether the classes of the arguments alone show that the call is fine.
    #[inline(always)]
    pub fn knows_call(&self, frame: Frame<'_>) -> bool {
        // A loop, since `all` is not inlined.
        for one in &self.checks.parameters {
            if one.from_end == 0 || !one.rule.matcher.knows(frame.local(one.from_end)) {
                return false;
            }
        }
        self.is_plain
    }

    /// Whether the class of the result alone shows that the return is fine.
    #[inline(always)]
    pub fn knows_return(&self, event: Event<'_>) -> bool {
        self.is_plain && self.result.as_ref().is_none_or(|rule| rule.matcher.knows(event.return_value()))
    }

    pub fn on_call(&self, ruby: &Ruby, event: Event<'_>) -> Result<(), Error> {
        if self.is_plain && self.checks.parameters.is_empty() {
            return Ok(());
        }
        let (cx, locals) = (Context::new(ruby, event.receiver()), Locals::of(event));
        self.checks.judge(cx, Origin::Call, |index| locals.get(&self.locals[index]))?;
        let mut fitting = 0;
        if self.declared.is_some() || self.overloads.is_some() {
            let arguments = Arguments::received(ruby, &self.locals, locals)?;
            fitting =
                arguments.map_or(Ok(0), |arguments| self.judge_arguments(cx, &arguments, Origin::Call))?;
            self.overloads.iter().for_each(|(_, calls)| calls.put(ruby, event, fitting));
        }
        let Some((blocks, owners)) = &self.blocks else { return Ok(()) };
        blocks.enter(ruby, event, owners.is_none_or(|owners| fitting & owners != 0))
    }

    /// Holds arguments to the overloads or the declared head.
    fn judge_arguments(
        &self,
        cx: Context<'_>,
        arguments: &Arguments,
        origin: Origin<'_>,
    ) -> Result<Fitting, Error> {
        if let Some((locals, checks)) = &self.declared {
            judge_as(cx, arguments, locals, checks, origin)?;
        }
        self.overloads.as_ref().map_or(Ok(0), |(overloads, _)| overloads.judge(cx, arguments, origin))
    }

    /// `counts` says whether the event is a real return.
    pub fn on_return(
        &self,
        ruby: &Ruby,
        event: Event<'_>,
        counts: impl FnOnce() -> Result<bool, Error>,
    ) -> Result<(), Error> {
        self.blocks.iter().for_each(|(blocks, _)| blocks.leave(ruby, event));
        let fitting = self.overloads.as_ref().and_then(|(_, calls)| calls.take(ruby, event));
        self.judge_result(
            Context::new(ruby, event.receiver()),
            event.return_value(),
            fitting.unwrap_or(0),
            Origin::Call,
            counts,
        )
    }

    #[inline]
    fn judge_result(
        &self,
        cx: Context<'_>,
        value: Value,
        fitting: Fitting,
        origin: Origin<'_>,
        counts: impl FnOnce() -> Result<bool, Error>,
    ) -> Result<(), Error> {
        let of_overloads = self
            .overloads
            .as_ref()
            .map(|(overloads, _)| overloads.result(cx.ruby, fitting))
            .transpose()?
            .flatten();
        of_overloads
            .as_deref()
            .or(self.result.as_ref())
            .map_or(Ok(()), |rule| rule.judge(cx, value, origin, counts))
    }

    pub fn on_stub_call(&self, ruby: &Ruby, stub: &Stub, received: RArray) -> Result<Fitting, Error> {
        let (cx, origin) = (Context::detached(ruby), Origin::Stub(stub));
        let Some(arguments) = Arguments::listed(received) else { return Ok(0) };
        judge_as(cx, &arguments, &self.locals, &self.checks, origin)?;
        self.judge_arguments(cx, &arguments, origin)
    }

    pub fn on_stub_answer(
        &self,
        ruby: &Ruby,
        stub: &Stub,
        fitting: Fitting,
        answer: Value,
    ) -> Result<(), Error> {
        self.judge_result(Context::detached(ruby), answer, fitting, Origin::Stub(stub), || Ok(true))
    }

    /// What could not be judged in the calls so far.
    pub fn warnings(&self, ruby: &Ruby) -> Result<Vec<Warning>, Error> {
        let rules = self
            .checks
            .rules()
            .chain(&self.result)
            .chain(self.declared.iter().flat_map(|(_, checks)| checks.rules()));
        let lists = rules
            .chain(self.blocks.iter().flat_map(|(blocks, _)| blocks.rules()))
            .map(|rule| rule.warnings(ruby));
        let lists = lists.chain(self.overloads.iter().map(|(overloads, _)| overloads.warnings(ruby)));
        Ok(lists.collect::<Result<Vec<_>, _>>()?.concat())
    }
}

fn judge_as(
    cx: Context<'_>,
    arguments: &Arguments,
    locals: &[Local],
    checks: &Checks,
    origin: Origin<'_>,
) -> Result<(), Error> {
    arguments
        .readings(cx.ruby, locals)
        .next()
        .map_or(Ok(()), |values| checks.judge(cx, origin, |index| Ok(values[index])))
}

/// What the tags call each of the method's parameters: by position if the shapes match, and always keywords by name.
fn names_in_tags<'a>(own: &'a [Parameter], head: Option<&'a [Parameter]>) -> Vec<&'a str> {
    let head = head.filter(|head| Parameter::same_shape(own, head)).unwrap_or(own);
    let mut positional =
        head.iter().filter(|one| !matches!(one.kind, ParameterKind::Keyword | ParameterKind::Block));
    own.iter()
        .map(|one| {
            if one.kind == ParameterKind::Keyword { one } else { positional.next().unwrap_or(one) }
                .name
                .as_str()
        })
        .collect()
}

/// The tags about the block: the method's own, or those of the overloads that describe one, if they agree.
fn block_contract(signature: &Signature) -> Option<(&Contract, Option<Fitting>)> {
    if signature.contract.describes_block() {
        return Some((&signature.contract, None));
    }
    let texts = |contract: &Contract| -> Vec<Option<String>> {
        contract
            .yield_params
            .iter()
            .map(Option::as_ref)
            .chain(contract.yield_returns.iter().map(Some))
            .map(|tag| Some(tag?.text.clone()))
            .collect()
    };
    let described = || {
        signature
            .overloads
            .iter()
            .map(|overload| &overload.contract)
            .enumerate()
            .take(63)
            .filter(|(_, contract)| contract.describes_block())
    };
    let (_, first) = described().next()?;
    described()
        .all(|(_, contract)| texts(contract) == texts(first))
        .then(|| (first, Some(described().map(|(at, _)| 1 << at).sum())))
}
