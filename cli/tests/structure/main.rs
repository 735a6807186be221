//! Guards on the shape of the workspace: which way imports point, and what a release made public.

mod imports;
mod module_tree;
mod released;
