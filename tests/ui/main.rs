//! Mistakes in the registry that the build refuses.
