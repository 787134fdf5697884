//! A sample as its distinct values, each with its weight. One sort serves every metric.

/// From the highest value down.
#[derive(Clone, Debug)]
pub struct Histogram {
    values: Vec<f64>,
    /// The weight above each value, and then the total.
    above: Vec<f64>,
}

impl Histogram {
    /// From `(value, weight)`. The values are finite.
    pub fn new(items: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let mut items = Vec::from_iter(items);
        items.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let mut levels = Self { values: Vec::new(), above: vec![0.0] };
        for tied in items.chunk_by(|a, b| a.0 == b.0) {
            levels.values.push(tied[0].0);
            levels.above.push(levels.total() + tied.iter().map(|item| item.1).sum::<f64>());
        }
        levels
    }

    pub fn total(&self) -> f64 {
        self.above[self.above.len() - 1]
    }

    /// Each value and its weight.
    pub fn iter(&self) -> impl Iterator<Item = (f64, f64)> {
        self.values.iter().zip(self.above.windows(2)).map(|(&value, ends)| (value, ends[1] - ends[0]))
    }

    /// The weight above a value, and the weight on it.
    pub fn place(&self, value: f64) -> (f64, f64) {
        let [first, past] = [
            self.values.partition_point(|&other| other > value),
            self.values.partition_point(|&other| other >= value),
        ];
        (self.above[first], self.above[past] - self.above[first])
    }

    /// The highest value with at least `weight` on or above it, or else the lowest.
    pub fn value_at(&self, weight: f64) -> f64 {
        self.values[self.above[1..].partition_point(|&through| through < weight).min(self.values.len() - 1)]
    }
}
