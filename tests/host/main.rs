//! `steelyard::Host`, as a Rust program uses it. A process boots one VM, so each test has a process of its own.

mod contracts;
mod failures;
mod functions;
mod fuzzing;
mod values;

use steelyard::Host;
use steelyard::host::{Error, Exception};

/// A host that has loaded `source` as `script.rb`.
fn host_with(source: &str) -> Host {
    let host = Host::boot().unwrap();
    host.load_str("script.rb", source).unwrap();
    host
}

#[track_caller]
fn exception<T: std::fmt::Debug>(outcome: Result<T, Error>) -> Exception {
    match outcome {
        Err(Error::Exception(exception)) => exception,
        other => panic!("expected an exception, got {other:?}"),
    }
}

#[track_caller]
fn complaint<T: std::fmt::Debug>(outcome: Result<T, Error>) -> String {
    outcome.unwrap_err().to_string()
}
