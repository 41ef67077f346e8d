//! Tests of the product as users meet it: the command, the plugin and the library.

mod bad_input;
mod command;
mod setup;
mod support;
