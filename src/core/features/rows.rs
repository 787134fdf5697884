//! Sharing one row of a table between the steps on which a sequence has the same value.

/// Maps each step of each sequence to a row. A sequence's rows are consecutive.
#[derive(Clone, Debug, PartialEq)]
pub struct Rows {
    pub steps: usize,
    /// The first row of each sequence, and then the row count.
    pub starts: Vec<u32>,
    /// The row at `sequence * steps + step`.
    pub at: Vec<u32>,
    /// For each row, the first `sequence * steps + step` that uses it.
    pub first_use: Vec<u32>,
}

impl Rows {
    pub fn new(steps: usize) -> Self {
        Self { steps, starts: vec![0], at: Vec::new(), first_use: Vec::new() }
    }

    /// Adds a sequence. `same` says whether two of its steps have the same value.
    pub fn push(&mut self, same: impl Fn(usize, usize) -> bool) {
        let first_row = self.first_use.len();
        let first_place = self.at.len();
        for step in 0..self.steps {
            let mut earlier = (first_row..self.first_use.len()).rev();
            let shared = earlier.find(|&row| same(self.first_use[row] as usize - first_place, step));
            self.at.push(shared.unwrap_or(self.first_use.len()) as u32);
            if shared.is_none() {
                self.first_use.push((first_place + step) as u32);
            }
        }
        self.starts.push(self.first_use.len() as u32);
    }

    /// Places another table's sequences and rows after these.
    pub fn append(&mut self, other: &Self) {
        let rows = self.first_use.len() as u32;
        let places = self.at.len() as u32;
        self.starts.extend(other.starts[1..].iter().map(|row| row + rows));
        self.at.extend(other.at.iter().map(|row| row + rows));
        self.first_use.extend(other.first_use.iter().map(|place| place + places));
    }

    pub fn sequences(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn row(&self, sequence: usize, step: usize) -> usize {
        self.at[sequence * self.steps + step] as usize
    }
}
