//! Going round a list of choices.

/// The item after `current`, going round. It is the first if `current` is not among them.
pub fn after<T: PartialEq + Clone>(all: &[T], current: &T) -> Option<T> {
    all.iter().skip_while(|one| *one != current).nth(1).or(all.first()).cloned()
}

/// The item before `current`, going round.
pub fn before<T: PartialEq + Clone>(all: &[T], current: &T) -> Option<T> {
    all.iter().rev().skip_while(|one| *one != current).nth(1).or(all.last()).cloned()
}
