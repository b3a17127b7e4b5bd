//! Runs a command in a pseudo-terminal, presses keys, and prints the screen as SVG.
//!
//! Usage: picture COLUMNS ROWS dark|light COMMAND [KEYS...]
//! The first keys should pause the game. Each group is pressed once the screen is still.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/programs/support/terminal.rs"]
mod terminal;

use std::env;
use std::process::ExitCode;

use terminal::Terminal;
use vt100::{Cell, Color};

const CELL_WIDTH: u16 = 9;
const CELL_HEIGHT: u16 = 18;
const MARGIN: u16 = 10;

#[derive(Clone, Copy)]
struct Palette {
    ink: &'static str,
    paper: &'static str,
}

fn main() -> ExitCode {
    let args: Vec<String> = env::args().skip(1).collect();
    match picture(&args) {
        Some(svg) => println!("{svg}"),
        None => {
            eprintln!("usage: picture COLUMNS ROWS dark|light COMMAND [KEYS...]");
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}

fn picture(args: &[String]) -> Option<String> {
    let [columns, rows, background, command, keys @ ..] = args else { return None };
    let (columns, rows): (u16, u16) = (columns.parse().ok()?, rows.parse().ok()?);
    let palette = match background.as_str() {
        "dark" => Palette { ink: "#dcdcdc", paper: "#16181d" },
        "light" => Palette { ink: "#1c1c1c", paper: "#ffffff" },
        _ => return None,
    };
    let mut terminal =
        Terminal::open(&format!("exec env {command}"), &env::var("PATH").ok()?, (columns, rows));
    terminal.expect("Processes");
    for group in keys {
        terminal.press(group);
        terminal.settle();
    }
    let (width, height) = (columns * CELL_WIDTH + 2 * MARGIN, rows * CELL_HEIGHT + 2 * MARGIN);
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' \
         font-family='DejaVu Sans Mono' font-size='15'><rect width='100%' height='100%' fill='{}'/>",
        palette.paper
    );
    for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column))) {
        let corner = (MARGIN + column * CELL_WIDTH, MARGIN + row * CELL_HEIGHT);
        svg += &draw(terminal.screen().cell(row, column)?, corner, palette);
    }
    Some(svg + "</svg>")
}

fn draw(cell: &Cell, (x, y): (u16, u16), palette: Palette) -> String {
    let mut ink = match cell.fgcolor() {
        Color::Idx(index @ 16..=231) => {
            let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
            let [red, green, blue] = [36, 6, 1].map(|unit| level((index - 16) / unit % 6));
            format!("#{red:02x}{green:02x}{blue:02x}")
        }
        _ => palette.ink.to_owned(),
    };
    let mut svg = String::new();
    if cell.inverse() {
        svg = format!(
            "<rect x='{x}' y='{y}' width='{CELL_WIDTH}' height='{CELL_HEIGHT}' fill='{ink}'/>"
        );
        ink = palette.paper.to_owned();
    }
    if let Some(symbol) = cell.contents().chars().find(|&symbol| symbol != ' ') {
        let weight = if cell.bold() { "bold" } else { "normal" };
        let (baseline, opacity, code) =
            (y + 14, if cell.dim() { 0.55 } else { 1.0 }, u32::from(symbol));
        svg += &format!(
            "<text x='{x}' y='{baseline}' fill='{ink}' font-weight='{weight}' opacity='{opacity}'>&#{code};</text>"
        );
    }
    svg
}
