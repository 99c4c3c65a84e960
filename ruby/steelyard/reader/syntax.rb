# frozen_string_literal: true

module Steelyard
  module Reader
    # Questions about YARD's syntax tree.
    module Syntax
      ACCESSORS = { attr: "r", attr_reader: "r", attr_writer: "w", attr_accessor: "rw" }.freeze
      # Active Support's accessors, which a class has as well as its instances.
      SHARED_ACCESSOR = /\A(?:(?:thread_)?[cm](?<attr>attr_\w+)|class_attribute)\z/
      NAMESPACES = %i[class module].freeze
      CALLS = %i[command fcall call command_call].freeze

      module_function

      # @param node [YARD::Parser::Ruby::AstNode]
      # @return [Array<YARD::Parser::Ruby::AstNode>] the node and all that enclose it
      def lineage(node)
        nodes = [node]
        nodes << node while (node = node.parent)
        nodes
      end

      # @param node [YARD::Parser::Ruby::AstNode]
      # @return [Boolean] whether its comment may hold a tag
      def tagged?(node) = node.comments&.match?(/@|\(see /) || false

      # @param node [YARD::Parser::Ruby::AstNode]
      # @return [YARD::Parser::Ruby::AstNode] what a comment on the node is about: the `def` in `memoize def x`
      def subject(node)
        return node unless CALLS.include?(node.type)

        inner = arguments(node).map { subject(_1) }
        inner.find { _1.def? || accessor_mode(_1) } || node
      end

      # @param call [YARD::Parser::Ruby::AstNode]
      # @return [Array<YARD::Parser::Ruby::AstNode>]
      def arguments(call) = (call.parameters || []).grep(YARD::Parser::Ruby::AstNode)

      # @param node [YARD::Parser::Ruby::AstNode]
      # @return [Range<Integer>, nil]
      def comment_lines(node)
        lineage(node).take_while { _1.line == node.line || _1.type == :list }.filter_map(&:comments_range).first
      end

      # @param node [YARD::Parser::Ruby::AstNode]
      # @return [Array<String>] the enclosing classes and modules as written, outermost first
      def nesting(node)
        lineage(node).select { NAMESPACES.include?(_1.type) }.reverse.map { _1[0].source.gsub(/\s/, "") }
      end

      # @param node [YARD::Parser::Ruby::AstNode]
      # @param nesting [Array<String>]
      # @return [String] the method's owner, as far as the source tells
      def owner(node, nesting)
        receiver = node[0].source if node.type == :defs
        assigned = lineage(node).find { _1.type == :assign }&.first&.source
        names = [*nesting, *[assigned, receiver].grep(/\A(::)?[A-Z]/)].chunk(&:itself).map(&:first)
        names.reduce { |outer, name| name.start_with?("::") ? name : "#{outer}::#{name}" }.to_s.delete_prefix("::")
      end

      # @param node [YARD::Parser::Ruby::AstNode]
      # @return [Boolean]
      def singleton?(node)
        node.type == :defs || lineage(node).find { %i[class module sclass].include?(_1.type) }&.type == :sclass
      end

      # @param node [YARD::Parser::Ruby::AstNode]
      # @return [Boolean]
      def alias?(node) = node.type == :alias || (CALLS.include?(node.type) && node.method_name(true) == :alias_method)

      # @param node [YARD::Parser::Ruby::AstNode]
      # @return [Array<Hash{Symbol => Object}>] the methods that a `def` or an `attr_*` call defines
      def methods_of(node)
        return [{ form: "def", name: node.method_name(true), signature: signature(node) }] if node.def?

        mode = accessor_mode(node)
        names = mode ? literal_names(node).flat_map { accessors(_1, mode) } : []
        names.map { { form: "attribute", attribute: true, name: _1 } }
      end

      # @param node [YARD::Parser::Ruby::AstNode]
      # @return [Array<Hash{Symbol => Object}>] the methods that a call such as `mattr_accessor` defines
      def shared_accessors(node)
        match = SHARED_ACCESSOR.match(node.method_name(true)) if %i[command fcall].include?(node.type)
        return [] unless match

        mode = ACCESSORS.fetch(match[:attr]&.to_sym, "rw")
        instance = mode.delete(node.source.scan(/instance_(r|w|a)\w+\W+false/).join.sub("a", "rw"))
        literal_names(node).product([[mode, true], [instance, false]]).flat_map do |name, (kinds, singleton)|
          accessors(name, kinds).map { { form: "declared", attribute: true, singleton:, name: _1 } }
        end
      end

      # @param call [YARD::Parser::Ruby::AstNode]
      # @return [Array<String>]
      def literal_names(call)
        arguments(call).select { %i[symbol_literal string_literal].include?(_1.type) }.map { _1.source.delete(":\"'") }
      end

      # @param node [YARD::Parser::Ruby::AstNode]
      # @return [String, nil]
      def accessor_mode(node) = (ACCESSORS[node.method_name(true)] if %i[command fcall].include?(node.type))

      # @param name [String]
      # @param mode [String] "r", "w" or "rw"
      # @return [Array<String>]
      def accessors(name, mode) = [*(name if mode.include?("r")), *("#{name}=" if mode.include?("w"))]

      # @param node [YARD::Parser::Ruby::AstNode]
      # @return [String, nil] the method's head without its defaults, unless YARD cannot read the parameters
      def signature(node)
        parameters = YARD::Handlers::Ruby::MethodHandler.new(nil, node).format_args
        head(node.method_name(true), parameters)
      rescue NoMethodError
        nil
      end

      # @param name [Symbol]
      # @param parameters [Array<Array(String, String | nil)>]
      # @return [String]
      def head(name, parameters)
        written = parameters.map { |word, default| default ? "#{word} #{"= " unless word.end_with?(":")}_" : word }
        "#{name}(#{written.join(", ")})"
      end
    end
  end
end
