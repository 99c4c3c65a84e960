//! Loads scripts, and tells what they declare.

use std::fmt;
use std::path::{Path, PathBuf};

use magnus::Value;
use magnus::value::ReprValue;

use super::{Error, Host};
use crate::SetupError;
use crate::report::{Warning, WarningKind};
use crate::signature::{Contract, Signature, TypeTag};

/// A script that a [`Host`] has loaded.
#[derive(Clone, Debug)]
pub struct Script {
    path: PathBuf,
    signatures: Vec<Declaration>,
    warnings: Vec<Warning>,
}

impl Script {
    /// The real path of its file, which for a string is a temporary one.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its methods that have a type, in the order of the source.
    pub fn signatures(&self) -> &[Declaration] {
        &self.signatures
    }

    /// The signature of a method such as `Bulk.price` or `Cart#add`, if the script declares one.
    pub fn signature(&self, method: &str) -> Option<&Declaration> {
        self.signatures.iter().rfind(|declared| declared.method == method)
    }

    /// What is wrong with its tags, as `steelyard lint` would say. Such a tag is not checked.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}

/// A method with what its tags promise. It prints as `Bulk.price(cents: Integer) -> Integer`.
#[derive(Clone, Debug)]
pub struct Declaration {
    /// Its full name. One at the top level is `Object#name`.
    pub method: String,
    /// Its line.
    pub line: u32,
    /// All of its tags, with their types as trees.
    pub signature: Signature,
}

impl Declaration {
    /// The type of a parameter, as written.
    pub fn param(&self, name: &str) -> Option<String> {
        union(self.signature.contract.params.iter().filter(|tag| tag.name == name))
    }

    /// The type of the result, as written.
    pub fn returns(&self) -> Option<String> {
        union(&self.signature.contract.returns)
    }
}

fn union<'a>(tags: impl IntoIterator<Item = &'a TypeTag>) -> Option<String> {
    tags.into_iter().map(|tag| tag.text.clone()).reduce(|all, next| format!("{all}, {next}"))
}

impl fmt::Display for Declaration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Signature { contract, overloads, .. } = &self.signature;
        let show = |way: &Contract| {
            let params: Vec<_> = way.params.iter().map(|tag| format!("{}: {}", tag.name, tag.text)).collect();
            let returns = union(&way.returns).or_else(|| self.returns());
            format!("({}){}", params.join("; "), returns.map_or_else(String::new, |ty| format!(" -> {ty}")))
        };
        let ways = overloads.iter().map(|overload| show(&overload.contract));
        let ways = ways.reduce(|all, next| format!("{all} | {next}")).unwrap_or_else(|| show(contract));
        write!(f, "{}{ways}", self.method)
    }
}

impl Host {
    /// Runs a file as Ruby's `load` does, and holds its methods to their tags from then on.
    ///
    /// Loading a file again replaces its tags: a method that only the earlier version had stays defined, unchecked.
    pub fn load_file(&self, path: impl AsRef<Path>) -> Result<Script, Error> {
        let path = path.as_ref();
        let real = path.canonicalize().map_err(SetupError::on("load", path))?;
        if !real.is_file() {
            return Err(SetupError::on("load", path)("it is not a file").into());
        }
        self.load(real)
    }

    /// Like [`Self::load_file`], for source that backtraces and violations will call `name`.
    pub fn load_str(&self, name: &str, source: &str) -> Result<Script, Error> {
        self.load(self.workspace.store(Path::new(name), source)?)
    }

    fn load(&self, path: PathBuf) -> Result<Script, Error> {
        let file = self.session.add_file(&path)?;
        let mut warnings = file.outline().warnings.clone();
        // A script never runs unchecked. If its syntax is at fault, Ruby says so best.
        if let Some(unread) = warnings.iter().find(|warning| warning.kind == WarningKind::UnreadableFile) {
            let compiler = self.ruby().eval::<Value>("RubyVM::InstructionSequence");
            self.settle(compiler.and_then(|class| class.funcall::<_, _, Value>("compile_file", (&*path,))))?;
            return Err(SetupError(format!("{} was not loaded: {}", file.shown, unread.message)).into());
        }
        self.settle(self.ruby().module_kernel().funcall::<_, _, Value>("load", (&*path,)))?;

        let mut signatures = Vec::new();
        for method in file.methods().filter(|method| method.entry().is_typed()) {
            let (signature, more) = self.session.catalog().signature(&method);
            warnings.extend(more);
            signatures.push(Declaration {
                method: method.entry().label.clone(),
                line: method.entry().line,
                signature,
            });
        }
        signatures.sort_by_key(|declared| declared.line);
        Ok(Script { path, signatures, warnings })
    }
}
