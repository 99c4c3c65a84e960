# frozen_string_literal: true

require "rspec/core"
require_relative "forall_helper"
require_relative "fuzz_matcher"
require_relative "suite"

module Steelyard
  # Tells Steelyard which example is running.
  module RSpecListener
    # @param notification [RSpec::Core::Notifications::ExampleNotification]
    # @return [void]
    def self.example_started(notification)
      Suite.enter(notification.example.location_rerun_argument, notification.example.example_group_instance)
    end

    # @param notification [RSpec::Core::Notifications::ExampleNotification]
    # @return [void]
    def self.example_finished(notification) = Suite.leave(notification.example.execution_result.status == :passed)
  end
end

Steelyard::Suite.start
Steelyard::Suite.report_at_exit

# After any `config.include`, RSpec makes a module for each example, which slows a whole suite.
RSpec::Core::ExampleGroup.include(Steelyard::ForallHelper::ForRSpec, Steelyard::FuzzMatcher::Helper)

RSpec.configure do |config|
  config.backtrace_exclusion_patterns << /#{Regexp.escape(__dir__)}/
  config.before(:suite) do
    config.reporter.register_listener(Steelyard::RSpecListener, :example_started, :example_finished)
  end
end
