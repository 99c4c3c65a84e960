# frozen_string_literal: true

require_relative "../steelyard"

module Steelyard
  # `forall`, `assume` and `classify` in a test. There a property fails by an expectation, an error or
  # `false`, its seed is the framework's, and its last failure is stored under the test's name.
  module ForallHelper
    # Leaves the case, which then counts neither way, unless the condition holds.
    # @param condition [Object]
    # @return [true]
    def assume(condition) = Steelyard.assume(condition)

    # Counts the case under a label, for the distribution that is printed when the property has passed.
    # @param label [#to_s]
    # @param applies [Object]
    # @return [true]
    def classify(label, applies = true) = Steelyard.classify(label, applies) # rubocop:disable Style/OptionalBooleanParameter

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

      # @param generators [Array<Steelyard::Gen, String>]
      # @param options [Hash{Symbol => Integer, nil}] `seed:` and `cases:`
      # @return [Steelyard::Passed]
      def forall(*generators, **options, &)
        name = steelyard_property_name(::RSpec.current_example&.full_description.to_s)
        # Under `aggregate_failures` an expectation would not raise, and there would be nothing to shrink.
        ::RSpec::Support.with_failure_notifier(::RSpec::Support::DEFAULT_FAILURE_NOTIFIER) do
          ForallHelper.check(name, ::RSpec.configuration.seed, *generators, **options, &)
        end
      end
    end

    # The helper for Minitest's tests and specs.
    module ForMinitest
      include ForallHelper

      # @param generators [Array<Steelyard::Gen, String>]
      # @param options [Hash{Symbol => Integer, nil}] `seed:` and `cases:`
      # @return [Steelyard::Passed]
      def forall(*generators, **options, &)
        self.assertions += 1
        seed = ::Minitest.seed if ::Minitest.respond_to?(:seed)
        ForallHelper.check(steelyard_property_name("#{self.class}##{name}"), seed, *generators, **options, &)
      rescue Falsified => e
        # Minitest counts any other class as an error in the test, and not as its failure.
        raise ::Minitest::Assertion, e.message, e.backtrace
      end
    end
  end
end
