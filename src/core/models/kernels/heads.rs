//! How an attention layer's channels and scores are laid out.

use super::padded;

/// A row's scores come in groups of this many heads.
pub const HEADS_AT_ONCE: usize = 4;

/// The heads' channels follow each other, and are padded together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Heads {
    pub count: usize,
    pub size: usize,
}

impl Heads {
    pub fn channels(self) -> usize {
        padded(self.count * self.size)
    }

    /// A row of scores has each head's as a source, and from this column each head's as a target.
    pub fn first_target(self) -> usize {
        self.count.next_multiple_of(HEADS_AT_ONCE)
    }

    pub fn score_width(self) -> usize {
        padded(2 * self.first_target())
    }

    /// A GPU's thread takes a piece of a row: this many channels of one head. `None` where no four divide a head.
    pub fn gpu_piece(self) -> Option<usize> {
        [16, 8, 4].into_iter().find(|&piece| self.size.is_multiple_of(piece))
    }

    /// The values that a GPU's backward pass keeps for each row: four for each piece, or else for each channel.
    pub fn gpu_notes(self) -> usize {
        4 * self.channels() / self.gpu_piece().unwrap_or(1)
    }
}
