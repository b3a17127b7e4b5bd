//! What the place that stdout leads to can show.

use std::fmt::Display;
use std::io::{IsTerminal, stdout};

use anstyle::{Ansi256Color, Style};

use crate::support::os::terminal::{setting, stdout_has_colour};

// Mid-tones of the 256-colour palette, which can be read on dark and on light backgrounds.
pub const RED: u8 = 167;
pub const GREEN: u8 = 29;
pub const AMBER: u8 = 130;
pub const BLUE: u8 = 32;
pub const PURPLE: u8 = 134;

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
        Self { colour: stdout_has_colour(), unicode: locale.contains("utf8") }
    }

    pub fn paint(self, style: Style, text: impl Display) -> String {
        if self.colour { format!("{style}{text}{style:#}") } else { text.to_string() }
    }
}

pub fn coloured(colour: u8) -> Style {
    Ansi256Color(colour).on_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// WCAG's relative luminance of an entry in the palette's colour cube.
    fn luminance(colour: u8) -> f64 {
        let linear = |unit: u8| match (colour - 16) / unit % 6 {
            0 => 0.0,
            step => ((f64::from(55 + 40 * step) / 255.0 + 0.055) / 1.055).powf(2.4),
        };
        0.2126 * linear(36) + 0.7152 * linear(6) + 0.0722 * linear(1)
    }

    #[test]
    fn every_colour_stands_out_on_white_and_on_black() {
        for colour in [RED, GREEN, AMBER, BLUE, PURPLE] {
            let level = luminance(colour) + 0.05;
            assert!(1.05 / level > 3.5 && level / 0.05 > 3.5, "{colour}");
        }
    }
}
