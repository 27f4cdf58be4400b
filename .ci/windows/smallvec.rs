//! Stands in for smallvec 2, which needs a newer compiler. Only a parser's diagnostics use it.

pub type SmallVec<T, const N: usize> = Vec<T>;
