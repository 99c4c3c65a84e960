# frozen_string_literal: true

module Steelyard
  module Reader
    # The part of a {SourceFile} that takes down the methods which comments declare.
    module Declarations
      ATTRIBUTE_TAGS = { "attr" => "rw", "attr_reader" => "r", "attr_writer" => "w" }.freeze

      private

      # A class's `@attr`, `@attr_reader` and `@attr_writer` are older spellings of `@!attribute`.
      # @param comment [CommentParser]
      # @param node [YARD::Parser::Ruby::AstNode]
      # @param lines [Range<Integer>, nil]
      # @return [void]
      def take_attribute_tags(comment, node, lines)
        namespace = @owners.made_by(node) ? comment.handler.namespace : comment.object
        return unless namespace.is_a?(YARD::CodeObjects::NamespaceObject)

        comment.tags.select { ATTRIBUTE_TAGS.key?(_1.tag_name) && _1.name }.each do |tag|
          method = YARD::CodeObjects::MethodObject.new(namespace, tag.name)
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

      # @param object [YARD::CodeObjects::MethodObject]
      # @param tags [Array<YARD::Tags::Tag>]
      # @param node [YARD::Parser::Ruby::AstNode]
      # @param lines [Range<Integer>, nil]
      # @param more [Hash{Symbol => Object}] further fields; `attribute:` is "r", "w" or "rw"
      # @return [void]
      def declare(object, tags, node, lines, **more)
        attribute = more.delete(:attribute)
        name = object.name.to_s
        names = attribute ? Syntax.accessors(name.delete_suffix("="), attribute) : [name]
        singleton = object.scope == :class || node.type == :defs
        fields = { owner: object.namespace.path, singleton:, attribute: !attribute.nil?, signature: object.signature }
        settle(names.map { fields.merge(more, name: _1) }, tags, node, lines)
      end
    end
  end
end
