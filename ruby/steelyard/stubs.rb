# frozen_string_literal: true

module Steelyard
  # Holds stubs to the tags of the methods that they stand in for.
  module Stubs
    LIBRARY_LINE = %r{/(lib/(rspec|mocha)|steelyard/stubs)\b|\A<internal:}

    @waiting = {
      "rspec" => -> { defined?(::RSpec::Mocks::MessageExpectation) },
      "mocha" => -> { defined?(::Mocha::Expectation) },
      "minitest" => -> { defined?(::Minitest::Mock) && Object.method_defined?(:stub) }
    }

    class << self
      # Watches each mocking library that has been loaded since the last call.
      # @return [void]
      def install
        loaded = @waiting.select { |_, test| test.call }.keys
        loaded.each { require_relative "stubs/#{_1}" }
        @waiting = @waiting.except(*loaded) if loaded.any?
      end

      # Runs the stub, which is the block, between the checks of its arguments and of its answer.
      # @param real [Method, UnboundMethod, nil]
      # @param made_at [String] the backtrace line that made the stub
      # @param arguments [Array]
      # @param answers [Boolean] false if the test gave the stub no answer, and so makes no claim about it
      # @return [Object]
      def call(real, made_at, arguments, answers: true)
        return yield unless real

        calls = Native.stub_called(real, made_at, arguments)
        answer = yield
        Native.stub_answered(real, made_at, calls, answer) if answers
        answer
      end

      # @param method [Method, UnboundMethod, nil]
      # @param receiver [Object]
      # @return [Method, UnboundMethod, nil] the method if it has tags; for `new`, the constructor
      def documented(method, receiver)
        method = receiver.instance_method(:initialize) if method&.owner == Class && method.original_name == :new
        method if method && Native.documented?(method)
      end

      # @param owner [Module]
      # @param name [Symbol, String]
      # @return [UnboundMethod, nil]
      def find(owner, name)
        owner.instance_method(name) if owner.method_defined?(name) || owner.private_method_defined?(name)
      end

      # @param object [Object]
      # @return [Module] where the object's methods are looked up, without making it a singleton class
      def table_of(object)
        Module === object ? object.singleton_class : Kernel.instance_method(:class).bind_call(object) # rubocop:disable Style/CaseEquality
      end

      # @param backtrace [Array<String>]
      # @return [String] the first line that is neither a mocking library's nor Steelyard's
      def own_line(backtrace) = backtrace.grep_v(LIBRARY_LINE).first.to_s
    end
  end
end
