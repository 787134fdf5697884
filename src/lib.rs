//! Predicting which road segments will have crashes, and comparing predictions honestly.

pub mod core;
