//! Lines in braille, two dots across and four down in each cell. It is made for hundreds of
//! thousands of lines a frame, most of them within one dot.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

/// By row and then column.
const BITS: [[u8; 2]; 4] = [[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]];

/// A cell has one style, so it shows only the dots of the last layer that touched it.
pub struct Dots {
    area: Rect,
    size: [f32; 2],
    /// Each cell's layer, counted from one, and its dots.
    cells: Vec<(u8, u8)>,
    styles: Vec<Style>,
}

impl Dots {
    pub fn new(area: Rect) -> Self {
        Self {
            area,
            size: [2.0 * f32::from(area.width), 4.0 * f32::from(area.height)],
            cells: vec![(0, 0); area.area() as usize],
            styles: Vec::new(),
        }
    }

    /// Starts a layer over the earlier ones. After 255, the last one goes on.
    pub fn begin(&mut self, style: Style) {
        if self.styles.len() < u8::MAX.into() {
            self.styles.push(style);
        }
    }

    fn holds(&self, point: [f32; 2]) -> bool {
        (0..2).all(|axis| point[axis] >= 0.0 && point[axis] < self.size[axis])
    }

    /// Points are in dots from the top left, and may lie outside.
    pub fn line(&mut self, from: [f32; 2], to: [f32; 2]) {
        let span = [to[0] - from[0], to[1] - from[1]];
        let mut first = 0.0f32;
        let mut last = 1.0f32;
        if (0..2).any(|axis| from[axis].max(to[axis]) < 0.0 || from[axis].min(to[axis]) >= self.size[axis]) {
            return;
        }
        let length = span[0].abs().max(span[1].abs());
        if length < 1.0 {
            return self.set(from);
        }
        for axis in (0..2).filter(|&axis| span[axis] != 0.0) {
            let [enters, leaves] = [0.0, self.size[axis]].map(|edge| (edge - from[axis]) / span[axis]);
            first = first.max(enters.min(leaves));
            last = last.min(enters.max(leaves));
        }
        let steps = ((last - first) * length) as u32 + 1;
        for along in (0..=steps).map(|step| first + (last - first) * step as f32 / steps as f32) {
            self.set([from[0] + along * span[0], from[1] + along * span[1]]);
        }
    }

    fn set(&mut self, point: [f32; 2]) {
        if self.holds(point) {
            let [x, y] = point.map(|dots| dots as usize);
            let layer = self.styles.len() as u8;
            let cell = &mut self.cells[y / 4 * usize::from(self.area.width) + x / 2];
            *cell = (layer, BITS[y % 4][x % 2] | if cell.0 == layer { cell.1 } else { 0 });
        }
    }

    pub fn render(&self, buffer: &mut Buffer) {
        for (place, &(layer, dots)) in
            self.area.positions().zip(&self.cells).filter(|(_, (layer, _))| *layer > 0)
        {
            buffer[place]
                .set_char(char::from_u32(0x2800 + u32::from(dots)).unwrap_or(' '))
                .set_style(self.styles[usize::from(layer) - 1]);
        }
    }

    /// Writes a symbol in the cell that holds a point.
    pub fn mark(&self, buffer: &mut Buffer, point: [f32; 2], symbol: char, style: Style) {
        if self.holds(point) {
            buffer[(self.area.x + point[0] as u16 / 2, self.area.y + point[1] as u16 / 4)]
                .set_char(symbol)
                .set_style(style);
        }
    }
}
