//! The engine, from a document to a searched output. One binary, because each takes long to link.

mod cases;
mod decisions;
mod evidence;
mod features;
mod fixtures;
mod learning;
mod links;
mod queries;
mod search;
mod wholes;
