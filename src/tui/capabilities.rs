//! What the terminal can show. Screens draw for the best one, and each frame is adapted here.

use ratatui::buffer::Buffer;
use ratatui::style::Color;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Colours {
    Sixteen,
    Palette,
    True,
}

#[derive(Clone, Copy, Debug)]
pub struct Capabilities {
    pub colours: Colours,
    pub is_ascii: bool,
}

const STAND_INS: [(&str, char); 17] = [
    ("─╌┄━–−", '-'),
    ("│┃", '|'),
    ("╭╮╰╯┌┐└┘┼±", '+'),
    ("├", '['),
    ("┤", ']'),
    ("█■▁▂▃▄▅▆▇", '#'),
    ("·░…", '.'),
    ("●○", 'o'),
    ("✕×", 'x'),
    ("▸▶›→", '>'),
    ("‹←", '<'),
    ("↑▲", '^'),
    ("↓", 'v'),
    ("•★", '*'),
    ("\u{a0}\u{2800}", ' '),
    ("┊", ':'),
    ("◆", '@'),
];
const BASIC: [Color; 8] = [
    Color::DarkGray,
    Color::Red,
    Color::Green,
    Color::Yellow,
    Color::Blue,
    Color::Magenta,
    Color::Cyan,
    Color::Gray,
];
const CUBE_LEVELS: [u8; 6] = [0, 95, 135, 175, 215, 255];

impl Capabilities {
    pub fn detect() -> Self {
        let variable = |name: &str| {
            std::env::var(name).ok().filter(|value| !value.is_empty()).map(|value| value.to_lowercase())
        };
        let term = variable("TERM").unwrap_or_default();
        let colours = match variable("COLORTERM") {
            Some(value) if ["truecolor", "24bit"].contains(&value.as_str()) => Colours::True,
            _ if ["256", "direct", "kitty", "alacritty", "foot", "ghostty"]
                .iter()
                .any(|part| term.contains(part)) =>
            {
                Colours::Palette
            }
            _ => Colours::Sixteen,
        };
        // Containers often set no locale at all, and their terminals take UTF-8.
        let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(variable);
        let is_ascii = variable("ROADRISK_ASCII").is_some()
            || term.starts_with("vt")
            || locale.is_some_and(|locale| !locale.contains("utf"));
        Self { colours, is_ascii }
    }

    /// Users' text has passed through many widgets, so the last word on control characters is here too.
    pub fn adapt(self, buffer: &mut Buffer) {
        for cell in &mut buffer.content {
            if cell.symbol().contains(char::is_control) {
                cell.set_char(char::REPLACEMENT_CHARACTER);
            }
            if self.is_ascii && !cell.symbol().is_ascii() {
                cell.set_char(cell.symbol().chars().next().map_or('?', stand_in));
            }
            cell.fg = self.reduced(cell.fg);
        }
    }

    fn reduced(self, colour: Color) -> Color {
        let [red, green, blue] = match colour {
            Color::Rgb(red, green, blue) if self.colours < Colours::True => [red, green, blue],
            Color::Indexed(grey @ 232..) if self.colours < Colours::Palette => [8 + 10 * (grey - 232); 3],
            Color::Indexed(index @ 16..) if self.colours < Colours::Palette => {
                [36, 6, 1].map(|unit| CUBE_LEVELS[usize::from((index - 16) / unit % 6)])
            }
            Color::Indexed(index) if self.colours < Colours::Palette => return BASIC[usize::from(index % 8)],
            _ => return colour,
        };
        if self.colours == Colours::Palette {
            let level = |value: u8| {
                (0..6).min_by_key(|&level| CUBE_LEVELS[usize::from(level)].abs_diff(value)).unwrap_or(0u8)
            };
            return Color::Indexed(16 + 36 * level(red) + 6 * level(green) + level(blue));
        }
        let least = red.min(green).min(blue);
        let most = red.max(green).max(blue);
        let is_lit = |value: u8| {
            usize::from(if most - least < 40 { most > 180 } else { value > least.midpoint(most) })
        };
        BASIC[is_lit(red) + 2 * is_lit(green) + 4 * is_lit(blue)]
    }
}

fn stand_in(symbol: char) -> char {
    const UPPER_DOTS: u32 = 0b0001_1011;
    match (
        STAND_INS.iter().find(|(symbols, _)| symbols.contains(symbol)),
        u32::from(symbol).wrapping_sub(0x2800),
    ) {
        (Some((_, plain)), _) => *plain,
        (None, dots @ ..=0xff) if dots & UPPER_DOTS == 0 => '.',
        (None, dots @ ..=0xff) if dots & !UPPER_DOTS == 0 => '\'',
        (None, ..=0xff) => ':',
        _ => '?',
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_keep_their_hue_on_poorer_terminals() {
        let on = |colours, colour| Capabilities { colours, is_ascii: false }.reduced(colour);
        assert_eq!(on(Colours::Palette, Color::Rgb(250, 90, 100)), Color::Indexed(203));
        let basic = [203, 114, 221, 240].map(|index| on(Colours::Sixteen, Color::Indexed(index)));
        assert_eq!(basic, [Color::Red, Color::Green, Color::Yellow, Color::DarkGray]);
    }
}
