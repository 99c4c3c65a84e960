# frozen_string_literal: true

module Steelyard
  module Reader
    # Empties the bodies of methods, which are most of what YARD would parse and say nothing unless they hold tags.
    class Bodies
      Node = RubyVM::AbstractSyntaxTree::Node
      MAY_BE_TAG = /#[#\s]*@|\(see |^=begin/

      # @param source [String]
      def initialize(source)
        @source = source
        @lines = source.lines
      end

      # @return [String] the source, with every other line where it was
      def emptied
        visit(RubyVM::AbstractSyntaxTree.parse(@source))
        @lines.join
      rescue SyntaxError, ArgumentError
        @source
      end

      private

      # @param node [RubyVM::AbstractSyntaxTree::Node]
      # @return [void]
      def visit(node)
        return if node.last_lineno - node.first_lineno < 2
        return if (node.type == :DEFN || node.type == :DEFS) && (inside = inside(node)) && @lines.fill("\n", inside)

        node.children.each { visit(_1) if _1.is_a?(Node) }
      end

      # @param definition [RubyVM::AbstractSyntaxTree::Node]
      # @return [Range<Integer>, nil] the indexes of the lines that hold the whole body and nothing else of note
      def inside(definition)
        _, parameters, body = definition.children.last.children
        first = [definition.first_lineno, parameters.last_lineno].max
        first += 1 if @lines[first]&.match?(/\A\s*\)/)
        inside = first...(definition.last_lineno - 1)
        inside if body && body.first_lineno > first && plain?(definition, inside)
      end

      # A heredoc that the head opens would lose its end, and an endless method has no `end` of its own.
      # @param definition [RubyVM::AbstractSyntaxTree::Node]
      # @param inside [Range<Integer>]
      # @return [Boolean]
      def plain?(definition, inside)
        @lines[inside.end][/\A[ \t]*end\b/]&.size == definition.last_column &&
          !@lines[(definition.first_lineno - 1)...inside.begin].join.match?(/<<[-~"'A-Z]|=\s*\z/) &&
          !@lines[inside].join.match?(MAY_BE_TAG)
      end
    end
  end
end
