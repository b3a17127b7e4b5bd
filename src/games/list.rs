//! A doubly-linked list on raw pointers, behind a safe API. Every hand and every pile is one.
//!
//! One invariant carries all the `unsafe` here: each pointer in `head`, `tail`, `prev` or `next`
//! is null or points to a node that this list alone owns. [`List::link`] is the only place that
//! allocates a node, and [`List::unlink`] the only one that frees it.

use std::marker::PhantomData;
use std::ptr;

pub struct List<T> {
    head: *mut Node<T>,
    tail: *mut Node<T>,
    len: usize,
    owns: PhantomData<Box<Node<T>>>,
}

struct Node<T> {
    prev: *mut Node<T>,
    next: *mut Node<T>,
    value: T,
}

impl<T> List<T> {
    pub const fn new() -> Self {
        Self { head: ptr::null_mut(), tail: ptr::null_mut(), len: 0, owns: PhantomData }
    }

    pub const fn len(&self) -> usize {
        self.len
    }

    pub const fn is_empty(&self) -> bool {
        self.head.is_null()
    }

    pub fn push_front(&mut self, value: T) {
        // SAFETY: nothing comes before the head.
        unsafe { self.link(ptr::null_mut(), value, self.head) }
    }

    pub fn push_back(&mut self, value: T) {
        // SAFETY: nothing comes after the tail.
        unsafe { self.link(self.tail, value, ptr::null_mut()) }
    }

    pub fn pop_front(&mut self) -> Option<T> {
        // SAFETY: the head is null or one of our nodes.
        unsafe { self.unlink(self.head) }
    }

    pub fn pop_back(&mut self) -> Option<T> {
        // SAFETY: the tail is null or one of our nodes.
        unsafe { self.unlink(self.tail) }
    }

    /// Takes out the first value that equals `wanted`.
    pub fn remove(&mut self, wanted: &T) -> Option<T>
    where
        T: PartialEq,
    {
        let mut node = self.head;
        // SAFETY: following `next` from the head yields only our nodes, then null.
        unsafe {
            while !node.is_null() && (*node).value != *wanted {
                node = (*node).next;
            }
            self.unlink(node)
        }
    }

    pub fn iter(&self) -> Iter<'_, T> {
        Iter { node: self.head, borrows: PhantomData }
    }

    /// Walks the list from either end, and tells where each node lies and what it points to.
    pub fn nodes(&self) -> Nodes<'_, T> {
        Nodes { front: self.head, back: self.tail, borrows: PhantomData }
    }

    /// Puts `value` in a new node between `prev` and `next`.
    ///
    /// # Safety
    /// `prev` and `next` are neighbours in this list, where null stands for the end on that side.
    unsafe fn link(&mut self, prev: *mut Node<T>, value: T, next: *mut Node<T>) {
        let node = Box::into_raw(Box::new(Node { prev, next, value }));
        self.len += 1;
        // SAFETY: the caller vouches for the neighbours.
        unsafe {
            *self.next_of(prev) = node;
            *self.prev_of(next) = node;
        }
    }

    /// Frees `node`, joins its neighbours and returns its value.
    ///
    /// # Safety
    /// `node` is null or belongs to this list.
    unsafe fn unlink(&mut self, node: *mut Node<T>) -> Option<T> {
        if node.is_null() {
            return None;
        }
        self.len -= 1;
        // SAFETY: `link` made the node from a box, and its neighbours are null or ours. The two
        // links overwritten here are the only pointers to it, so it is freed once.
        unsafe {
            let Node { prev, next, value } = *Box::from_raw(node);
            debug_assert!(*self.next_of(prev) == node && *self.prev_of(next) == node);
            *self.next_of(prev) = next;
            *self.prev_of(next) = prev;
            Some(value)
        }
    }

    /// The `next` field of `node`. For null, which stands before the first node, that is `head`.
    ///
    /// # Safety
    /// `node` is null or belongs to this list.
    unsafe fn next_of(&mut self, node: *mut Node<T>) -> &mut *mut Node<T> {
        // SAFETY: our nodes are alive, and `&mut self` rules out any other reference to them.
        unsafe { node.as_mut() }.map_or(&mut self.head, |node| &mut node.next)
    }

    /// The `prev` field of `node`. For null, which stands after the last node, that is `tail`.
    ///
    /// # Safety
    /// `node` is null or belongs to this list.
    unsafe fn prev_of(&mut self, node: *mut Node<T>) -> &mut *mut Node<T> {
        // SAFETY: as in `next_of`.
        unsafe { node.as_mut() }.map_or(&mut self.tail, |node| &mut node.prev)
    }
}

impl<T> Drop for List<T> {
    // A loop, since recursion would overflow the stack on a long list.
    fn drop(&mut self) {
        while self.pop_front().is_some() {}
    }
}

impl<T> FromIterator<T> for List<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        let mut list = Self::new();
        values.into_iter().for_each(|value| list.push_back(value));
        list
    }
}

/// Walks a list from front to back.
pub struct Iter<'a, T> {
    node: *const Node<T>,
    borrows: PhantomData<&'a List<T>>,
}

impl<'a, T> Iterator for Iter<'a, T> {
    type Item = &'a T;

    fn next(&mut self) -> Option<&'a T> {
        // SAFETY: the node is null or belongs to a list that is borrowed, so unchanged, for `'a`.
        let node = unsafe { self.node.as_ref() }?;
        self.node = node.next;
        Some(&node.value)
    }
}

/// A node with its pointers as plain numbers, null as 0.
pub struct NodeView<'a, T> {
    pub address: usize,
    pub prev: usize,
    pub next: usize,
    pub value: &'a T,
}

/// The nodes from `front` to `back`. Both are null once none is left.
pub struct Nodes<'a, T> {
    front: *const Node<T>,
    back: *const Node<T>,
    borrows: PhantomData<&'a List<T>>,
}

impl<'a, T> Nodes<'a, T> {
    /// Takes the node at one end off the walk. `end` is `front` or `back`.
    fn take_end(&mut self, end: *const Node<T>) -> Option<NodeView<'a, T>> {
        // SAFETY: as in `Iter::next`.
        let Node { prev, next, value } = unsafe { end.as_ref() }?;
        if self.front == self.back {
            (self.front, self.back) = (ptr::null(), ptr::null());
        } else if end == self.front {
            self.front = *next;
        } else {
            self.back = *prev;
        }
        Some(NodeView { address: end.addr(), prev: prev.addr(), next: next.addr(), value })
    }
}

impl<'a, T> Iterator for Nodes<'a, T> {
    type Item = NodeView<'a, T>;

    fn next(&mut self) -> Option<Self::Item> {
        self.take_end(self.front)
    }
}

impl<T> DoubleEndedIterator for Nodes<'_, T> {
    fn next_back(&mut self) -> Option<Self::Item> {
        self.take_end(self.back)
    }
}

#[cfg(test)]
mod tests;
