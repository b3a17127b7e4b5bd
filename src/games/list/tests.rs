use std::collections::VecDeque;
use std::rc::Rc;

use proptest::prelude::*;

use super::List;
use crate::testing::seeded;

fn walked_backwards<T: Clone>(list: &List<T>) -> Vec<T> {
    let (mut node, mut values) = (list.tail, Vec::new());
    // SAFETY: following `prev` from the tail yields only the borrowed list's nodes, then null.
    while let Some(current) = unsafe { node.as_ref() } {
        values.push(current.value.clone());
        node = current.prev;
    }
    values
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn behaves_like_a_deque_and_drops_each_value_once(
        operations in prop::collection::vec((0..7u8, 0..6u8), 0..200),
    ) {
        let alive = Rc::new(());
        let (mut list, mut model) = (List::new(), VecDeque::new());
        for (operation, key) in operations {
            match operation {
                0 | 1 => {
                    list.push_front((key, alive.clone()));
                    model.push_front(key);
                }
                2 | 3 => {
                    list.push_back((key, alive.clone()));
                    model.push_back(key);
                }
                4 => prop_assert_eq!(list.pop_front().map(|value| value.0), model.pop_front()),
                5 => prop_assert_eq!(list.pop_back().map(|value| value.0), model.pop_back()),
                _ => {
                    let index = model.iter().position(|&other| other == key);
                    let removed = list.remove(&(key, Rc::new(()))).map(|value| value.0);
                    prop_assert_eq!(removed, index.and_then(|index| model.remove(index)));
                }
            }
            prop_assert!(list.iter().map(|value| &value.0).eq(&model));
            prop_assert!(walked_backwards(&list).iter().rev().map(|value| &value.0).eq(&model));
            let nodes = Vec::from_iter(list.nodes());
            prop_assert!(nodes.iter().map(|node| &node.value.0).eq(&model));
            prop_assert!(nodes.windows(2).all(|it| it[0].next == it[1].address && it[1].prev == it[0].address));
            let mut from_both_ends = list.nodes();
            let front = from_both_ends.by_ref().take(key.into()).count();
            prop_assert!(from_both_ends.rev().map(|node| &node.value.0).eq(model.iter().skip(front).rev()));
            prop_assert_eq!((list.len(), list.is_empty()), (model.len(), model.is_empty()));
            prop_assert_eq!(Rc::strong_count(&alive), 1 + model.len());
        }
        drop(list);
        prop_assert_eq!(Rc::strong_count(&alive), 1);
    }
}

#[test]
fn ten_million_nodes_drop_without_overflowing_the_stack() {
    let alive = Rc::new(());
    let list: List<_> = (0..10_000_000).map(|_| alive.clone()).collect();
    assert_eq!(Rc::strong_count(&alive), 10_000_001);
    drop(list);
    assert_eq!(Rc::strong_count(&alive), 1);
}
