//! Draws a player's linked list as its own process walked it, and what its latest write changed.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::Widget;

use super::scene::Scene;
use crate::games::table::{ListNode, Seat, Walk};
use crate::support::terminal::theme::{AMBER, RED, footer, panel};

const LABELS: [&str; 4] = ["address  ", "card     ", "next     ", "prev     "];
pub const HEIGHT: u16 = LABELS.len() as u16 + 2;
const WIDEST_COLUMN: usize = 10;

#[derive(Default)]
pub struct WalkedList {
    /// `None` until the process has walked it.
    length: Option<usize>,
    nodes: Vec<ListNode>,
    /// The walk before.
    earlier: Vec<ListNode>,
}

#[derive(Clone, Copy)]
enum Column {
    Node(ListNode),
    /// A node that has just left, in the place that it had.
    Freed(ListNode),
    /// The middle of a long list.
    Gap,
}

impl WalkedList {
    pub fn update(&mut self, Walk { length, nodes }: Walk) {
        self.length = Some(length);
        self.earlier = std::mem::replace(&mut self.nodes, nodes);
    }

    pub fn draw<S: Scene>(&self, scene: &S, owner: Seat, area: Rect, buffer: &mut Buffer) {
        let title = format!("The list in {owner}'s own memory");
        let Some(length) = self.length else {
            let inside = panel(&title, area, buffer);
            return "Its process has not walked it yet.".dim().render(inside, buffer);
        };
        let end =
            |node: Option<&ListNode>| node.map_or("null".into(), |it| format!("{:#x}", it.address));
        let (head, tail) = (end(self.nodes.first()), end(self.nodes.last()));
        let inside = panel(&format!("{title}: head {head}, tail {tail}"), area, buffer);
        footer(untaken_line(&scene.untaken(owner, length), S::face), area, buffer);
        let columns = self.columns();
        if columns.is_empty() {
            return "It is empty.".dim().render(inside, buffer);
        }
        let room = usize::from(inside.width) - LABELS[0].len();
        let width = (room / columns.len()).min(WIDEST_COLUMN);
        let mut rows = LABELS.map(|label| Line::from(label.dim()));
        for (index, &column) in columns.iter().enumerate() {
            for (row, cell) in rows.iter_mut().zip(self.cells(column, S::face, width)) {
                let spare = width.saturating_sub(cell.width() + 1);
                row.extend([
                    " ".repeat(spare / 2).into(),
                    cell,
                    " ".repeat(spare - spare / 2).into(),
                ]);
            }
            let is_linked = matches!(columns[index..], [Column::Node(_), Column::Node(_), ..]);
            let joints = [" ", if is_linked { "↔" } else { " " }, " ", " "];
            rows.iter_mut().zip(joints).for_each(|(row, joint)| row.push_span(joint));
        }
        Text::from_iter(rows).render(inside, buffer);
    }

    fn columns(&self) -> Vec<Column> {
        let mut columns = Vec::new();
        for (index, &node) in self.nodes.iter().enumerate() {
            columns.push(Column::Node(node));
            if self.nodes.get(index + 1).is_some_and(|shown| shown.address != node.next) {
                columns.push(Column::Gap);
            }
        }
        if let Some(freed) = self.freed() {
            let is_next =
                |it: &Column| matches!(it, Column::Node(node) if node.address == freed.next);
            let place = columns.iter().position(is_next).unwrap_or(columns.len());
            columns.insert(if freed.prev == 0 { 0 } else { place }, Column::Freed(freed));
        }
        columns
    }

    /// The node that the latest write has freed. A node can also drop out of sight, into the middle
    /// of a long list. So it counts as freed only if it was the tail, or its successor has moved up.
    fn freed(&self) -> Option<ListNode> {
        let has_left = |old: &&ListNode| {
            let has_moved_up = |it: &ListNode| it.address == old.next && it.prev == old.prev;
            !self.nodes.iter().any(|node| is_same(node, old))
                && (old.next == 0 || self.nodes.iter().any(has_moved_up))
        };
        self.earlier.iter().find(has_left).copied()
    }

    /// One for each of [`LABELS`].
    fn cells(
        &self,
        column: Column,
        face: fn(u32) -> Span<'static>,
        width: usize,
    ) -> [Span<'static>; 4] {
        let pointer = |address: usize| match format!("{address:012x}") {
            _ if address == 0 => "null".to_owned(),
            digits => format!("…{}", &digits[digits.len() - width.saturating_sub(3)..]),
        };
        let boxed = |card: Span<'static>| match card.width() + "[] ".len() {
            needed if needed > width => card.bold(),
            _ => Span::styled(format!("[{}]", card.content), card.style.bold()),
        };
        match column {
            Column::Gap => ["", "…", "", ""].map(Span::from),
            Column::Freed(node) => {
                let card = boxed(face(node.card)).reversed();
                [pointer(node.address).dim(), card, "freed".fg(RED).bold(), "".into()]
            }
            Column::Node(node) => {
                let before = self.earlier.iter().find(|old| is_same(old, &node));
                let link = |of: fn(&ListNode) -> usize| {
                    let has_changed = before.is_some_and(|old| of(old) != of(&node));
                    let style = if has_changed {
                        Style::new().fg(AMBER).bold()
                    } else {
                        Style::new().dim()
                    };
                    Span::styled(pointer(of(&node)), style)
                };
                let [next, prev] = [link(|node| node.next), link(|node| node.prev)];
                [pointer(node.address).into(), boxed(face(node.card)), next, prev]
            }
        }
    }
}

/// Names the cards that are the player's but not yet in its list. It is empty if there are none.
fn untaken_line(cards: &[u32], face: fn(u32) -> Span<'static>) -> Line<'static> {
    const SHOWN: usize = 13;
    if cards.is_empty() {
        return Line::default();
    }
    let mut line = Line::from(" Still in shared memory, until its next turn: ");
    line.extend(cards.iter().take(SHOWN).flat_map(|&card| [face(card).bold(), " ".into()]));
    if cards.len() > SHOWN {
        line.push_span(format!("and {} more ", cards.len() - SHOWN));
    }
    line.not_dim()
}

/// The allocator gives a freed address to the next node.
fn is_same(one: &ListNode, other: &ListNode) -> bool {
    (one.address, one.card) == (other.address, other.card)
}
