# frozen_string_literal: true

require_relative "bodies"
require_relative "declarations"
require_relative "known_calls"
require_relative "owners"
require_relative "placement"
require_relative "processor"
require_relative "sheet"
require_relative "syntax"

module Steelyard
  module Reader
    # Lets YARD register one source file, and takes down each comment before YARD adds tags of its own to it.
    class SourceFile
      include Declarations
      include Placement

      # @param path [String]
      def initialize(path)
        @path = path
        text = File.binread(path).delete_prefix("\xEF\xBB\xBF".b).gsub("\r\n", "\n")
        @source = text.force_encoding(text[YARD::Parser::SourceParser::ENCODING_LINE, 1] || "UTF-8").scrub
        @sheet = Sheet.new(@source)
        @seen = {}.compare_by_identity
      end

      # @return [Hash{String => Array}]
      def read
        @tree = parse
        @owners = Owners.new(@tree)
        processor = Processor.new(@path)
        CommentParser.listener = method(:take)
        processor.process(@tree.children)
        @tree.traverse { |node| sweep(node, processor) }
        @sheet.to_h
      ensure
        CommentParser.listener = nil
      end

      private

      # @param text [String]
      # @return [YARD::Parser::Ruby::AstNode]
      def parse(text = Bodies.new(@source).emptied)
        YARD::Parser::Ruby::RubyParser.new(text, @path).parse.root
      rescue YARD::Parser::ParserSyntaxError
        text == @source ? raise : parse(@source)
      end

      # Reads a comment that YARD's handlers do not reach, such as one inside `class_methods do`.
      # @param node [YARD::Parser::Ruby::AstNode]
      # @param processor [Processor]
      # @return [void]
      def sweep(node, processor)
        return if !Syntax.tagged?(node) || @seen.key?(subject = Syntax.subject(node))

        processor.namespace = YARD::Registry.at(Syntax.nesting(node).join("::")) || YARD::Registry.root
        processor.scope = Syntax.singleton?(node.parent) ? :class : :instance
        Processor::CommentHandler.new(processor, subject).process(node)
      end

      # @param comment [CommentParser]
      # @return [void]
      def take(comment)
        statement = comment.handler.statement
        subject = Syntax.subject(statement)
        @sheet.namespace(comment.object) if comment.object.is_a?(YARD::CodeObjects::NamespaceObject)
        # YARD parses an alias's comment again, with its original's added.
        return if @seen.key?(subject) || (comment.tags.empty? && comment.directives.empty? && !Syntax.alias?(subject))

        @seen[subject] = true
        lines = Syntax.comment_lines(subject) if ours?(statement)
        take_attribute_tags(comment, subject, lines)
        take_tags(comment, subject, lines) if take_directives(comment, subject, lines)
      end

      # @param comment [CommentParser]
      # @param node [YARD::Parser::Ruby::AstNode]
      # @param lines [Range<Integer>, nil]
      # @return [void]
      def take_tags(comment, node, lines)
        written = Syntax.methods_of(node)
        if written.any?
          written.each { @sheet.define(place(node).merge(_1, ours?(node) ? {} : parsed(comment)), comment.tags, lines) }
        elsif Syntax.alias?(node)
          @sheet.stray(comment.tags, lines)
        else
          take_statement(comment, node, lines)
        end
      end

      # Code inside `@!parse` stands on no line of the file, so its methods can only be found by name.
      # @param comment [CommentParser]
      # @return [Hash{Symbol => Object}]
      def parsed(comment)
        namespace = comment.handler.namespace.path
        { form: "declared", owner: namespace, nesting: [namespace], line: 1 }
      end

      # @param node [YARD::Parser::Ruby::AstNode]
      # @return [Hash{Symbol => Object}]
      def place(node)
        nesting = Syntax.nesting(node)
        { line: node.line, nesting:, owner: Syntax.owner(node, nesting), singleton: Syntax.singleton?(node) }
      end

      # @param node [YARD::Parser::Ruby::AstNode]
      # @return [Boolean]
      def ours?(node) = Syntax.lineage(node).last.equal?(@tree)
    end
  end
end
