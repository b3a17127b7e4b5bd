//! A lesson's whole screen: the challenge, the source, the table, the processes and the verdict.

use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Text};
use ratatui::widgets::Widget;

use super::lesson_panels::{draw_cards, draw_processes, draw_semaphores, table_title, whose_turn};
use super::listing;
use super::trick_table::TrickTable;
use crate::games::lessons::{Round, State, Verdict};
use crate::games::trick::team::Player;
use crate::games::view::lesson::phrases::{Speech, Teacher};
use crate::support::terminal::chrome::Chrome;
use crate::support::terminal::stepping::{self, Status};
use crate::support::terminal::tempo::Tempo;
use crate::support::terminal::theme::{GREEN, RED, WIDE, panel};
use crate::support::text::wrapped;

const KEYS: [(&str, &str); 6] = [
    ("↑↓ 0-3", "select"),
    ("Enter", "step"),
    ("Backspace", "back"),
    ("r", "restart"),
    ("Space", "auto"),
    ("q", "quit"),
];
const KEYS_IN_FULL: [(&str, &str); 7] = [
    ("↑↓ 0-3", "select"),
    ("Enter", "let it step"),
    ("Backspace", "step back"),
    ("r", "start again"),
    ("Space", "let the seed choose"),
    ("+-", "speed"),
    ("q", "quit"),
];
const KEYS_AT_THE_END: [(&str, &str); 3] =
    [("Backspace", "step back"), ("r", "start again"), ("q", "quit")];
const CALLS: &str = "\
wait        sem_wait: sleeps while it is 0, then takes 1
post        sem_post: adds 1, which wakes a sleeper
look        reads the shared table
write_card  plays into the place that was free at the look";
/// Four rows, one for each player, in a box.
const BOX_HEIGHT: u16 = 6;

pub struct LessonFrame<'a> {
    pub round: &'a Round,
    pub teacher: Teacher,
    pub tempo: &'a Tempo,
    pub selected: Player,
    pub was_refused: bool,
}

