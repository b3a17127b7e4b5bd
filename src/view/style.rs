//! What the place that stdout leads to can show.

use std::fmt::Display;
use std::io::{IsTerminal, stdout};

use anstyle::{Ansi256Color, Style};

use crate::os::terminal::{is_dumb, setting};
use crate::trick::team::Team;

// Mid-tones of the 256-colour palette, which can be read on dark and on light backgrounds.
pub const RED: u8 = 167;
pub const GREEN: u8 = 35;
pub const AMBER: u8 = 172;
pub const BLUE: u8 = 32;
pub const PURPLE: u8 = 134;

pub const fn team_colour(team: Team) -> u8 {
    match team {
        Team::One => BLUE,
        Team::Two => PURPLE,
    }
}

#[derive(Clone, Copy)]
pub struct Look {
    pub colour: bool,
    pub unicode: bool,
}

impl Look {
    pub fn of_stdout() -> Self {
        // Files and pipes get the same bytes in every environment.
        if !stdout().is_terminal() {
            return Self { colour: false, unicode: true };
        }
        let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(setting);
        let locale = locale.unwrap_or_default().to_lowercase().replace('-', "");
        Self {
            colour: setting("NO_COLOR").is_none() && !is_dumb(),
            unicode: locale.contains("utf8"),
        }
    }

    pub fn paint(self, style: Style, text: impl Display) -> String {
        if self.colour { format!("{style}{text}{style:#}") } else { text.to_string() }
    }
}

pub fn coloured(colour: u8) -> Style {
    Ansi256Color(colour).on_default()
}
