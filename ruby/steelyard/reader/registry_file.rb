# frozen_string_literal: true

require_relative "source_file"

module Steelyard
  module Reader
    # One file's methods as an existing `.yardoc` has them.
    class RegistryFile < SourceFile
      class << self
        # @return [Hash{String => Array<YARD::CodeObjects::Base>}] by the real path of their file
        attr_reader :objects

        # @return [Hash{String => String}] by real path
        attr_reader :checksums

        # @param folder [String]
        # @return [void]
        def load(folder)
          YARD::Registry.load!(folder)
          @base = File.dirname(folder)
          @checksums = YARD::Registry.checksums.transform_keys { real(_1) }
          pairs = YARD::Registry.all.flat_map { |object| object.files.map { |file, _| [real(file), object] } }
          @objects = pairs.group_by(&:first).transform_values { _1.map(&:last).uniq }
        end

        # @param file [String] as YARD was given it
        # @return [String]
        def real(file)
          File.realpath([File.expand_path(file, @base), File.expand_path(file)].find { File.exist?(_1) } || @base)
        end
      end

      # A file that has changed since, or whose methods the registry has merged, is read from its source.
      # @return [Hash{String => Object}]
      def read
        checksum = self.class.checksums[@path]
        return super.merge("stale" => !checksum.nil?) if checksum != YARD::Registry.checksum_for(File.binread(@path))

        objects = self.class.objects.fetch(@path, [])
        methods = objects.grep(YARD::CodeObjects::MethodObject).reject(&:is_alias?)
        methods.any? { _1.files.uniq.size > 1 } ? super : copy(objects, methods)
      end

      private

      # @param objects [Array<YARD::CodeObjects::Base>]
      # @param methods [Array<YARD::CodeObjects::MethodObject>]
      # @return [Hash{String => Array}]
      def copy(objects, methods)
        objects.grep(YARD::CodeObjects::NamespaceObject).each { @sheet.namespace(_1) }
        methods.each { @sheet.define(fields(_1), authored_tags(_1.base_docstring), _1.base_docstring.line_range) }
        @sheet.to_h
      end

      # The registry's tags include those that YARD invented; the comment's text does not.
      # @param docstring [YARD::Docstring]
      # @return [Array<YARD::Tags::Tag>]
      def authored_tags(docstring)
        reference = docstring.instance_variable_get(:@unresolved_reference)
        CommentParser.new.parse("#{"(see #{reference.path})\n" if reference}#{docstring.all}").tags
      end

      # @param object [YARD::CodeObjects::MethodObject]
      # @return [Hash{Symbol => Object}]
      def fields(object)
        owner = object.namespace.path
        written = @source.lines[object.line - 1].to_s.match?(/\bdef\b/) && object.is_explicit?
        { form: written ? "def" : "declared", name: object.name, line: object.line, owner:,
          nesting: owner.split("::"), singleton: object.scope == :class, attribute: !written && object.is_attribute?,
          signature: Syntax.head(object.name, object.parameters) }
      end
    end
  end
end
