# frozen_string_literal: true

require_relative "fuzzing"

module Steelyard
  # `expect(Shop::Cart).to survive_fuzzing`, which passes if {Steelyard.fuzz} finds nothing.
  class FuzzMatcher
    # What RSpec's examples include.
    module Helper
      # @param options [Hash] as for {Steelyard.fuzz}; the seed is RSpec's unless one is given
      # @return [FuzzMatcher]
      def survive_fuzzing(**options) = FuzzMatcher.new({ seed: ::RSpec.configuration.seed }.merge(options))
    end

    # @param options [Hash]
    def initialize(options)
      @options = options
    end

    # @param targets [String, Module, Array<String, Module>]
    # @return [Boolean]
    def matches?(targets)
      @targets = [targets].flatten.join(", ")
      @report = Steelyard.fuzz(targets, **@options)
      @report.violations.empty?
    end

    # @return [String]
    def description = "survive fuzzing"

    # @return [String]
    def failure_message = "expected #{@targets} to survive fuzzing:\n\n#{@report}"

    # @return [String]
    def failure_message_when_negated = "expected fuzzing to find a fault in #{@targets}:\n\n#{@report}"
  end
end
