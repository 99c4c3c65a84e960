//! The `steelyard` binary: the whole command line, with the Ruby VM inside.
#![no_main]

steelyard::c_main!(steelyard::host::binary::main);
