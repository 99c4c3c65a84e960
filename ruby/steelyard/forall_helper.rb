# frozen_string_literal: true

require_relative "../steelyard"

module Steelyard
  # `forall`, `assume` and `classify` in a test. There a property fails by an expectation, an error or
  # `false`, its seed is the framework's, and its last failure is stored under the test's name.
  #
  # Every test gets these, so each gives way to a method of the same name that the suite has already.
  module ForallHelper
    # As {Steelyard.forall}.
    # @return [Object]
    def forall(...) = defined?(super) ? super : steelyard_forall(...)

    # As {Steelyard.assume}.
    # @return [Object]
    def assume(...) = defined?(super) ? super : Steelyard.assume(...)

    # As {Steelyard.classify}.
    # @return [Object]
    def classify(...) = defined?(super) ? super : Steelyard.classify(...)

    private

    # @param test [String]
    # @return [String] a name that tells the properties of one test apart
    def steelyard_property_name(test)
      @steelyard_properties = (@steelyard_properties || 0) + 1
      "#{test} (#{@steelyard_properties})"
    end

    # The helper for RSpec's examples.
    module ForRSpec
      include ForallHelper

      private

      # @param generators [Array<Steelyard::Gen, String>]
      # @param options [Hash{Symbol => Integer, nil}] `seed:` and `cases:`
      # @return [Steelyard::Passed]
      def steelyard_forall(*generators, **options, &property)
        raise ArgumentError, "`forall` needs a block" unless property

        name = steelyard_property_name(::RSpec.current_example&.full_description.to_s)
        # Under `aggregate_failures` an expectation would not raise, and there would be nothing to shrink.
        ::RSpec::Support.with_failure_notifier(::RSpec::Support::DEFAULT_FAILURE_NOTIFIER) do
          ForallHelper.check(name, ::RSpec.configuration.seed, *generators, **options, &property)
        end
      end
    end

    # The helper for Minitest's tests and specs.
    module ForMinitest
      include ForallHelper

      private

      # @param generators [Array<Steelyard::Gen, String>]
      # @param options [Hash{Symbol => Integer, nil}] `seed:` and `cases:`
      # @return [Steelyard::Passed]
      def steelyard_forall(*generators, **options, &)
        self.assertions += 1
        # Older versions only pass their seed to `srand`.
        seed = ::Minitest.respond_to?(:seed) ? ::Minitest.seed : Random.seed
        ForallHelper.check(steelyard_property_name("#{self.class}##{name}"), seed, *generators, **options, &)
      rescue Falsified => e
        # Minitest counts any other class as an error in the test, and not as its failure.
        raise ::Minitest::Assertion, e.message, e.backtrace.reject { _1.start_with?(__FILE__) }
      end
    end
  end
end
