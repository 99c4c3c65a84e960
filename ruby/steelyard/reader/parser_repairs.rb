# frozen_string_literal: true

require "yard/parser/ruby/ruby_parser"

module Steelyard
  module Reader
    # Mends two faults of YARD's Ruby parser that would lose tags.
    module ParserRepairs
      private

      # YARD expects a `case` keyword before a one-line pattern match, and raises when there is none.
      # @param node [YARD::Parser::Ruby::AstNode]
      # @return [YARD::Parser::Ruby::AstNode]
      def visit_event(node)
        @map.delete("case") if node.type == :case && @map["case"]&.empty?
        super
      end

      # YARD's count of characters is off by one in an unindented comment below code, which splits the comment.
      # @return [Boolean]
      def comment_starts_line?(*)
        @steelyard_lines ||= @source.lines
        @steelyard_lines[lineno - 1].to_s.byteslice(0, column).b.strip.empty?
      end

      YARD::Parser::Ruby::RipperParser.prepend(self)
    end
  end
end
