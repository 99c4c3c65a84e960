# frozen_string_literal: true

module Steelyard
  module Reader
    # Tells whose methods a block defines, where that is not the class around it.
    class Owners
      MAKER = /\A(?:::)?(?:(?:Class|Module|Struct)\.new|Data\.define)\z/
      EVALUATORS = %i[class_eval module_eval class_exec module_exec].freeze
      # Calls whose blocks define methods on a class that the source does not name.
      BORROWERS = %i[instance_eval instance_exec refine included prepended extended class_methods concerning].freeze
      CONSTANT = /\A(?:::)?[A-Z]\w*(?:::[A-Z]\w*)*\z/

      # @param tree [YARD::Parser::Ruby::AstNode]
      def initialize(tree)
        @tree = tree
      end

      # @param node [YARD::Parser::Ruby::AstNode]
      # @return [YARD::Parser::Ruby::AstNode, nil] the call whose block is the class body that holds the node
      def opener(node)
        around = Syntax.lineage(node).drop(1).take_while { !Syntax::NAMESPACES.include?(_1.type) }
        around.select { Syntax::BLOCKS.include?(_1.type) }.map(&:parent).find { opens?(_1) }
      end

      # @param node [YARD::Parser::Ruby::AstNode]
      # @return [YARD::Parser::Ruby::AstNode, nil] the call, if the node assigns a new class with members or a body
      def made_by(node)
        call = node[1] if node.type == :assign
        call if call && maker?(call) && (call.block || call[0].source.end_with?("Struct", "Data"))
      end

      # @param call [YARD::Parser::Ruby::AstNode]
      # @return [String, nil] the full name of the class that the call makes or opens, if the source tells
      def name(call)
        if maker?(call)
          assigned(call.parent)
        elsif EVALUATORS.include?(call.method_name(true)) && CONSTANT.match?(receiver(call))
          resolve(receiver(call), Syntax.nesting(call))
        end
      end

      # @param node [YARD::Parser::Ruby::AstNode]
      # @param method [Hash{Symbol => Object}]
      # @return [Boolean] whether another statement of the file gives the node's class that method
      def written?(node, method)
        written.fetch(method[:name].to_s, []).any? do |other, singleton|
          !other.equal?(node) && singleton == method[:singleton] && body(other) == body(node)
        end
      end

      private

      # @return [Array<YARD::Parser::Ruby::AstNode>]
      def nodes = @nodes ||= @tree.enum_for(:traverse).to_a

      # @return [Hash{String => Array<Array(YARD::Parser::Ruby::AstNode, Boolean)>}] where each name is defined, and
      #   whether as a singleton method
      def written
        @written ||= nodes.each_with_object({}) do |node, all|
          (KnownCalls.methods_of(node) || Syntax.methods_of(node)).each do |method|
            (all[method[:name].to_s] ||= []) << [node, method[:singleton] || Syntax.singleton?(node)]
          end
        end
      end

      # @param node [YARD::Parser::Ruby::AstNode]
      # @return [String, Integer] the same for all nodes in the bodies of one class
      def body(node)
        call = opener(node)
        call ? name(call) || call.line : Syntax.path(Syntax.nesting(node))
      end

      # @param call [YARD::Parser::Ruby::AstNode]
      # @return [Boolean]
      def opens?(call)
        return false unless Syntax::CALLS.include?(call.type)

        name = call.method_name(true)
        maker?(call) || BORROWERS.include?(name) || (EVALUATORS.include?(name) && receiver(call) != "self")
      end

      # @param call [YARD::Parser::Ruby::AstNode]
      # @return [Boolean]
      def maker?(call)
        Syntax::CALLS.include?(call.type) && MAKER.match?("#{receiver(call)}.#{call.method_name(true)}")
      end

      # @param call [YARD::Parser::Ruby::AstNode]
      # @return [String]
      def receiver(call) = call.namespace&.source || "self"

      # @param node [YARD::Parser::Ruby::AstNode]
      # @return [String, nil] the full name of the constant that the node assigns
      def assigned(node)
        name = node[0].source if %i[assign opassign].include?(node.type)
        Syntax.path([*Syntax.nesting(node), name]) if CONSTANT.match?(name)
      end

      # Inside a module, a name that this file does not define may belong to any of the modules around it.
      # @param name [String]
      # @param nesting [Array<String>]
      # @return [String, nil]
      def resolve(name, nesting)
        @constants ||= nodes.filter_map do |node|
          Syntax::NAMESPACES.include?(node.type) ? Syntax.path(Syntax.nesting(node)) : assigned(node)
        end
        readings = nesting.size.downto(0).map { Syntax.path([*nesting.first(_1), name]) }.uniq
        readings.one? ? readings.first : (readings & @constants).first
      end
    end
  end
end
