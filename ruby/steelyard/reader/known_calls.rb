# frozen_string_literal: true

module Steelyard
  module Reader
    # The methods that well-known calls define. YARD would take each call's first argument for the method's name.
    module KnownCalls
      # Active Support's accessors, which a class has as well as its instances.
      SHARED_ACCESSOR = /\A(?:(?:thread_)?[cm](?<attr>attr_\w+)|class_attribute)\z/
      DELEGATOR = /\A(?:def_(?:instance_|single_)?delegators?|(?:instance_|single_)?delegate)\z/
      DEFINERS = %i[define_method define_singleton_method].freeze
      # Stands in for a `def` whose parameters YARD is to list.
      Head = Struct.new(:parameters)

      module_function

      # @param node [YARD::Parser::Ruby::AstNode]
      # @return [Array<Hash{Symbol => Object}>, nil] nil for any other node, and none unless the names are literal
      def methods_of(node)
        return unless %i[command fcall].include?(node.type)

        case (name = node.method_name(true))
        when SHARED_ACCESSOR then shared_accessors(node, name[SHARED_ACCESSOR, :attr])
        when DELEGATOR then delegated(node, name.to_s)
        when *DEFINERS then defined(node, name)
        end
      end

      # @param node [YARD::Parser::Ruby::AstNode]
      # @return [YARD::Parser::Ruby::AstNode, nil] the block that is the body of a `define_method`
      def body(node)
        node.block if %i[command fcall].include?(node.type) && DEFINERS.include?(node.method_name(true))
      end

      # @param call [YARD::Parser::Ruby::AstNode]
      # @param kind [String, nil] such as "attr_reader"
      # @return [Array<Hash{Symbol => Object}>]
      def shared_accessors(call, kind)
        mode = Syntax::ACCESSORS.fetch(kind&.to_sym, "rw")
        instance = mode.delete(call.source.scan(/instance_(r|w|a)\w+\W+false/).join.sub("a", "rw"))
        Syntax.literal_names(call).product([[mode, true], [instance, false]]).flat_map do |name, (kinds, singleton)|
          Syntax.accessors(name, kinds).map { { attribute: true, singleton:, name: _1 } }
        end
      end

      # @param call [YARD::Parser::Ruby::AstNode]
      # @param word [Symbol]
      # @return [Array<Hash{Symbol => Object}>]
      def defined(call, word)
        return [] unless (name = Syntax.literal(Syntax.arguments(call).first))

        signature = head(call.block&.first&.first, name) || name
        [{ name:, signature:, **(word == :define_method ? {} : { singleton: true }) }]
      end

      # YARD would list the parts of `(a, b)` as parameters, and so shift the positions of the tags.
      # @param list [YARD::Parser::Ruby::AstNode, nil] a block's parameters
      # @param name [String]
      # @return [String, nil]
      def head(list, name)
        Syntax.signature(Head.new(list), name) if list&.enum_for(:traverse)&.none? { _1.type.start_with?("mlhs") }
      end

      # @param call [YARD::Parser::Ruby::AstNode]
      # @param word [String]
      # @return [Array<Hash{Symbol => Object}>]
      def delegated(call, word)
        given = Syntax.arguments(call)
        named = word.end_with?("s") ? given.drop(1) : given.last(1)
        names = word.end_with?("delegate") ? listed(given) : literals(named)
        names.map { { name: _1, signature: _1, **(word.include?("single") ? { singleton: true } : {}) } }
      end

      # Forwardable's `delegate` has the names as keys, and Active Support's has them before its options.
      # @param given [Array<YARD::Parser::Ruby::AstNode>]
      # @return [Array<String>]
      def listed(given)
        pairs = given.last.to_a.select { _1.respond_to?(:type) && _1.type == :assoc }
        return literals(pairs.map(&:first)) if given.one?

        options = pairs.to_h { [Syntax.literal(_1.first), _1.last] }
        start = prefix(*options.values_at("prefix", "to"))
        start ? literals(given[...-1]).map { "#{start}#{_1}" } : []
      end

      # @param option [YARD::Parser::Ruby::AstNode, nil]
      # @param target [YARD::Parser::Ruby::AstNode, nil]
      # @return [String, nil] nil if it is computed
      def prefix(option, target)
        return "" if option.nil? || %w[false nil].include?(option.source)

        Syntax.literal(option.source == "true" ? target : option)&.+("_")
      end

      # @param nodes [Array<YARD::Parser::Ruby::AstNode>]
      # @return [Array<String>] the names that they spell out, alone or in arrays
      def literals(nodes)
        nodes.flat_map { _1.type == :array ? _1.children.flat_map(&:children) : [_1] }.filter_map { Syntax.literal(_1) }
      end
    end
  end
end
