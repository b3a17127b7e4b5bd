//! The choices that have been made, and those that are yet to be. A node lives for as long as a
//! branch below it is to be tried.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashSet, VecDeque};
use std::iter::successors;
use std::rc::Rc;

use super::event::Event;
use super::event::{Marks, Sleeper};
use crate::checkers::sync::model::step::Choice;

/// With more, the search turns to the deepest branches, which frees nodes.
const MOST_NODES: usize = 300_000;
const MOST_SHARED_MARKS: usize = 50_000;

/// A state of the program, by the choices that lead to it.
pub struct Node {
    parent: Option<Branch>,
    /// Of what is on offer there.
    pub signature: u64,
    /// How often the way to it leaves the choice that a walk would make by itself.
    deviations: u32,
    /// In the order in which they were begun.
    tried: RefCell<Vec<Sleeper>>,
    planned: RefCell<Vec<Choice>>,
    census: Rc<Cell<usize>>,
}

#[derive(Clone)]
pub struct Branch {
    pub node: Rc<Node>,
    pub choice: Choice,
}

#[derive(Default)]
pub struct Tree {
    /// By their deviations.
    planned: BTreeMap<u32, VecDeque<Branch>>,
    marks: HashSet<Marks>,
    census: Rc<Cell<usize>>,
}

impl Node {
    pub fn has(&self, choice: Choice) -> bool {
        self.tried.borrow().iter().any(|it| it.choice == choice)
            || self.planned.borrow().contains(&choice)
    }
}

/// A long chain would overflow the stack if each node dropped its parent.
impl Drop for Node {
    fn drop(&mut self) {
        self.census.update(|it| it - 1);
        let mut parent = self.parent.take();
        while let Some(mut node) = parent.and_then(|it| Rc::into_inner(it.node)) {
            parent = node.parent.take();
        }
    }
}

impl Branch {
    /// From the root, and with this one last.
    pub fn path(&self) -> Vec<Self> {
        let mut path =
            Vec::from_iter(successors(Some(self), |it| it.node.parent.as_ref()).cloned());
        path.reverse();
        path
    }

    /// Those that were begun before it.
    pub fn elders(&self) -> Vec<Sleeper> {
        self.node.tried.borrow().iter().take_while(|it| it.choice != self.choice).cloned().collect()
    }

    pub fn deviations(&self) -> u32 {
        let is_first = self.node.tried.borrow().first().is_some_and(|it| it.choice == self.choice);
        self.node.deviations + u32::from(!is_first)
    }
}

impl Tree {
    /// Gives the node before each event. The first events have followed `path`.
    pub fn grow(&mut self, path: Vec<Branch>, events: &[Event]) -> Vec<Rc<Node>> {
        let (mut nodes, mut parent) = (Vec::new(), None::<Branch>);
        for (index, event) in events.iter().enumerate() {
            let node = path.get(index).map_or_else(
                || self.node(parent.take(), event.signature),
                |it| Rc::clone(&it.node),
            );
            if index + 1 >= path.len() {
                node.planned.borrow_mut().retain(|&it| it != event.choice);
                let mut tried = node.tried.borrow_mut();
                tried.reserve_exact(1);
                tried.push(self.sleeper(event));
            }
            parent = Some(Branch { node: Rc::clone(&node), choice: event.choice });
            nodes.push(node);
        }
        nodes
    }

    pub fn plan(&mut self, node: &Rc<Node>, choice: Choice) {
        node.planned.borrow_mut().push(choice);
        let branch = Branch { node: Rc::clone(node), choice };
        self.planned.entry(branch.deviations()).or_default().push_back(branch);
    }

    /// One with the fewest deviations, while there is room.
    pub fn next_branch(&mut self) -> Option<Branch> {
        let has_room = self.census.get() < MOST_NODES;
        let mut level =
            if has_room { self.planned.first_entry() } else { self.planned.last_entry() }?;
        let branch =
            if has_room { level.get_mut().pop_front() } else { level.get_mut().pop_back() };
        if level.get().is_empty() {
            level.remove();
        }
        branch
    }

    pub fn planned(&self) -> usize {
        self.planned.values().map(VecDeque::len).sum()
    }

    pub fn fewest_deviations(&self) -> u32 {
        self.planned.keys().next().copied().unwrap_or(u32::MAX)
    }

    fn node(&self, parent: Option<Branch>, signature: u64) -> Rc<Node> {
        self.census.update(|it| it + 1);
        let (deviations, census) =
            (parent.as_ref().map_or(0, Branch::deviations), Rc::clone(&self.census));
        Rc::new(Node {
            parent,
            signature,
            deviations,
            tried: RefCell::default(),
            planned: RefCell::default(),
            census,
        })
    }

    fn sleeper(&mut self, Event { choice, footprint, .. }: &Event) -> Sleeper {
        let marks = Marks::from_iter(
            footprint.touches.iter().map(|it| (it.object.blurred(footprint.fresh), it.how)),
        );
        if self.marks.len() == MOST_SHARED_MARKS {
            self.marks.clear();
        }
        let marks = self.marks.get(&marks).cloned().unwrap_or(marks);
        self.marks.insert(Rc::clone(&marks));
        Sleeper { choice: *choice, marks, fresh: footprint.fresh }
    }
}
