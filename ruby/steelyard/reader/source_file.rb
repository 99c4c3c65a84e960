# frozen_string_literal: true

require_relative "sheet"
require_relative "syntax"

module Steelyard
  module Reader
    # Lets YARD register one source file, and takes down each comment before YARD adds tags of its own to it.
    class SourceFile
      ATTRIBUTE_TAGS = { "attr" => "rw", "attr_reader" => "r", "attr_writer" => "w" }.freeze

      # Reads a comment that YARD's handlers do not reach, such as one inside `class_methods do`.
      class Straggler < YARD::Handlers::Ruby::Base
        # @param holder [YARD::Parser::Ruby::AstNode] the node that YARD gave the comment to
        # @return [void]
        def read(holder) = register_docstring(nil, holder.comments, holder)
      end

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
        @tree = YARD::Parser::Ruby::RubyParser.new(@source, @path).parse.root
        processor = YARD::Handlers::Processor.new(YARD::Parser::SourceParser.new(:ruby).tap { _1.file = @path })
        CommentParser.listener = method(:take)
        processor.process(@tree.children)
        @tree.traverse { |node| sweep(node, processor) }
        @sheet.to_h
      ensure
        CommentParser.listener = nil
      end

      private

      # @param node [YARD::Parser::Ruby::AstNode]
      # @param processor [YARD::Handlers::Processor]
      # @return [void]
      def sweep(node, processor)
        return unless node.comments&.match?(/@|\(see /)

        subject = Syntax.subject(node)
        processor.namespace = YARD::Registry.at(Syntax.nesting(node).join("::")) || YARD::Registry.root
        Straggler.new(processor, subject).read(node) unless @seen.key?(subject)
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
        declarations.each { take_declaration(_1, node, lines_of(_1, comment, lines)) }
        declarations.none? { _1.declared_tags.equal?(comment.tags) } || declares_itself?(declarations, node)
      end

      # @param directive [Declaration]
      # @param node [YARD::Parser::Ruby::AstNode]
      # @param lines [Range<Integer>, nil]
      # @return [void]
      def take_declaration(directive, node, lines)
        declare(directive.declared, directive.declared_tags, node, lines, attribute: attribute_mode(directive))
      end

      # Several directives in one comment may have tags that read alike, so each one's are looked for below it.
      # @param directive [Declaration]
      # @param comment [CommentParser]
      # @param lines [Range<Integer>, nil]
      # @return [Range<Integer>, nil]
      def lines_of(directive, comment, lines)
        return lines if directive.declared_tags.equal?(comment.tags)

        name = Regexp.escape(directive.declared.name.to_s.delete_suffix("="))
        @sheet.lines_from(/@!?(attribute|method)\s+(\[\w*\]\s*)?(self\.)?#{name}(?![\w?!])/, lines)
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
        written = Syntax.methods_of(node)
        if written.any?
          written.each { @sheet.define(place(node).merge(_1, ours?(node) ? {} : parsed(comment)), comment.tags, lines) }
        elsif comment.object.is_a?(YARD::CodeObjects::MethodObject) && !Syntax.alias?(node)
          declare(comment.object, comment.tags, node, lines)
        else
          @sheet.stray(comment.tags.reject { node.type == :assign && _1.tag_name == "return" }, lines)
        end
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
