//! Keeps the sites of a session and their hooks, file by file.

use std::cell::RefCell;
use std::ffi::OsString;
use std::path::Path;
use std::rc::Rc;

use magnus::value::ReprValue;
use magnus::{Error, Ruby, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::attributes::Swapped;
use super::code::Code;
use super::file_sites::FileSites;
use super::recorder::Recorder;
use super::site::Site;
use crate::report::Report;
use crate::resolve::constant_at;
use crate::vm::object::{self, Constant};
use crate::vm::{Events, Global, Held, Hook};

/// With YJIT on, each hook costs milliseconds to enable. A file with more sites than this gets one for all.
const FEW_SITES: usize = 3;

/// Tells one method from another. Methods made by `define_method` may share their code.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Def(usize),
    /// The code, the owner and the name.
    Block(Box<(usize, usize, String)>),
}

impl Key {
    pub fn new(code: &Code, owner: Value, name: &str) -> Self {
        let address = object::address(code.sequence());
        if code.is_block() {
            Self::Block(Box::new((address, object::address(owner), name.to_owned())))
        } else {
            Self::Def(address)
        }
    }
}

/// The `define_method`s that some session has hooked. Ruby keeps one list of hooks for each, and frees it with the first.
static CLAIMED: Global<RefCell<FxHashSet<Key>>> = Global::new();

struct Claim(Key, Held);

impl Drop for Claim {
    fn drop(&mut self) {
        CLAIMED.get(&Ruby::get_with(self.1.get())).borrow_mut().remove(&self.0);
    }
}

/// All that is in place for one loading of one file.
#[derive(Default)]
struct Loading {
    keys: Vec<Key>,
    hooks: Vec<(Hook, Option<Rc<Site>>)>,
    shared_hooks: Vec<(Hook, Rc<FileSites>)>,
    claims: Vec<Claim>,
    attributes: Vec<Swapped>,
}

pub(super) struct Binder {
    pub recorder: Rc<Recorder>,
    reads_frames: bool,
    sites: RefCell<FxHashMap<Key, Rc<Site>>>,
    loadings: RefCell<FxHashMap<OsString, Loading>>,
}

impl Binder {
    pub fn new(recorder: Rc<Recorder>, reads_frames: bool) -> Self {
        Self { recorder, reads_frames, sites: RefCell::default(), loadings: RefCell::default() }
    }

    fn with_loading(&self, file: &Path, action: impl FnOnce(&mut Loading)) {
        let mut loadings = self.loadings.borrow_mut();
        match loadings.get_mut(file.as_os_str()) {
            Some(loading) => action(loading),
            None => action(loadings.entry(file.into()).or_default()),
        }
    }

    pub fn site(&self, key: &Key) -> Option<Rc<Site>> {
        self.sites.borrow().get(key).cloned()
    }

    /// The site of a Method or an UnboundMethod.
    pub fn site_of(&self, ruby: &Ruby, method: Value) -> Result<Option<Rc<Site>>, Error> {
        let Some(code) = Code::of(ruby, method)? else { return Ok(None) };
        let name = object::symbol_text(method.funcall("original_name", ())?);
        Ok(self.site(&Key::new(&code, method.funcall("owner", ())?, &name)))
    }

    /// Whether the site is new.
    fn register(&self, file: &Path, key: Key, site: &Rc<Site>) -> bool {
        let is_new = self.site(&key).is_none();
        if is_new {
            self.sites.borrow_mut().insert(key.clone(), site.clone());
            self.with_loading(file, |loading| loading.keys.push(key));
        }
        is_new
    }

    fn hook(&self, ruby: &Ruby, file: &Path, site: Rc<Site>, target: Value) -> Result<(), Error> {
        let hook = Hook::new(ruby, site.events(self.reads_frames), Some(target), site.clone())?;
        self.with_loading(file, |loading| loading.hooks.extend(hook.map(|hook| (hook, Some(site)))));
        Ok(())
    }

    /// Hooks the `def`s of one compiled file or string.
    pub fn add_defs(
        &self,
        ruby: &Ruby,
        file: &Path,
        whole: &Code,
        mut sites: Vec<Rc<Site>>,
    ) -> Result<(), Error> {
        self.with_loading(file, |loading| {
            loading.keys.reserve_exact(sites.len());
            loading.hooks.reserve_exact(sites.len());
        });
        sites.retain(|site| self.register(file, Key::Def(object::address(site.code.sequence())), site));
        if sites.len() > FEW_SITES && is_jit_on(ruby)? {
            let events =
                sites.iter().fold(Events::NONE, |events, site| events | site.events(self.reads_frames));
            let all = Rc::new(FileSites::new(&self.recorder, &sites));
            let hook = Hook::new(ruby, events, Some(whole.sequence()), all.clone())?;
            self.with_loading(file, |loading| loading.shared_hooks.extend(hook.map(|hook| (hook, all))));
            return Ok(());
        }
        sites.into_iter().try_for_each(|site| self.hook(ruby, file, site.clone(), site.code.sequence()))
    }

