# frozen_string_literal: true

require "minitest"
require "minitest/test"
require_relative "forall_helper"
require_relative "suite"

module Steelyard
  # Tells Steelyard which test is running.
  module MinitestLifecycle
    # @return [void]
    def before_setup
      file, line = self.class.instance_method(name).source_location
      Suite.enter("#{file.to_s.delete_prefix("#{Dir.pwd}/")}:#{line}", self)
      super
    end

    # @return [void]
    def after_teardown
      super
    ensure
      Suite.leave(passed?)
    end

    ::Minitest::Test.prepend(self)
  end
end

Minitest::Test.include(Steelyard::ForallHelper::ForMinitest)
Steelyard::Suite.start
# Minitest runs its tests at exit, and sets its status after this callback.
Minitest.after_run { Steelyard::Suite.report_at_exit }
