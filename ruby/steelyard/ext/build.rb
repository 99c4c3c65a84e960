# frozen_string_literal: true

require "fileutils"
require "rbconfig"

# Builds the native library for the running Ruby. Both `gem install` and a checkout come through here.
module SteelyardBuild
  ROOT = File.expand_path("../../..", __dir__)
  # A library built for one Ruby version crashes another, so each has its own folders.
  VERSION = RUBY_VERSION[/\d+\.\d+/]
  TARGET = File.join(ROOT, "target", "ruby-#{VERSION}")
  LIBRARY = File.join(ROOT, "ruby", "steelyard", VERSION, "steelyard.#{RbConfig::CONFIG["DLEXT"]}")

  # @return [Hash{String => String}] what cargo needs to build for this Ruby
  def self.environment
    # Ruby's `stdckdint.h` and its like stand in for C23 headers that an older libclang lacks.
    headers = File.join(RbConfig::CONFIG["rubyhdrdir"], "ruby", "internal")
    clang = [ENV.fetch("BINDGEN_EXTRA_CLANG_ARGS", nil), "-idirafter '#{headers}'"].compact.join(" ")
    { "RUBY" => RbConfig.ruby, "CARGO_TARGET_DIR" => TARGET, "BINDGEN_EXTRA_CLANG_ARGS" => clang }
  end

  # Runs cargo for this Ruby, and exits if it fails.
  # @param arguments [Array<String>]
  # @return [void]
  def self.cargo(*arguments)
    case system(environment, "cargo", *arguments, chdir: ROOT)
    when nil then abort "steelyard: `cargo` is not on the PATH. Install Rust with rustup, then try again."
    when false then abort "steelyard: cargo failed. Besides Rust, a build needs libclang and Ruby's headers."
    end
  end

  # @return [void]
  def self.library
    cargo("rustc", "--lib", "--crate-type", "cdylib", "--release", "--locked")
    FileUtils.mkdir_p(File.dirname(LIBRARY))
    # A rename leaves the old file whole for processes that have it mapped.
    staged = "#{LIBRARY}.#{Process.pid}"
    FileUtils.cp(File.join(TARGET, "release", "libsteelyard.#{RbConfig::CONFIG["SOEXT"]}"), staged)
    File.rename(staged, LIBRARY)
  end
end
