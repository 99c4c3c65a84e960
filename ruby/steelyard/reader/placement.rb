# frozen_string_literal: true

module Steelyard
  module Reader
    # The part of a {SourceFile} that finds the method and the class for tags that are above no `def` or `attr_*`.
    module Placement
      private

      # @param comment [CommentParser]
      # @param node [YARD::Parser::Ruby::AstNode]
      # @param lines [Range<Integer>, nil]
      # @return [void]
      def take_statement(comment, node, lines)
        known = KnownCalls.methods_of(node)
        return take_known(known, comment, node, lines) if known&.any?
        return take_guess(comment, node, lines) if !known && comment.object.is_a?(YARD::CodeObjects::MethodObject)

        tags = comment.tags.reject { node.type == :assign && _1.tag_name == "return" }
        @sheet.stray(tags, lines, obstacle: ("nameless" if Syntax::CALLS.include?(node.type)))
      end

      # @param methods [Array<Hash{Symbol => Object}>]
      # @param comment [CommentParser]
      # @param node [YARD::Parser::Ruby::AstNode]
      # @param lines [Range<Integer>, nil]
      # @return [void]
      def take_known(methods, comment, node, lines)
        here = { owner: comment.handler.namespace.path, singleton: Syntax.singleton?(node) }
        taken, free = methods.map { here.merge(_1) }.partition { !_1[:attribute] && @owners.written?(node, _1) }
        @sheet.stray(comment.tags, lines, obstacle: "taken", line: node.line) if taken.any?
        settle(free, comment.tags, node, lines)
      end

      # YARD takes a call's first argument for a method that the call defines, but `validates :name` only refers to one.
      # @param comment [CommentParser]
      # @param node [YARD::Parser::Ruby::AstNode]
      # @param lines [Range<Integer>, nil]
      # @return [void]
      def take_guess(comment, node, lines)
        guess = comment.object
        taken = @owners.written?(node, { name: guess.name, singleton: guess.scope == :class })
        return declare(guess, comment.tags, node, lines, guessed: true) unless taken

        @sheet.stray(comment.tags, lines, obstacle: "taken", line: node.line)
      end

      # @param methods [Array<Hash{Symbol => Object}>] each with the owner that YARD would give it
      # @param tags [Array<YARD::Tags::Tag>]
      # @param node [YARD::Parser::Ruby::AstNode]
      # @param lines [Range<Integer>, nil]
      # @return [void]
      def settle(methods, tags, node, lines)
        call = @owners.made_by(node) || @owners.opener(node)
        placed = methods.map { place(node).merge({ form: "declared" }, _1) }
        placed.map! { in_block(_1, node, call) } if call
        @sheet.stray(tags, lines, obstacle: "ownerless", line: node.line) unless placed.all?
        placed.compact.each { @sheet.define(_1, tags, lines) }
      end

      # A class has no name yet when its block ends, so a method that the node itself defines is found by its line.
      # @param method [Hash{Symbol => Object}]
      # @param node [YARD::Parser::Ruby::AstNode]
      # @param call [YARD::Parser::Ruby::AstNode] the one whose block is the class body
      # @return [Hash{Symbol => Object}, nil] nil if it cannot be found
      def in_block(method, node, call)
        owner = @owners.name(call)
        body = KnownCalls.body(node)
        own = (body ? KnownCalls.methods_of(node) : Syntax.methods_of(node)).find { _1[:name].to_s == method[:name] }
        return owner && method.merge(owner:) unless own

        method.merge(form: own.fetch(:form, "attribute"), line: (body || node).line, owner: owner || method[:owner])
      end
    end
  end
end
