# frozen_string_literal: true

module Steelyard
  module Reader
    # Questions about YARD's syntax tree.
    module Syntax
      ACCESSORS = { attr: "r", attr_reader: "r", attr_writer: "w", attr_accessor: "rw" }.freeze
      NAMESPACES = %i[class module].freeze
      BLOCKS = %i[do_block brace_block].freeze
      LITERALS = %i[symbol_literal dyna_symbol string_literal label tstring_content].freeze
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
        inner.find { _1.def? || accessor_mode(_1) || KnownCalls.methods_of(_1) } || node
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
        path([*nesting, *[assigned, receiver].grep(/\A(::)?[A-Z]/)].chunk(&:itself).map(&:first))
      end

      # @param names [Array<String>] each inside the one before
      # @return [String]
      def path(names)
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
        # Ruby calls these two operators by their short names.
        name = node.method_name(true)&.to_s&.sub(/\A([!~])@\z/, '\1') if node.def?
        return [{ form: "def", name:, signature: signature(node, name) }] if name

        mode = accessor_mode(node)
        names = mode ? literal_names(node).flat_map { accessors(_1, mode) } : []
        names.map { { form: "attribute", attribute: true, name: _1 } }
      end

      # @param call [YARD::Parser::Ruby::AstNode]
      # @return [Array<String>]
      def literal_names(call) = arguments(call).filter_map { literal(_1) }

      # @param node [YARD::Parser::Ruby::AstNode, nil]
      # @return [String, nil] the name that a Symbol, a String or a key spells out
      def literal(node)
        node.source.delete(":\"'") if LITERALS.include?(node&.type) && !node.source.include?("\#{")
      end

      # @param node [YARD::Parser::Ruby::AstNode]
      # @return [String, nil]
      def accessor_mode(node) = (ACCESSORS[node.method_name(true)] if %i[command fcall].include?(node.type))

      # @param name [String]
      # @param mode [String] "r", "w" or "rw"
      # @return [Array<String>]
      def accessors(name, mode) = [*(name if mode.include?("r")), *("#{name}=" if mode.include?("w"))]

      # @param node [#parameters]
      # @param name [Symbol, String]
      # @return [String, nil] the method's head without its defaults, unless YARD cannot read the parameters
      def signature(node, name)
        head(name, YARD::Handlers::Ruby::MethodHandler.new(nil, node).format_args)
      rescue NoMethodError
        nil
      end

      # @param name [Symbol, String]
      # @param parameters [Array<Array(String, String | nil)>]
      # @return [String]
      def head(name, parameters)
        written = parameters.map { |word, default| default ? "#{word} #{"= " unless word.end_with?(":")}_" : word }
        "#{name}(#{written.join(", ")})"
      end
    end
  end
end
