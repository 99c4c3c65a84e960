# frozen_string_literal: true

require_relative "bodies"
require_relative "processor"
require_relative "sheet"
require_relative "syntax"

module Steelyard
  module Reader
    # Lets YARD register one source file, and takes down each comment before YARD adds tags of its own to it.
    class SourceFile
      ATTRIBUTE_TAGS = { "attr" => "rw", "attr_reader" => "r", "attr_writer" => "w" }.freeze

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

      # A class's `@attr`, `@attr_reader` and `@attr_writer` are older spellings of `@!attribute`.
      # @param comment [CommentParser]
      # @param node [YARD::Parser::Ruby::AstNode]
      # @param lines [Range<Integer>, nil]
      # @return [void]
      def take_attribute_tags(comment, node, lines)
        return unless comment.object.is_a?(YARD::CodeObjects::NamespaceObject)

        comment.tags.select { ATTRIBUTE_TAGS.key?(_1.tag_name) && _1.name }.each do |tag|
          method = YARD::CodeObjects::MethodObject.new(comment.object, tag.name)
          type = YARD::Tags::Tag.new(:return, nil, tag.types)
          declare(method, [type], node, lines, attribute: ATTRIBUTE_TAGS[tag.tag_name])
        end
      end

      # @param comment [CommentParser]
      # @param node [YARD::Parser::Ruby::AstNode]
      # @param lines [Range<Integer>, nil]
      # @return [Boolean] whether the comment's tags are left for the statement, which a directive without a body takes
      def take_directives(comment, node, lines)
        comment.directives.grep(YARD::Tags::MacroDirective).each do |directive|
          attached = YARD::CodeObjects::MacroObject.find(directive.tag.name)&.method_object
          @sheet.macro_call(attached.name) if attached
        end
        declarations = comment.directives.grep(Declaration).select(&:declared)
        take_declarations(declarations, comment, node, lines) if declarations.any?
        declarations.none? { _1.declared_tags.equal?(comment.tags) } || declares_itself?(declarations, node)
      end

      # @param declarations [Array<Declaration>]
      # @param comment [CommentParser]
      # @param node [YARD::Parser::Ruby::AstNode]
      # @param lines [Range<Integer>, nil]
      # @return [void]
      def take_declarations(declarations, comment, node, lines)
        parts = @sheet.directives_in(lines)
        declarations.each do |directive|
          method = directive.declared
          tags = directive.declared_tags
          own = parts[method.name.to_s.delete_suffix("=")]&.shift unless tags.equal?(comment.tags)
          declare(method, tags, node, own || lines, attribute: attribute_mode(directive))
        end
      end

      # @param declarations [Array<Declaration>]
      # @param node [YARD::Parser::Ruby::AstNode]
      # @return [Boolean]
      def declares_itself?(declarations, node)
        node.def? && declarations.any? { _1.declared.name == node.method_name(true) }
      end

      # @param directive [Declaration]
      # @return [String, nil] "r", "w" or "rw"
      def attribute_mode(directive)
        (directive.tag.types&.join || "rw") if directive.is_a?(YARD::Tags::AttributeDirective)
      end

      # @param comment [CommentParser]
      # @param node [YARD::Parser::Ruby::AstNode]
      # @param lines [Range<Integer>, nil]
      # @return [void]
      def take_tags(comment, node, lines)
        written = methods_of(node, comment)
        if written.any?
          written.each { @sheet.define(place(node).merge(_1, ours?(node) ? {} : parsed(comment)), comment.tags, lines) }
        elsif comment.object.is_a?(YARD::CodeObjects::MethodObject) && !Syntax.alias?(node)
          declare(comment.object, comment.tags, node, lines)
        else
          @sheet.stray(comment.tags.reject { node.type == :assign && _1.tag_name == "return" }, lines)
        end
      end

      # A call in a block, for which YARD registers nothing, may define its accessors on any class.
      # @param node [YARD::Parser::Ruby::AstNode]
      # @param comment [CommentParser]
      # @return [Array<Hash{Symbol => Object}>]
      def methods_of(node, comment)
        Syntax.methods_of(node) + (comment.object ? Syntax.shared_accessors(node) : [])
      end

      # @param object [YARD::CodeObjects::MethodObject]
      # @param tags [Array<YARD::Tags::Tag>]
      # @param node [YARD::Parser::Ruby::AstNode]
      # @param lines [Range<Integer>, nil]
      # @param attribute [String, nil]
      # @return [void]
      def declare(object, tags, node, lines, attribute: nil)
        name = object.name.to_s
        names = attribute ? Syntax.accessors(name.delete_suffix("="), attribute) : [name]
        singleton = object.scope == :class || node.type == :defs
        fields = { form: "declared", owner: object.namespace.path, singleton:,
                   attribute: !attribute.nil?, signature: object.signature }
        names.each { @sheet.define(place(node).merge(fields, name: _1), tags, lines) }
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
