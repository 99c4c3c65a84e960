//! Tells the crate which Ruby it is built for, and how Ruby's symbols are found at load time. With the `embed`
//! feature it also lists the files that the program carries.

use std::env;
use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use rb_sys_env::RbEnv;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    let ruby = rb_sys_env::load()?;
    ruby.print_cargo_rustc_cfg();
    println!("cargo:rerun-if-changed=build.rs");
    if env::var("CARGO_CFG_TARGET_OS")? == "macos" {
        println!("cargo:rustc-link-arg=-Wl,-undefined,dynamic_lookup");
    }
    if env::var_os("CARGO_FEATURE_EMBED").is_some() {
        println!("cargo:rustc-link-arg=-Wl,-rpath,{}", env::var("DEP_RB_LIBDIR")?);
        if ruby.is_ruby_static() {
            // C extensions look for Ruby's symbols in the program.
            println!("cargo:rustc-link-arg=-rdynamic");
        }
        carry(&ruby)?;
    }
    Ok(())
}

/// Writes `carried.rs`, for `src/host/glue.rs`.
fn carry(ruby: &RbEnv) -> Result<()> {
    let (root, out) = (PathBuf::from(env::var("CARGO_MANIFEST_DIR")?), PathBuf::from(env::var("OUT_DIR")?));
    // Programs that only use `Host` have no need of the extension, and a debug build should be quick.
    let is_for_installing =
        option_env!("CARGO_PRIMARY_PACKAGE").is_some() && env::var("PROFILE")? == "release";
    let extension = is_for_installing.then(|| extension(ruby, &root, &out)).transpose()?;

    let (mut code, mut hash) = (String::new(), DefaultHasher::new());
    for (list, files) in [("GLUE", glue(&root.join("ruby"))?), ("EXTENSION", Vec::from_iter(extension))] {
        writeln!(code, "static {list}: &[(&str, &[u8])] = &[")?;
        for (name, path) in files {
            (&name, std::fs::read(&path)?).hash(&mut hash);
            writeln!(code, "    ({name:?}, include_bytes!({path:?})),")?;
        }
        writeln!(code, "];")?;
    }
    writeln!(code, "const DIGEST: u64 = {};", hash.finish())?;
    Ok(std::fs::write(out.join("carried.rs"), code)?)
}

/// Every file below `folder` with its name there, except the libraries that a checkout has built.
fn glue(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    println!("cargo:rerun-if-changed=ruby");
    let is_source = |entry: &walkdir::DirEntry| {
        !entry.file_name().to_string_lossy().starts_with(|c: char| c == '.' || c.is_ascii_digit())
    };
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_source) {
        let path = entry?.into_path();
        if path.is_file() {
            files.push((path.strip_prefix(folder)?.display().to_string(), path));
        }
    }
    Ok(files)
}

/// Builds the gem's library, which the ordinary Rubies under `steelyard exec` load. A program cannot be
/// loaded as a library, and cargo cannot give one target another's output, so this takes a second cargo.
fn extension(ruby: &RbEnv, root: &Path, out: &Path) -> Result<(String, PathBuf)> {
    ["src", "Cargo.toml", "Cargo.lock"].iter().for_each(|path| println!("cargo:rerun-if-changed={path}"));
    let (target, folder) = (env::var("TARGET")?, out.join("extension"));
    let built = Command::new(env::var("CARGO")?)
        .args(["rustc", "--lib", "--crate-type", "cdylib", "--release", "--locked", "--target", &target])
        .current_dir(root)
        // The outer cargo has locked its own folders.
        .envs(["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"].map(|variable| (variable, &folder)))
        .env_remove("CARGO_FEATURE_EMBED")
        .stdout(std::io::stderr())
        .status()?;
    if !built.success() {
        return Err("the Ruby extension did not build".into());
    }
    let setting = |key| ruby.get_rbconfig_value(key).ok_or(format!("Ruby's RbConfig has no {key}"));
    let (major, minor) = ruby.ruby_major_minor();
    Ok((
        format!("steelyard/{major}.{minor}/steelyard.{}", setting("DLEXT")?),
        folder.join(target).join(format!("release/libsteelyard.{}", setting("SOEXT")?)),
    ))
}
