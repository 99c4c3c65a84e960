//! Tells the crate which Ruby it is built for, and lets the extension find Ruby's symbols at load time.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    rb_sys_env::load()?.print_cargo_rustc_cfg();
    if std::env::var("CARGO_CFG_TARGET_OS")? == "macos" {
        println!("cargo:rustc-link-arg=-Wl,-undefined,dynamic_lookup");
    }
    Ok(())
}
