# frozen_string_literal: true

require "yard/parser/ruby/ruby_parser"

module Steelyard
  module Reader
    # Mends the faults of YARD's Ruby parser that would lose or misplace tags.
    module ParserRepairs
      BODIES = %i[class module sclass def defs do_block brace_block].freeze

      private

      # YARD would give a directive at the end of a body to the next statement, and so to another class.
      # @return [void]
      def keep_directives_inside
        lines = @comments.keys.select { @comments[_1]&.match?(/^\s*@!/) }
        return if lines.empty?

        starts = Enumerator.new { |all| each_statement { all << _1.line } }.sort
        bodies = root.enum_for(:traverse).select { BODIES.include?(_1.type) }.reverse
        lines.each { |line| end_body_with(line, bodies, starts.bsearch { _1 >= line }) }
      end

      # @param line [Integer] the last of a comment
      # @param bodies [Array<YARD::Parser::Ruby::AstNode>] the inner before the outer
      # @param following [Integer, nil] the line of the next statement
      # @return [void]
      def end_body_with(line, bodies, following)
        body = bodies.find { _1.line < line && line < _1.line_range.last }
        return if body.nil? || body.def? || following&.<=(body.line_range.last)

        add_comment(line, nil, body.last, true) if body.last&.type == :list
      end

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

    # Later releases of YARD do not find a class by its name from inside it, and so lose superclasses and their macros.
    module OwnName
      # @param path [String, Symbol]
      # @param options [Hash{Symbol => Object}]
      # @return [YARD::CodeObjects::Base, YARD::CodeObjects::Proxy, nil]
      def lookup_by_path(path, options = {})
        own = options[:namespace]
        return super unless [YARD::CodeObjects::ClassObject, YARD::CodeObjects::ModuleObject].include?(own.class)
        return super unless own.name == path.to_sym && [nil, own.type].include?(options[:type])

        YARD::Registry.at("#{own.path}::#{path}") ? super : own
      end

      YARD::RegistryResolver.prepend(self)
    end
  end
end
