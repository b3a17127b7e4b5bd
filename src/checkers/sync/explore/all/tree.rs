//! The choices that have been made, and those that are yet to be. A node lives for as long as a
//! branch below it is to be tried.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashSet, VecDeque};
use std::iter::successors;
use std::rc::Rc;

use super::transition::{Sleeper, SleeperUses, Transition};
use crate::checkers::sync::model::step::Choice;

/// With more, the search turns to the deepest branches, which frees nodes.
const MOST_NODES: usize = 300_000;
const MOST_SHARED_USES: usize = 50_000;

/// A state of the program, by the choices that lead to it.
pub struct Node {
    parent: Option<Branch>,
    /// A hash of what is on offer there.
    pub signature: u64,
    /// How often the way to it leaves the choice that a walk would make by itself.
    deviations: u32,
    /// The choices that have been tried, in the order in which they were begun.
    tried: RefCell<Vec<Sleeper>>,
    planned: RefCell<Vec<Choice>>,
    node_count: Rc<Cell<usize>>,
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
    uses: HashSet<SleeperUses>,
    node_count: Rc<Cell<usize>>,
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
        self.node_count.update(|it| it - 1);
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

    /// The branches of its node that were begun before it.
    pub fn elders(&self) -> Vec<Sleeper> {
        self.node.tried.borrow().iter().take_while(|it| it.choice != self.choice).cloned().collect()
    }

    pub fn deviations(&self) -> u32 {
        let is_first = self.node.tried.borrow().first().is_some_and(|it| it.choice == self.choice);
        self.node.deviations + u32::from(!is_first)
    }
}

impl Tree {
    /// Gives the node before each transition. The first transitions have followed `path`.
    pub fn grow(&mut self, path: Vec<Branch>, transitions: &[Transition]) -> Vec<Rc<Node>> {
        let (mut nodes, mut parent) = (Vec::new(), None::<Branch>);
        for (index, transition) in transitions.iter().enumerate() {
            let node = path.get(index).map_or_else(
                || self.node(parent.take(), transition.signature),
                |it| Rc::clone(&it.node),
            );
            if index + 1 >= path.len() {
                node.planned.borrow_mut().retain(|&it| it != transition.choice);
                let mut tried = node.tried.borrow_mut();
                tried.reserve_exact(1);
                tried.push(self.sleeper(transition));
            }
            parent = Some(Branch { node: Rc::clone(&node), choice: transition.choice });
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
        let has_room = self.node_count.get() < MOST_NODES;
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
        self.node_count.update(|it| it + 1);
        let (deviations, node_count) =
            (parent.as_ref().map_or(0, Branch::deviations), Rc::clone(&self.node_count));
        Rc::new(Node {
            parent,
            signature,
            deviations,
            tried: RefCell::default(),
            planned: RefCell::default(),
            node_count,
        })
    }

    fn sleeper(&mut self, Transition { choice, footprint, .. }: &Transition) -> Sleeper {
        let uses = SleeperUses::from_iter(
            footprint.effects.iter().map(|it| (it.object.blurred(footprint.fresh), it.how)),
        );
        if self.uses.len() == MOST_SHARED_USES {
            self.uses.clear();
        }
        let uses = self.uses.get(&uses).cloned().unwrap_or(uses);
        self.uses.insert(Rc::clone(&uses));
        Sleeper { choice: *choice, uses, fresh: footprint.fresh }
    }
}
