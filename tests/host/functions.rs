//! Rust functions that scripts call.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rusty_fork::rusty_fork_test;
use steelyard::host::FunctionResult;

use crate::{exception, host_with};

#[derive(serde::Deserialize)]
struct Parcel {
    grams: u32,
}

const RUN: &str = "def run(code) = eval(code)";

rusty_fork_test! {
    #[test]
    fn a_script_calls_rust_from_any_thread() {
        let host = host_with(RUN);
        let calls = Arc::new(AtomicU32::new(0));
        let counter = calls.clone();
        host.expose("tick", move || Ok(counter.fetch_add(1, Relaxed))).unwrap();
        host.expose("Shop::Post.cost", |zone: String, parcel: Parcel| Ok((zone, parcel.grams * 2))).unwrap();
        let cost: (String, u32) = host.call("run", ("Shop::Post.cost(:eu, grams: 4)",)).unwrap();
        assert_eq!(cost, ("eu".into(), 8));
        host.call::<()>("run", ("GC.start; Array.new(4) { Thread.new { tick } }.each(&:join)",)).unwrap();
        assert_eq!(calls.load(Relaxed), 4);
    }

    #[test]
    fn errors_and_wrong_arguments_are_exceptions() {
        let host = host_with(RUN);
        host.expose("parse", |text: String| Ok(text.parse::<i32>()?)).unwrap();
        let raised = |code| {
            let raised = exception(host.call::<()>("run", (code,)));
            format!("{}: {}", raised.class, raised.message)
        };
        assert_eq!(raised("parse('x')"), "Steelyard::HostError: invalid digit found in string");
        assert_eq!(raised("parse"), "ArgumentError: wrong number of arguments to parse (given 0, expected 1)");
        assert_eq!(raised("parse(1)"), "TypeError: argument 1 of parse: invalid type: integer `1`, expected a string");
    }

    #[test]
    fn a_panic_is_an_exception_that_a_script_can_rescue() {
        let host = host_with(RUN);
        host.expose("boom", |n: u8| -> FunctionResult<()> { panic!("at {n}") }).unwrap();
        let rescued = "begin; boom(1); rescue Steelyard::Panic => e; e.message; end";
        assert_eq!(host.call::<String>("run", (rescued,)).unwrap(), "boom panicked: at 1");
        assert_eq!(exception(host.call::<()>("boom", (2,))).class, "Steelyard::Panic");
    }
}
