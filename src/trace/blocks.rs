//! `@yieldparam` and `@yieldreturn`: hooks the blocks that a method is given.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use magnus::value::ReprValue;
use magnus::{Error, RHash, Ruby, Value};
use rustc_hash::FxHashMap;

use super::bytecode::{Bytecode, Instruction};
use super::code::Code;
use super::defaults::DefaultValue;
use super::locals::{Local, Locals, PerCall};
use super::rule::{About, Rule};
use super::subject::{Origin, Subject};
use crate::check::Context;
use crate::report::Kind;
use crate::signature::{Contract, ParameterKind};
use crate::vm::{self, BlockHandler, CodeId, Event, Events, Handler, Held, Hook, Place, object};

/// The flag of a call that has a `*splat` among its arguments.
const SPLAT_FLAG: usize = 1;
/// Past this many different blocks a method's new ones go unchecked, so `eval` cannot fill the memory.
const MAX_BLOCKS: usize = 4096;

/// What a method promises about its block, and which block it is running with.
struct Yields {
    parameters: Vec<Option<Rule>>,
    result: Option<Rule>,
    /// Every `yield` in the method passes several values, so a block's first parameter is the first of them.
    always_several: bool,
    /// For each fiber, the block of its latest call that has not returned, by the address of its instruction sequence.
    current: RefCell<FxHashMap<usize, usize>>,
    /// The same of any fiber, for a `yield` from a thread or fiber that the method has started.
    latest: Cell<usize>,
    method: Cell<Place>,
}

impl Yields {
    /// Makes `block` the running fiber's, and gives the one before. Zero stands for a call with no block to judge.
    fn swap(&self, ruby: &Ruby, event: Event<'_>, block: Option<usize>) -> Option<usize> {
        let (fiber, mut current) = (event.fiber(ruby), self.current.borrow_mut());
        self.latest.set(block.unwrap_or(0));
        match block {
            Some(block) => current.insert(fiber, block),
            None => current.remove(&fiber),
        }
    }
}

pub(super) struct Blocks {
    yields: Rc<Yields>,
    outer: PerCall<Option<usize>>,
    literals: RefCell<FxHashMap<CodeId, (usize, Held)>>,
    hooks: RefCell<FxHashMap<usize, (Option<Hook>, Held)>>,
}

impl Blocks {
    pub fn new(
        ruby: &Ruby,
        subject: &Rc<Subject>,
        contract: &Contract,
        method: Bytecode,
    ) -> Result<Option<Self>, Error> {
        let counts = yield_counts(ruby, method);
        let lines_up =
            counts.iter().all(|count| count.is_none_or(|count| count <= contract.yield_params.len()));
        let fewest = counts.iter().map(|count| count.unwrap_or(0)).min();
        let mut parameters = Vec::new();
        for (at, tag) in contract.yield_params.iter().enumerate().filter(|_| lines_up) {
            // Ruby pads with nil what a `yield` leaves out.
            let default = fewest
                .is_some_and(|fewest| at >= fewest && (at > 0 || counts.contains(&Some(0))))
                .then_some(DefaultValue::Computed);
            let about =
                About { default, ..About::new(Kind::YieldParam, tag.as_ref().map(|tag| tag.name.as_str())) };
            parameters.push(Rule::new(ruby, subject, about, tag.iter().cloned().collect())?);
        }
        let result =
            Rule::new(ruby, subject, About::new(Kind::YieldReturn, None), contract.yield_returns.clone())?;
        let yields = Yields {
            parameters,
            result,
            always_several: fewest > Some(1),
            current: RefCell::default(),
            latest: Cell::new(0),
            method: Cell::default(),
        };
        let blocks = Self {
            yields: Rc::new(yields),
            outer: PerCall::new(),
            literals: RefCell::default(),
            hooks: RefCell::default(),
        };
        let has_rules = blocks.rules().next().is_some();
        Ok(has_rules.then_some(blocks))
    }

    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.yields.parameters.iter().flatten().chain(&self.yields.result)
    }

    /// At the method's call: makes its block, if it has one that is `wanted`, the one to judge.
    pub fn enter(&self, ruby: &Ruby, event: Event<'_>, wanted: bool) -> Result<(), Error> {
        let given = || self.hook(ruby, ruby.block_proc()?.as_value());
        let block = match event.frame().map(vm::Frame::block) {
            _ if !wanted => 0,
            Some(BlockHandler::Absent | BlockHandler::Opaque) => 0,
            Some(BlockHandler::Proc(object)) => self.hook(ruby, object)?,
            Some(BlockHandler::Literal(id)) => {
                let known = self.literals.borrow().get(&id).map(|(block, _)| *block);
                known.map_or_else(|| self.learn(id, given), Ok)?
            }
            None if ruby.block_given() => given()?,
            None => 0,
        };
        self.outer.put(ruby, event, self.yields.swap(ruby, event, Some(block)));
        self.yields.method.set(vm::current_place(ruby));
        Ok(())
    }

    fn learn(&self, id: CodeId, given: impl FnOnce() -> Result<usize, Error>) -> Result<usize, Error> {
        if self.literals.borrow().len() >= MAX_BLOCKS {
            return Ok(0);
        }
        let pin = id.pin();
        let block = given()?;
        self.literals.borrow_mut().insert(id, (block, pin));
        Ok(block)
    }

    pub fn release(&self) {
        self.literals.take();
        self.hooks.take();
    }

    /// At the method's return: goes back to the block of the call around it.
    pub fn leave(&self, ruby: &Ruby, event: Event<'_>) {
        self.yields.swap(ruby, event, self.outer.take(ruby, event).flatten());
    }

    /// Hooks a Proc's code, unless it is hooked, and gives the address that stands for it.
    fn hook(&self, ruby: &Ruby, block: Value) -> Result<usize, Error> {
        let Some(sequence) = Code::sequence_of(ruby, block)? else { return Ok(0) };
        let address = object::address(sequence);
        if self.hooks.borrow().contains_key(&address) {
            return Ok(address);
        }
        if self.hooks.borrow().len() >= MAX_BLOCKS {
            return Ok(0);
        }
        let code = Code::new(sequence)?;
        let bytecode = code.bytecode()?;
        let locals = self.lined_up(ruby, bytecode)?;
        let mut events = if self.yields.result.is_some() { Events::BLOCK_RETURN } else { Events::NONE };
        if locals.iter().zip(&self.yields.parameters).any(|(_, rule)| rule.is_some()) {
            events = events | Events::BLOCK_CALL;
        }
        let is_wanted = code.is_block() && events != Events::NONE;
        let site = BlockSite { yields: self.yields.clone(), code, locals };
        let hook = if is_wanted { Hook::new(ruby, events, Some(sequence), site)? } else { None };
        self.hooks.borrow_mut().entry(address).or_insert((hook, Held::new(sequence)));
        Ok(address)
    }

    /// The block's leading parameters, if they get the values that the tags describe. One value that is an Array
    /// is spread over several parameters, and several values may come as one Array.
    fn lined_up(&self, ruby: &Ruby, block: Bytecode) -> Result<Vec<Local>, Error> {
        let mut locals = Local::compiled(ruby, block, &Rc::default())?;
        locals.truncate(
            locals
                .iter()
                .take_while(|local| local.kind() == ParameterKind::Required)
                .count()
                .min(block.parameter_info(ruby, "lead_num").unwrap_or(0)),
        );
        let lines_up = match self.yields.parameters.len() {
            1 => block.parameter_info::<bool>(ruby, "ambiguous_param0").is_some(),
            _ => self.yields.always_several || locals.len() > 1,
        };
        Ok(if lines_up { locals } else { Vec::new() })
    }
}

