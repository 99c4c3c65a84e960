//! A shop whose discounts are Ruby plug-ins. Each is fuzzed before it is accepted.
//!
//! Run it with `cargo run --features embed --example pricing`.

use std::error::Error;
use std::path::Path;

use steelyard::Host;
use steelyard::host::FuzzOptions;

const PLUGINS: [(&str, &str); 3] =
    [("bulk.rb", "Bulk.discount"), ("coupon.rb", "Coupon.discount"), ("staff.rb", "Staff.discount")];

/// Loads a plug-in, and fails unless `method` promises an Integer and keeps that promise.
fn vet(host: &Host, file: &Path, method: &str) -> Result<(), Box<dyn Error>> {
    let script = host.load_file(file)?;
    if script.signature(method).and_then(|declared| declared.returns()).as_deref() != Some("Integer") {
        return Err(format!("{method} must be tagged `@return [Integer]`").into());
    }
    let report = host.fuzz(&script, &FuzzOptions { seed: Some(1), ..FuzzOptions::default() })?;
    if let Some(found) = report.violations.first() {
        let call = found.reproduce.as_deref().unwrap_or(&found.method);
        return Err(format!("{call} gave {}, expected {}", found.actual, found.expected).into());
    }
    match report.methods.iter().find(|typed| !typed.called) {
        Some(untried) => Err(format!("no call of {} returned", untried.method).into()),
        None => Ok(()),
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let host = Host::boot()?;
    host.expose("Shop.coupon_percent", |code: String| Ok((code == "SPRING").then_some(5)))?;

    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/pricing/plugins");
    let mut accepted = Vec::new();
    for (file, method) in PLUGINS {
        match vet(&host, &folder.join(file), method) {
            Ok(()) => {
                println!("accepted {file}");
                accepted.push(method);
            }
            Err(why) => println!("rejected {file}: {why}"),
        }
    }

    let (cents, quantity, code) = (250, 12, "SPRING");
    let mut total = cents * quantity;
    for method in accepted {
        total -= host.call::<i64>(method, (cents, quantity, code))?;
    }
    println!("{quantity} at {cents} cents with {code}: {total} cents");
    Ok(())
}
