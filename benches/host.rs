//! A checked call through `Host`, beside magnus's bare `funcall` of the same method without tags.
//!
//! Run it with `bin/cargo bench --features embed --bench host`.

use std::hint::black_box;
use std::time::Instant;

use magnus::value::ReprValue;
use magnus::{Ruby, Value};
use steelyard::Host;
use steelyard::host::{Keywords, Object};

const ROUNDS: usize = 200;
const CALLS: u32 = 5_000;

const CHECKED: &str = r#"
module Checked
  # @param a [Integer]
  # @param b [Integer]
  # @return [Integer]
  def self.add(a, b) = a + b

  # @param name [String]
  # @return [String]
  def self.same(name) = name

  # @param list [Array<Integer>]
  # @return [Integer]
  def self.size(list) = list.size

  # @param cents [Integer]
  # @param rate [Float]
  # @return [Integer]
  def self.net(cents:, rate:) = cents
end
"#;

#[derive(Clone, Copy, serde::Serialize)]
struct Sale {
    cents: i64,
    rate: f64,
}

fn time<T>(call: &impl Fn() -> T) -> f64 {
    let start = Instant::now();
    (0..CALLS).for_each(|_| drop(black_box(call())));
    start.elapsed().as_secs_f64() * 1e9 / f64::from(CALLS)
}

/// The rounds are short and take turns, so the best of each is one that nothing interrupted.
fn compare<T>(label: &str, bare: impl Fn() -> T, checked: impl Fn() -> T) {
    let rounds = (0..ROUNDS).map(|_| (time(&bare), time(&checked)));
    let (bare, checked) =
        rounds.fold((f64::MAX, f64::MAX), |best, next| (best.0.min(next.0), best.1.min(next.1)));
    println!("{label:<32} funcall {bare:>7.0} ns   Host {checked:>7.0} ns   {:>+7.0} ns", checked - bare);
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let host = Host::boot()?;
    host.load_str("checked.rb", CHECKED)?;
    host.load_str("bare.rb", &CHECKED.replace("Checked", "Bare").replace('@', ""))?;
    let ruby = Ruby::get()?;
    let bare: Value = ruby.eval("Bare").expect("it was loaded");
    let [add, same, size, net] = ["add", "same", "size", "net"].map(|name| ruby.intern(name));
    let object: Object = host.call("Checked.itself", ())?;

    let bare_add = || bare.funcall::<_, _, i64>(add, (black_box(1), 2)).unwrap();
    compare("two Integers, by name", bare_add, || host.call("Checked.add", (black_box(1), 2)).unwrap());
    compare("two Integers, on an Object", bare_add, || object.call("add", (black_box(1), 2)).unwrap());
    let checked: Value = ruby.eval("Checked").expect("it was loaded");
    compare("(the checks alone)", bare_add, || checked.funcall(add, (black_box(1), 2)).unwrap());
    compare(
        "a String, there and back",
        || bare.funcall::<_, _, String>(same, ("a short name",)).unwrap(),
        || host.call("Checked.same", ("a short name",)).unwrap(),
    );
    let sale = Sale { cents: 100, rate: 0.2 };
    let keywords = || magnus::kwargs!(&ruby, "cents" => sale.cents, "rate" => sale.rate);
    compare(
        "two keywords",
        || bare.funcall::<_, _, i64>(net, (keywords(),)).unwrap(),
        || host.call("Checked.net", (Keywords(sale),)).unwrap(),
    );
    for length in [10, 100] {
        let list: Vec<i64> = (0..length).collect();
        compare(
            &format!("an Array of {length} Integers"),
            || bare.funcall::<_, _, i64>(size, (ruby.ary_from_iter(list.iter().copied()),)).unwrap(),
            || host.call("Checked.size", (&list,)).unwrap(),
        );
    }
    Ok(())
}
