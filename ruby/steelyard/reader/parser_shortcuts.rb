# frozen_string_literal: true

require "yard/parser/ruby/ruby_parser"

module Steelyard
  module Reader
    # Takes the place of the steps of YARD's Ruby parser whose time grows with the square of a file's size.
    module ParserShortcuts
      NO_STATEMENTS = %i[comment void_stmt list].freeze
      MODIFIERS = %i[if_mod unless_mod].freeze

      # The same for the nodes of its tree.
      module Node
        # YARD would split the whole file to quote one line in a message that nobody reads.
        # @return [String]
        def show = ""

        # YARD's walk copies its whole stack at each node.
        # @yieldparam node [YARD::Parser::Ruby::AstNode]
        # @return [void]
        def traverse
          nodes = [self]
          while (node = nodes.pop)
            yield node
            node.children.reverse_each { nodes << _1 }
          end
        end

        YARD::Parser::Ruby::AstNode.prepend(self)
      end

      # YARD cuts its source by characters, which Ruby has to count from the start of a UTF-8 string.
      class WideSource < String
        # @param place [Array<Integer, Range>]
        # @return [String, nil]
        def [](*place) = (@wide ||= to_s.encode(Encoding::UTF_32LE))[*place]&.encode(encoding)
      end

      # @param source [String]
      def initialize(source, *)
        super
        @source = WideSource.new(source) if source.encoding == Encoding::UTF_8 && !source.ascii_only?
      end

      private

      # Of the tokens, the parser itself reads only the last, and nothing else here reads any.
      # @return [void]
      def add_token(*)
        @tokens.shift while @tokens.size > 1
        super
      end

      # A statement gets the comment that ends one or two lines above it, or else stands on its line. Any other comment
      # becomes a node before the next statement.
      # @return [void]
      def insert_comments
        keep_directives_inside
        waiting = @comments.keys.sort
        lone = {}.compare_by_identity
        each_statement do |node|
          attach_comment(node)
          while waiting.any? && waiting.first < node.line
            line = waiting.shift
            add_comment(line, nil, lone[node] ||= YARD::Parser::Ruby::AstNode.new(:list, []), true) if @comments[line]
          end
        end
        insert_last_comments
        lone.keys.map(&:parent).uniq(&:object_id).each { insert_lone_comments(_1, lone) }
      end

      # @yieldparam node [YARD::Parser::Ruby::AstNode]
      # @return [void]
      def each_statement
        root.traverse do |node|
          next if NO_STATEMENTS.include?(node.type) || node.parent.type != :list

          yield MODIFIERS.include?(node.type) ? node.then_block : node
        end
      end

      # @param node [YARD::Parser::Ruby::AstNode]
      # @return [void]
      def attach_comment(node)
        own = node.line
        line = [own - 1, own - 2, own].find { @comments[_1]&.empty? == false }
        add_comment(line, node) if line
      end

      # @param parent [YARD::Parser::Ruby::AstNode]
      # @param lone [Hash{YARD::Parser::Ruby::AstNode => Array}] the comments to put before each statement
      # @return [void]
      def insert_lone_comments(parent, lone)
        parent.replace(parent.flat_map { [*lone[_1], _1] }).unfreeze
        parent.children.each { _1.parent = parent }
      end

      # A comment that no statement follows ends the innermost list of statements around it.
      # @return [void]
      def insert_last_comments
        return unless (first = @comments.keys.min)

        last = root.children.last
        lists = last.enum_for(:traverse).select { _1.type == :list }
        open = lists.select { _1.line_range.last >= first }.reverse
        @comments.keys.each do |line| # rubocop:disable Style/HashEachMethods
          list = (open.find { _1.line_range.cover?(line) } || lists.first if last.line_range.cover?(line))
          add_comment(line, nil, list || root, true)
        end
      end

      YARD::Parser::Ruby::RipperParser.prepend(self)
    end
  end
end
