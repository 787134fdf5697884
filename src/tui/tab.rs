//! The names of the screens.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tab {
    Datasets,
    Launch,
    Runs,
    Results,
    Map,
    Log,
}

impl Tab {
    /// Numbered from one in this order.
    pub const ALL: [Self; 6] =
        [Self::Datasets, Self::Launch, Self::Runs, Self::Results, Self::Map, Self::Log];

    pub fn name(self) -> String {
        format!("{self:?}")
    }
}
