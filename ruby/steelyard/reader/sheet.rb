# frozen_string_literal: true

require_relative "comment_parser"

module Steelyard
  module Reader
    # What one file says, as plain data. `src/signature/model.rs` describes the fields.
    class Sheet
      KEPT = %w[param option return overload yield yieldparam yieldreturn raise
                example note api private abstract reference unknown overlooked].freeze
      WITH_TEXT = %w[example note api reference unknown overlooked].freeze
      DIRECTIVE = /@!?(?:attribute|method)\s+(?:\[\w*\]\s*)?(?:self\.)?(?<name>[^\s(;]+)/
      EVALUATED = /\A[^#]*eval\b[^#]*<<[-~]?["']?(?<ending>\w+)/
      TYPED_LINE = /\A\s*#+\s*#{CommentParser::TYPED}.*\[/

      # @param text [#to_s, nil]
      # @return [String, nil] in UTF-8
      def self.text(text) = text&.to_s&.encode(Encoding::UTF_8, invalid: :replace, undef: :replace)

      # @param source [String]
      def initialize(source)
        @lines = source.lines
        @data = { "definitions" => [], "strays" => [], "namespaces" => [], "macro_calls" => [], "evaluated" => [] }
        note_evaluated if source.include?("eval")
      end

      # @return [Hash{String => Array}]
      def to_h = @data

      # @param fields [Hash{Symbol => Object}]
      # @param tags [Array<YARD::Tags::Tag>]
      # @param comment [Range<Integer>, nil] the lines of the comment
      # @return [void]
      def define(fields, tags, comment)
        kept = plain_tags(tags, comment.to_a)
        @data["definitions"] << plain(fields.merge(tags: kept)) if kept.any?
      end

      # Several directives in one comment may have tags that read alike, so each one's are looked for below it.
      # @param comment [Range<Integer>, nil]
      # @return [Hash{String => Array<Range<Integer>>}] the lines of each directive, by the name that it declares
      def directives_in(comment)
        parts = comment.to_a.slice_before { @lines[_1 - 1]&.match?(DIRECTIVE) }.map { _1.first.._1.last }
        parts.group_by { @lines[_1.first - 1].to_s[DIRECTIVE, :name].to_s.delete_suffix("=") }
      end

      # Notes tags that belong to no method.
      # @param tags [Array<YARD::Tags::Tag>]
      # @param comment [Range<Integer>, nil]
      # @param fields [Hash{Symbol => Object}] their obstacle, and a line for those that a macro made
      # @return [void]
      def stray(tags, comment, **fields)
        @data["strays"].concat(plain(plain_tags(tags, comment.to_a).map { fields.merge(_1.compact) }))
      end

      # @param object [YARD::CodeObjects::NamespaceObject]
      # @return [void]
      def namespace(object)
        parents = [*object.mixins, (object.superclass if object.type == :class)].compact
        @data["namespaces"] << plain(path: object.path, parents: parents.map(&:path))
      end

      # @param name [Symbol, String] a method to whose calls a macro is attached
      # @return [void]
      def macro_call(name) = @data["macro_calls"] << plain(name)

      private

      # Notes the typed tags in heredocs that are evaluated as code, which to YARD are strings.
      # @return [void]
      def note_evaluated
        ending = nil
        @lines.each.with_index(1) do |line, number|
          next ending = line[EVALUATED, :ending] unless ending
          next ending = nil if line.strip == ending

          @data["evaluated"] << number if line.match?(TYPED_LINE)
        end
      end

      # @param tags [Array<YARD::Tags::Tag>]
      # @param unclaimed [Array<Integer>] the lines of the comment that no tag has been found on yet
      # @return [Array<Hash>]
      def plain_tags(tags, unclaimed)
        tags.select { KEPT.include?(_1.tag_name) }.map do |tag|
          next overload(tag, unclaimed) if tag.tag_name == "overload"

          typed = tag.tag_name == "option" ? tag.pair : tag
          { tag: tag.tag_name, name: tag.name, types: typed.types&.join(", "), line: claim(tag, typed, unclaimed),
            text: text_of(tag, typed), **option(typed) }
        end
      end

      # The words of a tag without a type may be a type without its brackets.
      # @param tag [YARD::Tags::Tag]
      # @param typed [YARD::Tags::Tag]
      # @return [String, nil]
      def text_of(tag, typed)
        return tag.text if WITH_TEXT.include?(tag.tag_name)

        typed.text.to_s[/\A.+/] if typed.types.nil? && "@#{tag.tag_name}".match?(CommentParser::TYPED)
      end

      # @param tag [YARD::Tags::OverloadTag]
      # @param unclaimed [Array<Integer>]
      # @return [Hash{Symbol => Object}]
      def overload(tag, unclaimed)
        line = claim(tag, tag, unclaimed)
        below = unclaimed.drop_while { _1 < line.to_i }
        { tag: "overload", text: tag.signature, line:, tags: plain_tags(tag.tags, below) }
      end

      # @param tag [YARD::Tags::Tag]
      # @return [Hash{Symbol => Object}]
      def option(tag)
        tag.respond_to?(:defaults) && tag.tag_name == "option" ? { key: tag.name, default: tag.defaults&.first } : {}
      end

      # YARD keeps no line for a tag. One that a macro made stands on none.
      # @param tag [YARD::Tags::Tag]
      # @param typed [YARD::Tags::Tag]
      # @param unclaimed [Array<Integer>]
      # @return [Integer, nil]
      def claim(tag, typed, unclaimed)
        parts = [opening(tag), typed.types&.first.to_s[/.*/]]
        unclaimed.delete(unclaimed.find { |line| parts.all? { @lines[line - 1]&.include?(_1) } })
      end

      # @param tag [YARD::Tags::Tag]
      # @return [String] how it starts in the source
      def opening(tag)
        case tag.tag_name
        when "unknown" then "@#{tag.text}"
        when "reference" then "(see #{tag.text}"
        when "overlooked" then tag.text.strip
        else "@#{tag.tag_name}"
        end
      end

      # @param data [Object]
      # @return [Hash, Array, String, Integer, Boolean, nil]
      def plain(data)
        case data
        when Hash then data.compact.transform_values! { plain(_1) }
        when Array then data.map { plain(_1) }
        when Integer, true, false then data
        else Sheet.text(data)
        end
      end
    end
  end
end
