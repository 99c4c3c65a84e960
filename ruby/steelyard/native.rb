# frozen_string_literal: true

version = RUBY_VERSION[/\d+\.\d+/]
begin
  require_relative "#{version}/steelyard"
rescue LoadError => e
  raise LoadError, "Steelyard has no native library for Ruby #{version} (#{e.message}). " \
                   "Install the gem again with this Ruby or, in a checkout, run bin/setup."
end
