# frozen_string_literal: true

module Steelyard
  module Reader
    # YARD's comment parser, keeping as plain tags what YARD would resolve or drop: references, unknown tags
    # and slips.
    class CommentParser < YARD::DocstringParser
      TYPED = /@(?:param|option|return|yieldparam|yieldreturn)\b/
      # A typed tag that is indented, or has no space after its name.
      OVERLOOKED = /^(?:[ \t]+#{TYPED}|#{TYPED}[^\s.]).*[\[\]].*/
      # A tag whose indented lines are code, or tags of its own.
      WITH_BODY = /^@(?:!|(?:example|overload|macro|method|attribute)\b).*(?:\n(?:[ \t].*)?$)*/

      class << self
        # @return [#call, nil] told of each comment that a handler has parsed
        attr_accessor :listener
      end

      # @param content [String, Array<String>]
      # @return [self]
      def parse(content, *)
        super
        self.class.listener&.call(self) if handler && !state.inside_directive
        self
      end

      # @param content [String, Array<String>, nil]
      # @return [String]
      def parse_content(content)
        return super unless content.is_a?(String)

        # The prose above the first tag is of no use here.
        text = super(content[/^@.*/m])
        content.gsub(WITH_BODY, "").scan(OVERLOOKED) { overlook(_1) } if content.match?(OVERLOOKED)
        text
      end

      # @param name [String]
      # @param text [String]
      # @return [void]
      def create_tag(name, text = "")
        return tags << YARD::Tags::Tag.new(:unknown, name) unless library.has_tag?(name)

        count = tags.size
        super
        # YARD drops a tag of the wrong form.
        overlook("@#{name} #{text[/.*/]}") if tags.size == count && "@#{name}".match?(TYPED)
      end

      # @param name [String] the kind of tag to take from the target
      # @param parameter [String, nil]
      # @param target [String]
      # @return [void]
      def create_ref_tag(name, parameter, target)
        tags << YARD::Tags::Tag.new(:reference, target, [name], parameter)
      end

      private

      # @param line [String]
      # @return [void]
      def overlook(line) = tags << YARD::Tags::Tag.new(:overlooked, line.rstrip)

      # @param content [String, Array<String>]
      # @return [Array(nil, Object)]
      def detect_reference(content)
        match = /\A\s*\(see (\S+)\s*\)(?:\s|$)/.match(content.is_a?(Array) ? content.join("\n") : content)
        tags << YARD::Tags::Tag.new(:reference, match[1]) if match
        [nil, match ? match.post_match : content]
      end
    end

    # Lets `@!method` and `@!attribute` say afterwards what they declared, and with which tags.
    module Declaration
      # @return [YARD::CodeObjects::MethodObject, nil]
      attr_reader :declared

      # @return [Array<YARD::Tags::Tag>]
      def declared_tags = parser.tags

      protected

      # @return [YARD::CodeObjects::MethodObject]
      def create_object = @declared = super

      YARD::Tags::MethodDirective.prepend(self)
    end
  end
end
