# frozen_string_literal: true

# Loaded by suite.rb through RUBYOPT. As with a `require` in a project's helper, programs that the tests start stay plain.
ENV.delete("RUBYOPT")
require "steelyard/#{ENV.fetch("FRAMEWORK", "rspec")}"
