//! Guided fuzzing of one of the parsers that `tests/parsers/properties.rs` lists, starting from its sample:
//!
//! ```sh
//! PARSER=types cargo fuzz run -s none parsers -- -max_total_time=60
//! ```
//!
//! What it finds belongs among the inputs of `tests/parsers/main.rs`.
#![no_main]

#[path = "../tests/parsers/properties.rs"]
mod properties;

use std::sync::LazyLock;

static PARSER: LazyLock<&properties::Parser> = LazyLock::new(|| {
    let name = std::env::var("PARSER").unwrap_or_default();
    properties::PARSERS.iter().find(|parser| parser.name == name).expect("PARSER names a parser")
});

libfuzzer_sys::fuzz_target!(|text: &str| (PARSER.holds)(text));

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let sample = PARSER.sample.as_bytes();
    if seed.is_multiple_of(1000) && sample.len() <= max_size {
        data[..sample.len()].copy_from_slice(sample);
        return sample.len();
    }
    libfuzzer_sys::fuzzer_mutate(data, size, max_size)
});
