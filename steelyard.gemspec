# frozen_string_literal: true

Gem::Specification.new do |spec|
  spec.name = "steelyard"
  spec.version = File.read(File.join(__dir__, "Cargo.toml"))[/^version = "(.+)"/, 1]
  spec.summary = "Holds a running Ruby program to its YARD tags, and fuzzes methods from them"
  spec.authors = ["The Steelyard maintainers"]
  spec.license = "MIT"
  spec.required_ruby_version = ">= 3.1"
  spec.metadata["rubygems_mfa_required"] = "true"

  patterns = %w[Cargo.{toml,lock} build.rs src/**/*.{rs,css,js} ruby/**/*.rb ruby/exe/* *.md LICENSE docs/*.md]
  spec.files = Dir.glob(patterns, base: __dir__).grep_v(%r{\Aruby/steelyard/\d})
  spec.require_paths = ["ruby"]
  spec.bindir = "ruby/exe"
  spec.executables = ["steelyard"]
  spec.extensions = ["ruby/steelyard/ext/extconf.rb"]

  spec.add_dependency "yard", "~> 0.9.28"
end
