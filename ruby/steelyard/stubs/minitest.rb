# frozen_string_literal: true

module Steelyard
  module Stubs
    # Watches Minitest's `Object#stub`.
    module MinitestStub
      ORIGINAL = Object.instance_method(:stub)

      # Puts the checks around the method that Minitest has just defined. Minitest removes it as it would its own.
      # @param table [Class]
      # @param name [Symbol, String]
      # @param real [UnboundMethod]
      # @param made_at [String]
      # @return [void]
      def self.watch(table, name, real, made_at)
        stub = table.instance_method(name)
        return unless stub.owner == table

        table.remove_method(name)
        table.define_method(name) do |*arguments, &block|
          Stubs.call(real, made_at, arguments) { stub.bind_call(self, *arguments, &block) }
        end
        table.send(:ruby2_keywords, name)
      end

      # Redefined rather than prepended to, so that `Object.ancestors` stays as it is.
      Object.remove_method(:stub)
      Object.define_method(:stub) do |name, *rest, &block|
        real = Stubs.documented(Stubs.find(singleton_class, name), self)
        made_at = caller(1, 1).first
        ORIGINAL.bind_call(self, name, *rest) do |object|
          MinitestStub.watch(singleton_class, name, real, made_at) if real
          block.call(object)
        end
      end
      Object.send(:ruby2_keywords, :stub)
    end
  end
end
