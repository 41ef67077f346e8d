//! Tests of the product as users meet it: the command, the plugin and the library.

mod support;
