# frozen_string_literal: true

module Steelyard
  module Reader
    # Chooses YARD's handlers for each statement, without those that only prepare documentation.
    class Processor < YARD::Handlers::Processor
      DIRECTIVE = /^\s*@(!|(attribute|endgroup|group|macro|method|scope|visibility)\b)/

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

      class << self
        # @return [Boolean, nil] whether YARD may leave out what only its own documentation needs
        attr_reader :economical

        # @return [void]
        def economise
          @economical = true
          YARD::CodeObjects::NamespaceObject.prepend(Memberless)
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
        if statement.def? && !statement.comments&.match?(DIRECTIVE)
          return Syntax.tagged?(statement) ? [CommentHandler] : []
        end

        # YARD's own handlers choose by no more than this.
        name = statement.call? ? statement.method_name(true) : (statement.first if statement.type == :var_ref)
        @chosen[[statement.type, name, owner.class]] ||= super
      end
    end
  end
end
