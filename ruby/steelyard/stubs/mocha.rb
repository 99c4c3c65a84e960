# frozen_string_literal: true

module Steelyard
  module Stubs
    # Watches Mocha, which has no public way to tell of a stub's calls.
    module MochaExpectation
      # @param invocation [Object]
      # @return [Object]
      def invoke(invocation, *)
        real = steelyard_real(invocation.method_name)
        return super unless real

        Stubs.call(real, Stubs.own_line(@backtrace), invocation.arguments, answers: @return_values.values.any?) do
          super
        end
      end

      private

      # @param name [Symbol]
      # @return [UnboundMethod, nil]
      def steelyard_real(name)
        table, object = steelyard_stubbed
        method = table && Stubs.find(table, name)
        method = method.super_method while method&.owner.is_a?(::Mocha::StubbedMethod::PrependedModule)
        Stubs.documented(method, object)
      end

      # @return [Array, nil] where the real methods are, and the object that has them
      def steelyard_stubbed
        read = Kernel.instance_method(:instance_variable_get)
        receiver, responder = %i[@receiver @responder].map { read.bind_call(@mock, _1) }
        case receiver
        when ::Mocha::AnyInstanceReceiver then [read.bind_call(receiver, :@klass)]
        when ::Mocha::ObjectReceiver then read.bind_call(receiver, :@object).then { [_1.singleton_class, _1] }
        else [Stubs.table_of(responder), responder] if responder
        end
      end

      ::Mocha::Expectation.prepend(self)
    end
  end
end