    /// Hooks a method that `owner` already has.
    pub fn add_method(
        &self,
        ruby: &Ruby,
        file: &Path,
        key: Key,
        site: Rc<Site>,
        owner: Value,
        method: Value,
    ) -> Result<(), Error> {
        if !self.register(file, key.clone(), &site) {
            return Ok(());
        }
        if !site.code.is_block() {
            return self.hook(ruby, file, site.clone(), site.code.sequence());
        }
        if CLAIMED.get(ruby).borrow_mut().insert(key.clone()) {
            self.with_loading(file, |loading| loading.claims.push(Claim(key, Held::new(owner))));
            self.hook(ruby, file, site, method)?;
        }
        Ok(())
    }

    pub fn keep(&self, file: &Path, hook: Option<Hook>) {
        self.with_loading(file, |loading| loading.hooks.extend(hook.map(|hook| (hook, None))));
    }

    pub fn keep_attribute(&self, file: &Path, attribute: Swapped) {
        self.with_loading(file, |loading| loading.attributes.push(attribute));
    }

    /// Whether anything is in place for the file.
    pub fn has(&self, file: &Path) -> bool {
        self.loadings.borrow().contains_key(file.as_os_str())
    }

    /// Lets go of a file that is being loaded again, so that its old classes can be collected.
    pub fn forget(&self, ruby: &Ruby, file: &Path) -> Result<(), Error> {
        let Some(loading) = self.loadings.borrow_mut().remove(file.as_os_str()) else { return Ok(()) };
        let sites: Vec<_> =
            loading.keys.iter().filter_map(|key| self.sites.borrow_mut().remove(key)).collect();
        self.recorder.ledger.add(summarise(ruby, &sites)?);
        loading.attributes.iter().try_for_each(|attribute| attribute.restore(ruby))
    }

    /// Unhooks the methods whose tags turned out to leave nothing to check.
    pub fn drop_idle_hooks(&self) {
        if self.recorder.has_idle_site.take() {
            self.unhook(Site::is_idle);
        }
    }

    fn unhook(&self, is_done: impl Fn(&Site) -> bool) {
        let mut done = Vec::new();
        for loading in self.loadings.borrow_mut().values_mut() {
            done.extend(loading.hooks.extract_if(.., |(_, site)| site.as_deref().is_some_and(&is_done)));
        }
    }

    /// Unhooks the methods that have proved themselves. A busy file's shared hook gives way to one for each of its others.
    pub fn relieve(&self, ruby: &Ruby) -> Result<(), Error> {
        self.unhook(|site| site.is_idle() || site.retire_if_proven());
        let mut busy = Vec::new();
        for (file, loading) in self.loadings.borrow_mut().iter_mut() {
            let hooks =
                loading.shared_hooks.extract_if(.., |(_, all)| self.recorder.relief.is_proven(&all.meter));
            busy.extend(hooks.map(|(hook, all)| (file.clone(), hook, all)));
        }
        for (file, hook, all) in busy {
            drop(hook);
            for site in all.sites().filter(|site| !site.retire_if_proven()) {
                self.hook(ruby, file.as_ref(), site.clone(), site.code.sequence())?;
            }
        }
        Ok(())
    }

    /// What the sites know: which were called, and what they could not judge.
    pub fn report(&self, ruby: &Ruby) -> Result<Report, Error> {
        let sites: Vec<_> = self.sites.borrow().values().cloned().collect();
        summarise(ruby, &sites)
    }

    /// Ends all checking, but leaves the hooks in place.
    pub fn mute(&self) {
        for loading in self.loadings.borrow().values() {
            loading.hooks.iter().for_each(|(hook, _)| hook.mute());
            loading.shared_hooks.iter().for_each(|(hook, _)| hook.mute());
        }
    }

    /// Leaves the program as it was.
    pub fn release(&self, ruby: &Ruby) -> Result<(), Error> {
        let files: Vec<_> = self.loadings.borrow().keys().cloned().collect();
        files.iter().try_for_each(|file| self.forget(ruby, file.as_ref()))
    }
}

fn summarise(ruby: &Ruby, sites: &[Rc<Site>]) -> Result<Report, Error> {
    let warnings = sites.iter().map(|site| site.warnings(ruby)).collect::<Result<Vec<_>, _>>()?.concat();
    let overrides = sites.iter().filter(|site| site.inherits.is_some());
    Ok(Report { warnings, methods: overrides.map(|site| site.listed()).collect(), ..Report::default() })
}

fn is_jit_on(ruby: &Ruby) -> Result<bool, Error> {
    ["RubyVM::YJIT", "RubyVM::ZJIT"].into_iter().try_fold(false, |on, name| match constant_at(ruby, name) {
        Some(Constant::Value(jit)) if !on => jit.funcall("enabled?", ()),
        _ => Ok(on),
    })
}