/// How many values each `yield` of the method passes, where that is fixed.
fn yield_counts(ruby: &Ruby, method: Bytecode) -> Vec<Option<usize>> {
    let mut counts = Vec::new();
    let mut note = |instruction: &Instruction| {
        if instruction.name == "invokeblock"
            && let Some(call) = instruction.operand::<RHash>(0)
        {
            let field = |key| call.lookup::<_, usize>(ruby.sym_new(key)).unwrap_or(0);
            let has_keywords = call.get(ruby.sym_new("kw_arg")).is_some();
            counts.push(if has_keywords {
                Some(usize::MAX)
            } else {
                (field("flag") & SPLAT_FLAG == 0).then(|| field("orig_argc"))
            });
        }
    };
    method.instructions().for_each(|instruction| note(&instruction));
    method.each_inner(&mut note);
    counts
}

/// One block, as given to one method.
struct BlockSite {
    yields: Rc<Yields>,
    code: Code,
    locals: Vec<Local>,
}

impl Handler for BlockSite {
    #[inline]
    fn handle(&self, ruby: &Ruby, event: Event<'_>) -> Result<(), Error> {
        let yields = &*self.yields;
        let fiber = event.fiber(ruby);
        let current = yields.current.borrow().get(&fiber).copied().unwrap_or(yields.latest.get());
        if current != object::address(self.code.sequence()) || !self.code.runs_in(ruby, event)? {
            return Ok(());
        }
        // `self` in these tags is the method's receiver, which a block's frame does not know.
        let cx = Context::detached(ruby);
        // Something other than the method may be running the same block meanwhile.
        let is_yielded_to = || vm::caller_in(ruby, yields.method.get());
        if event.kind() == Events::BLOCK_RETURN {
            let counts = || Ok(is_yielded_to() && self.code.has_returned(ruby, event)?);
            return yields
                .result
                .as_ref()
                .map_or(Ok(()), |rule| rule.judge(cx, event.return_value(), Origin::Block, counts));
        }
        let locals = Locals::of(event);
        for (local, rule) in self.locals.iter().zip(&yields.parameters) {
            if let (Some(rule), Some(value)) = (rule, locals.get(local)?) {
                rule.judge(cx, value, Origin::Call, || Ok(is_yielded_to()))?;
            }
        }
        Ok(())
    }
}
