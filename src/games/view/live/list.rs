//! Draws a player's linked list as its own process walked it, and what its latest write changed.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::Widget;

use crate::games::table::{ListNode, Seat};
use crate::support::terminal::theme::{AMBER, RED, footer, panel};

const LABELS: [&str; 4] = ["address  ", "card     ", "next     ", "prev     "];
pub const HEIGHT: u16 = LABELS.len() as u16 + 2;
const WIDEST_COLUMN: usize = 10;

#[derive(Default)]
pub struct WalkedList {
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
    pub fn update(&mut self, nodes: Vec<ListNode>) {
        self.earlier = std::mem::replace(&mut self.nodes, nodes);
    }

    pub fn draw(
        &self,
        owner: Seat,
        face: fn(u32) -> Span<'static>,
        area: Rect,
        buffer: &mut Buffer,
    ) {
        let end =
            |node: Option<&ListNode>| node.map_or("null".into(), |it| format!("{:#x}", it.address));
        let (head, tail) = (end(self.nodes.first()), end(self.nodes.last()));
        let title = format!("The list in {owner}'s own memory: head {head}, tail {tail}");
        let inside = panel(&title, area, buffer);
        footer(" Cards for it lie on the board until its next write ".into(), area, buffer);
        let columns = self.columns();
        if columns.is_empty() {
            return "It is empty.".dim().render(inside, buffer);
        }
        let room = usize::from(inside.width) - LABELS[0].len();
        let width = (room / columns.len()).min(WIDEST_COLUMN);
        let mut rows = LABELS.map(|label| Line::from(label.dim()));
        for (index, &column) in columns.iter().enumerate() {
            for (row, cell) in rows.iter_mut().zip(self.cells(column, face, width)) {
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

    /// A node can also drop out of sight, into the middle of a long list. One that was freed had
    /// no neighbour on one side, or its neighbours are now joined.
    fn freed(&self) -> Option<ListNode> {
        let has_left = |old: &&ListNode| {
            let was_at_an_end = old.prev == 0 || old.next == 0;
            let is_bridged = |it: &ListNode| it.address == old.prev && it.next == old.next;
            !self.nodes.iter().any(|node| is_same(node, old))
                && (was_at_an_end || self.nodes.iter().any(is_bridged))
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

/// The allocator gives a freed address to the next node.
fn is_same(one: &ListNode, other: &ListNode) -> bool {
    (one.address, one.card) == (other.address, other.card)
}
