# frozen_string_literal: true

module Steelyard
  module Reader
    # Chooses YARD's handlers for each statement, without those that only prepare documentation.
    class Processor < YARD::Handlers::Processor
      # The directives that act on the method below them.
      ACTING = /@!?(macro|scope|visibility)\b/

      # Reads a comment, and registers nothing.
      class CommentHandler < YARD::Handlers::Ruby::Base
        # @param holder [YARD::Parser::Ruby::AstNode] the node that YARD gave the comment to
        # @return [void]
        def process(holder = statement) = register_docstring(nil, holder.comments, holder)
      end

      # A namespace searches its members whenever it gets another, and nothing here asks for them.
      module Memberless
        # @return [Array]
        def children = []
      end

      # The heads of `@overload` and `@!method` are passed on as text, so YARD need not load a second lexer for them.
      module Headless
        # @return [nil]
        def parse_signature = nil
      end

      class << self
        # @return [Boolean, nil] whether YARD may leave out what only its own documentation needs
        attr_reader :economical

        # @return [void]
        def economise
          @economical = true
          YARD::CodeObjects::NamespaceObject.prepend(Memberless)
          YARD::Tags::OverloadTag.prepend(Headless)
        end
      end

      # @param path [String]
      def initialize(path)
        super(YARD::Parser::SourceParser.new(:ruby).tap { _1.file = path })
        @chosen = {}
      end

      # @param statement [YARD::Parser::Ruby::AstNode]
      # @return [Array<Class>]
      def find_handlers(statement)
        return super unless Processor.economical
        return @chosen[kind(statement)] ||= super unless plain_method?(statement)

        Syntax.tagged?(statement) ? [CommentHandler] : []
      end

      private

      # @param statement [YARD::Parser::Ruby::AstNode]
      # @return [Boolean] whether its syntax says all about the methods that it defines
      def plain_method?(statement)
        (statement.def? || !Syntax.accessor_mode(statement).nil?) && !statement.comments&.match?(ACTING)
      end

      # @param statement [YARD::Parser::Ruby::AstNode]
      # @return [Array] all that YARD's own handlers choose by
      def kind(statement)
        name = statement.call? ? statement.method_name(true) : (statement.first if statement.type == :var_ref)
        [statement.type, name, owner.class]
      end
    end
  end
end
