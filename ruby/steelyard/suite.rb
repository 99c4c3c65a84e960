# frozen_string_literal: true

require_relative "../steelyard"
require_relative "stubs"

module Steelyard
  # Checks a whole test run, whatever its framework.
  module Suite
    SET_UP_ERROR = 2
    PID = Process.pid

    @session = nil
    @no_signatures = nil

    class << self
      # A run that is set up wrongly ends here. One without signatures may still have properties to test.
      # @return [void]
      def start
        # Under `steelyard exec` the command reports, for all its processes at once.
        require_relative "child" if ENV.key?("STEELYARD_EXEC_SPOOL") && !Native.joined
        @session ||= Native.joined || Native.open({}, nil)
      rescue NoSignatures => e
        @no_signatures = e
      rescue Error => e
        exit!(complain(e))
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
          passed = ending.nil? || (ending.is_a?(SystemExit) && ending.success?)
          status = conclude(passed)
          exit(status) if status != 0 && passed
        end
      end

      private

      # @param passed [Boolean] whether the tests themselves did
      # @return [Integer] the exit status
      def conclude(passed)
        return Native.deliver(@session, passed) if @session

        ForallHelper.used? || Process.pid != PID ? 0 : complain(@no_signatures)
      end

      # @param error [Error]
      # @return [Integer] the exit status
      def complain(error)
        $stderr.write("steelyard: #{error.message}\n")
        SET_UP_ERROR
      end
    end
  end
end