impl LessonFrame<'_> {
    pub fn draw(&self, screen: Rect, buffer: &mut Buffer) {
        let verdict = self.round.record.verdict.as_ref();
        let keys: &[_] = match verdict {
            Some(_) => &KEYS_AT_THE_END,
            None if screen.width >= WIDE => &KEYS_IN_FULL,
            None => &KEYS,
        };
        let chrome = Chrome { title: self.teacher.title(), status: self.status().into(), keys };
        let Some(area) = chrome.draw(screen, buffer) else { return };
        let is_large = stepping::is_large(screen);
        let verdict = verdict.map(|verdict| self.verdict(verdict, area.width, is_large));
        let verdict_height = verdict.as_ref().map_or(0, |(_, text)| text.height() as u16 + 2);
        let [rest, bottom] = Layout::vertical([Fill(1), Length(verdict_height)]).areas(area);
        match verdict {
            _ if is_large => self.draw_large(rest, buffer),
            Some(_) => self.draw_workbench(rest, buffer),
            None => self.draw_small(rest, buffer),
        }
        if let Some((headline, text)) = verdict {
            text.render(panel(headline, bottom, buffer), buffer);
        }
    }

    fn draw_small(&self, area: Rect, buffer: &mut Buffer) {
        let rows = [Length(2), Fill(1), Length(BOX_HEIGHT), Length(1)];
        let [challenge, workbench, processes, caption] = Layout::vertical(rows).areas(area);
        self.challenge().render(challenge, buffer);
        self.draw_workbench(workbench, buffer);
        draw_processes(self.round, self.selected, processes, buffer);
        self.caption().render(caption, buffer);
    }

    /// The source, with the cards and the semaphores beside it.
    fn draw_workbench(&self, area: Rect, buffer: &mut Buffer) {
        let [source, side] = Layout::horizontal([Length(listing::WIDTH), Fill(1)]).areas(area);
        listing::draw(self.round, self.selected, source, buffer);
        // Beside a verdict there may be room for only one. If all sleep, the semaphores say more.
        let cards_height = match side.height {
            height if height >= 2 * BOX_HEIGHT => BOX_HEIGHT,
            _ if self.round.ready().next().is_none() => 0,
            height => height,
        };
        let rows = [Length(cards_height), Fill(1)];
        let [cards, semaphores] = Layout::vertical(rows).areas(side);
        draw_cards(self.round, cards, buffer);
        draw_semaphores(self.round, semaphores, buffer);
    }

    fn draw_large(&self, area: Rect, buffer: &mut Buffer) {
        let [challenge, rest] = Layout::vertical([Length(2), Fill(1)]).areas(area);
        self.challenge().render(challenge, buffer);
        let [left, right] = Layout::horizontal([Length(listing::WIDTH + 8), Fill(1)]).areas(rest);
        let rows =
            [Length(listing::height(self.round)), Length(BOX_HEIGHT), Length(BOX_HEIGHT), Fill(1)];
        let [source, processes, semaphores, legend] = Layout::vertical(rows).areas(left);
        listing::draw(self.round, self.selected, source, buffer);
        draw_processes(self.round, self.selected, processes, buffer);
        draw_semaphores(self.round, semaphores, buffer);
        if legend.height >= BOX_HEIGHT {
            Text::from(CALLS).render(panel("The calls", legend, buffer), buffer);
        }

        let [table, steps] = Layout::vertical([Length(16), Fill(1)]).areas(right);
        let plays = self.round.record.on_the_table();
        let (hands, caption) = (self.round.record.hands, whose_turn(self.round).into());
        TrickTable { hands, plays, dealer: None, opener: None, processes: None, caption }
            .draw(panel(&table_title(self.round), table, buffer), buffer);
        self.draw_steps(steps, buffer);
    }

    fn status(&self) -> Status {
        match self.round.record.verdict {
            Some(Verdict::EndedWell(_)) => Status::EndedWell,
            Some(Verdict::Failed { .. }) => Status::Bug,
            None if self.tempo.is_paused() => Status::Paused,
            None => Status::Playing("the seed chooses"),
        }
    }

    fn challenge(&self) -> Text<'static> {
        stepping::challenge(self.round.lesson.idea, self.round.lesson.challenge)
    }

    /// What has just happened.
    fn caption(&self) -> Line<'static> {
        self.refusal().unwrap_or_else(|| match self.round.record.steps.last() {
            Some(step) => {
                let did = self.teacher.action(step.action);
                format!(" Step {}: player-{} {did}", step.number, step.player).bold().into()
            }
            None => stepping::FIRST_CAPTION.into(),
        })
    }

    fn refusal(&self) -> Option<Line<'static>> {
        let why = match self.round.process(self.selected).state {
            State::Asleep(sem) => format!("sleeps until somebody posts {sem}"),
            _ => "has played all its cards".to_owned(),
        };
        self.was_refused
            .then(|| format!(" player-{} {why}. Select another.", self.selected).fg(RED).into())
    }

    fn draw_steps(&self, area: Rect, buffer: &mut Buffer) {
        let inside = panel("Steps", area, buffer);
        let steps = &self.round.record.steps;
        let mut lines: Vec<Line<'_>> = Vec::new();
        lines.extend(self.refusal().or_else(|| steps.is_empty().then(|| self.caption())));
        let latest = steps.iter().rev().take(inside.height.into());
        lines.extend(latest.map(|&step| match self.teacher.step(step) {
            line if step.number == steps.len() => line.bold().into(),
            line => Line::from(line),
        }));
        lines.truncate(inside.height.into());
        Text::from_iter(lines.into_iter().rev()).render(inside, buffer);
    }

    /// The headline, and what stands under it.
    fn verdict(
        &self,
        verdict: &Verdict,
        width: u16,
        is_large: bool,
    ) -> (&'static str, Text<'static>) {
        let Speech { headline, what_happened, evidence, advice } = self.teacher.speech(verdict);
        let colour = if matches!(verdict, Verdict::Failed { .. }) { RED } else { GREEN };
        let paragraph = |text: &str, style: Style| {
            wrapped(text, usize::from(width) - 4).into_iter().map(move |it| Line::styled(it, style))
        };
        let mut text = Text::from_iter(paragraph(&what_happened, Style::new().fg(colour).bold()));
        text.extend(evidence);
        text.extend(is_large.then(Line::default));
        text.extend(paragraph(&advice, Style::new().bold()));
        (headline, text)
    }
}
