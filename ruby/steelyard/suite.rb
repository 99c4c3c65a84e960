# frozen_string_literal: true

require_relative "../steelyard"
require_relative "stubs"

module Steelyard
  # Checks a whole test run, whatever its framework.
  module Suite
    SET_UP_ERROR = 2

    @session = nil

    class << self
      # A run that could check nothing ends here, before it can pass.
      # @return [void]
      def start
        # Under `steelyard exec` the command reports, for all its processes at once.
        require_relative "child" if ENV.key?("STEELYARD_EXEC_SPOOL") && !Native.joined
        @session ||= Native.joined || Native.open({}, nil)
      rescue Error => e
        $stderr.write("steelyard: #{e.message}\n")
        exit!(SET_UP_ERROR)
      end

      # @param id [String] what to pass to the test runner to run this test alone
      # @param instance [Object] the `self` of the test's code
      # @return [void]
      def enter(id, instance)
        Stubs.install
        Native.enter_test(id, instance)
      end

      # @param passed [Boolean]
      # @return [void]
      def leave(passed) = Native.leave_test(passed)

      # Reports at exit, and turns a success into a failure if there are violations.
      # @return [void]
      def report_at_exit
        at_exit do
          ending = $! # rubocop:disable Style/SpecialGlobalVars
          STDOUT.flush unless STDOUT.closed? # rubocop:disable Style/GlobalStdStream
          status = Native.deliver(@session)
          exit(status) if status != 0 && (ending.nil? || (ending.is_a?(SystemExit) && ending.success?))
        end
      end
    end
  end
end
