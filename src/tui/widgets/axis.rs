//! A number line one character high.

pub struct Axis {
    low: f64,
    high: f64,
    pub marks: Vec<char>,
}

impl Axis {
    pub fn new((low, high): (f64, f64), width: usize) -> Self {
        Self { low, high, marks: vec![' '; width] }
    }

    /// Values beyond the range land on its ends.
    fn position(&self, value: f64) -> usize {
        let share = if self.high > self.low { (value - self.low) / (self.high - self.low) } else { 0.5 };
        (share.clamp(0.0, 1.0) * self.marks.len().saturating_sub(1) as f64).round() as usize
    }

    pub fn mark(&mut self, value: f64, mark: char) {
        self.span(value, value, mark);
    }

    pub fn span(&mut self, from: f64, to: f64, mark: char) {
        let from = self.position(from);
        let to = self.position(to);
        for place in self.marks.iter_mut().take(to + 1).skip(from) {
            *place = mark;
        }
    }
}
