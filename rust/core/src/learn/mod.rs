//! The arithmetic of learning. The loops that drive it are in Python.

pub mod classifier;
pub mod working_set;
