# frozen_string_literal: true

module Steelyard
  # Lets `steelyard exec` tell a process that was killed from one that chose to end without its `at_exit` blocks.
  module Endings
    # @return [void]
    def self.sign_in = Native.sign_in($PROGRAM_NAME)

    # Hands the findings over before a method that comes back only if it fails, or in a daemon.
    # @return [Object] what the block gives
    def self.signed_out
      Native.sign_out
      yield
    ensure
      sign_in
    end

    # The endings that Kernel and Process both have.
    module Abrupt
      # @return [void]
      def exit!(...) = Endings.signed_out { super }

      # @return [void]
      def exec(...) = Endings.signed_out { super }
    end

    # The same as private methods of every object.
    module PrivatelyAbrupt
      private

      define_method(:exit!, Abrupt.instance_method(:exit!))
      define_method(:exec, Abrupt.instance_method(:exec))
    end

    # Each new process is one to hear from.
    module Forks
      # The child of `IO.popen("-")` ends without a word.
      # @return [Integer]
      def _fork
        pid = super
        Endings.sign_in if pid.zero? && caller_locations.map(&:base_label).grep_v("_fork").first == "fork"
        pid
      end

      # @return [Integer]
      def daemon(...) = Endings.signed_out { super }
    end

    Kernel.prepend(PrivatelyAbrupt)
    Kernel.singleton_class.prepend(Abrupt)
    Process.singleton_class.prepend(Abrupt, Forks)
    sign_in
  end
end
