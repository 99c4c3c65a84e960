# frozen_string_literal: true

module Steelyard
  # Follows RSpec and Minitest in a program that does not ask for it. Each is joined when it starts, not when it is
  # loaded, since no code may be loaded inside a hook.
  module Frameworks
    NAME_OF = Module.instance_method(:name)

    # Every runner of RSpec applies its options before it loads any of the project.
    module RSpecStart
      # @return [void]
      def configure(...)
        require_relative "../rspec"
        super
      end
    end

    # Minitest has a single way in.
    module MinitestStart
      # @return [Object]
      def run(...)
        require_relative "../minitest"
        super
      end
    end

    # @param name [String, nil] the name of a class or module whose body has ended
    # @param namespace [Module]
    # @return [void]
    def self.follow(name, namespace)
      case name
      when "RSpec::Core::ConfigurationOptions" then namespace.prepend(RSpecStart)
      when "Minitest" then namespace.singleton_class.prepend(MinitestStart) if namespace.respond_to?(:after_run)
      end
    end

    loaded = %w[RSpec::Core::ConfigurationOptions Minitest].select { Object.const_defined?(_1) }
    loaded.each { follow(_1, Object.const_get(_1)) }
    TracePoint.new(:end) { |event| follow(NAME_OF.bind_call(event.self), event.self) }.enable
  end
end
