# frozen_string_literal: true

require "rbconfig"

module Steelyard
  # The extension's own functions, for the gem's Ruby files alone.
  module Native
    FOLDER = File.join(__dir__, RUBY_VERSION[/\d+\.\d+/])

    # @return [Array(String, String, String | nil, String | nil)] the fields of `Runtime` in `src/yard/child.rs`
    def self.runtime
      yard = Gem.loaded_specs["yard"]&.full_require_paths&.first if defined?(Gem)
      noted = %w[yard spare_gems].map { File.join(FOLDER, _1) }.map { File.read(_1) if File.exist?(_1) }
      [RbConfig.ruby, File.dirname(__dir__), yard || noted.first, noted.last]
    end
  end
end

begin
  # A program that embeds Ruby has the library inside it.
  if Steelyard::Native.respond_to?(:link)
    Steelyard::Native.link(File.dirname(__dir__))
  else
    require File.join(Steelyard::Native::FOLDER, "steelyard")
  end
rescue LoadError => e
  raise LoadError, "Steelyard has no native library for Ruby #{RUBY_VERSION} (#{e.message}). " \
                   "Install the gem or the binary again with this Ruby or, in a checkout, run bin/setup."
end
