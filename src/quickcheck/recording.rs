//! The choices of a case that is still running.

use std::sync::Arc;

use super::choices::Choice;
use super::{Choices, Group, Source, Table};

/// What a source has recorded. The tables of its functions go on growing as they are called.
#[derive(Clone, Default)]
pub struct Recording {
    pub(super) nodes: Vec<Choice>,
    /// One for each [`Group::Function`], which is empty in `nodes`.
    pub(super) tables: Vec<Arc<Table>>,
    pub(super) size: usize,
}

impl Recording {
    /// The choices so far, with every call that has been made to a generated function.
    pub fn choices(&self) -> Choices {
        let mut nodes = Vec::with_capacity(self.nodes.len());
        self.write(&mut nodes);
        Choices { nodes, size: self.size, ..Choices::default() }
    }

    /// A source that builds the same values afresh, and shares their functions' tables.
    pub fn again(&self) -> Source {
        let choices = Choices { nodes: self.nodes.clone(), size: self.size, ..Choices::default() };
        let mut source = Source::replay(choices);
        source.earlier.clone_from(&self.tables);
        source
    }

    /// Whether calls to generated functions may yet add to the choices.
    pub fn has_functions(&self) -> bool {
        !self.tables.is_empty()
    }

    pub(super) fn write(&self, nodes: &mut Vec<Choice>) {
        let mut tables = self.tables.iter();
        for choice in &self.nodes {
            nodes.push(*choice);
            if *choice == Choice::Open(Group::Function)
                && let Some(table) = tables.next()
            {
                table.write(nodes);
            }
        }
    }
}
