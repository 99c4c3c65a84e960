# frozen_string_literal: true

module Steelyard
  module Stubs
    # Watches rspec-mocks, which has no public way to tell of a stub's calls.
    module RSpecMocks
      # How far up the stack the line that makes a stub can be.
      REACH = 40

      # Every stub of one method of one object.
      module MethodDouble
        # @return [Method, UnboundMethod, nil]
        def steelyard_real
          return Stubs.documented(original_method, object) unless ::RSpec::Mocks::TestDouble === object # rubocop:disable Style/CaseEquality

          doubled = @proxy.instance_variable_get(:@doubled_module)&.target or return
          of_instances = ::RSpec::Mocks::InstanceVerifyingDouble === object # rubocop:disable Style/CaseEquality
          Stubs.documented(Stubs.find(of_instances ? doubled : Stubs.table_of(doubled), method_name), doubled)
        end

        # @return [Object]
        def setup_simple_method_double(*)
          stub = super
          real = steelyard_real
          stub.extend(SimpleStub).steelyard_source = [real, Stubs.own_line(caller(1, REACH))] if real
          stub
        end
      end

      # A stub from `receive`.
      module Expectation
        attr_writer :steelyard_made_at

        # @param parent_stub [Object, nil] the stub that answers for an expectation with no answer of its own
        # @return [Object]
        ruby2_keywords def invoke(parent_stub, *arguments, &)
          action = implementation.inner_action || implementation.terminal_action
          unless steelyard_calls_original? || (parent_stub && !implementation.present?)
            real = @method_double.steelyard_real
          end
          Stubs.call(real, @steelyard_made_at || @expected_from.to_s, arguments, answers: !action.nil?) { super }
        end

        private

        # The real method is checked by itself.
        # @return [Boolean]
        def steelyard_calls_original?
          file, = implementation.instance_variable_get(:@block)&.source_location
          file.to_s.end_with?("/rspec/mocks/message_expectation.rb")
        end
      end

      # A stub from `receive_messages`, or from a double's list of answers.
      module SimpleStub
        attr_writer :steelyard_source

        # @return [Object]
        ruby2_keywords def invoke(_parent_stub, *arguments) = Stubs.call(*@steelyard_source, arguments) { super }
      end

      # A verifying spy, which takes messages that nobody has stubbed.
      module Spy
        # @param name [Symbol]
        # @param arguments [Array]
        # @return [Object]
        def validate_arguments!(name, arguments)
          real = @method_doubles[name].steelyard_real
          Stubs.call(real, real ? Stubs.own_line(caller(1, REACH)) : "", arguments, answers: false) { super }
        end
      end

      # A stub from `any_instance`, which becomes an instance's only at its first call.
      module Chain
        # @return [void]
        def initialize(...)
          @steelyard_made_at = Stubs.own_line(caller(1, REACH))
          super
        end

        private

        # @return [Object]
        def create_message_expectation_on(*) = super.tap { _1.steelyard_made_at = @steelyard_made_at }
      end

      ::RSpec::Mocks::MethodDouble.prepend(MethodDouble)
      ::RSpec::Mocks::VerifyingProxy.prepend(Spy)
      ::RSpec::Mocks::MessageExpectation.prepend(Expectation)
      ::RSpec::Mocks::AnyInstance::StubChain.prepend(Chain)
      ::RSpec::Mocks::AnyInstance::PositiveExpectationChain.prepend(Chain)
    end
  end
end
