//! The names of classes, as far as they are known without running the project.

use std::collections::{BTreeMap, BTreeSet};

use crate::report::{Inferred, Lineage, Shape, Violation};
use crate::signature::Catalog;
use crate::types::{Type, obvious_meaning};

const NUMBERS: [&str; 5] = ["Integer", "Float", "Rational", "Complex", "BigDecimal"];

/// Each known class or module, with its superclass if that is known too.
#[derive(Default)]
pub(super) struct Names {
    known: BTreeSet<String>,
    superclasses: BTreeMap<String, String>,
}

impl Names {
    pub fn new(catalog: &Catalog, violations: &[Violation], inferred: &[Inferred]) -> Self {
        let mut names = Self::default();
        NUMBERS.iter().for_each(|&number| names.learn(&[number.to_owned(), "Numeric".to_owned()]));
        let files = catalog.files();
        let namespaces = || files.iter().flat_map(|file| &file.outline().namespaces);
        namespaces().for_each(|namespace| names.add(&namespace.path));
        for namespace in namespaces() {
            let parent = namespace.parents.last().map(|parent| names.resolve(parent, &namespace.path));
            names.superclasses.extend(parent.map(|parent| (namespace.path.clone(), parent)));
        }
        violations
            .iter()
            .flat_map(|violation| &violation.observed)
            .for_each(|seen| names.learn_all(&seen.shape));
        for method in inferred {
            names.add(method.owner());
            method
                .params
                .iter()
                .map(|(_, shape)| shape)
                .chain([&method.result])
                .for_each(|shape| names.learn_all(shape));
        }
        names
    }

    fn add(&mut self, name: &str) {
        self.known.extend(enclosing(name).map(str::to_owned));
    }

    fn learn(&mut self, lineage: &[String]) {
        lineage.iter().for_each(|name| self.add(name));
        self.superclasses.extend(lineage.windows(2).map(|pair| (pair[0].clone(), pair[1].clone())));
    }

    fn learn_all(&mut self, shape: &Shape) {
        shape.classes.iter().for_each(|lineage| self.learn(lineage));
        shape.parts.values().for_each(|part| self.learn_all(part));
    }

    /// The full name of what is written as `name` inside `owner`.
    fn resolve(&self, name: &str, owner: &str) -> String {
        let first = name.split("::").next().unwrap_or(name);
        let home = enclosing(owner).find(|outer| self.known.contains(&format!("{outer}::{first}")));
        home.map_or_else(|| name.trim_start_matches("::").to_owned(), |home| format!("{home}::{name}"))
    }

    /// The lineage of a class that an author named inside `owner`.
    pub fn lineage(&self, name: &str, owner: &str) -> Lineage {
        let full = match (self.resolve(name, owner), obvious_meaning(name)) {
            (full, Some(Type::Named(meant))) if !self.known.contains(&full) => meant,
            (full, _) => full,
        };
        let mut seen = BTreeSet::new();
        let chain = std::iter::successors(Some(full), |class| self.superclasses.get(class).cloned());
        chain.take_while(|class| seen.insert(class.clone())).collect()
    }

    /// Each way to write the class inside `owner`, shortest first.
    pub fn spellings(&self, class: &str, owner: &str) -> Vec<String> {
        let tails = class.rmatch_indices("::").map(|(at, _)| &class[at + 2..]).chain([class]);
        let valid: Vec<_> =
            tails.filter(|tail| self.resolve(tail, owner) == class).map(str::to_owned).collect();
        if valid.is_empty() { vec![format!("::{class}")] } else { valid }
    }
}

/// `A::B::C`, `A::B` and `A`.
fn enclosing(name: &str) -> impl Iterator<Item = &str> {
    let outer = name.rmatch_indices("::").map(|(at, _)| &name[..at]);
    [name].into_iter().chain(outer).filter(|name| !name.is_empty())
}
