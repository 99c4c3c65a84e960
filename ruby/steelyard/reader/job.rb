# frozen_string_literal: true

require_relative "comment_parser"
require_relative "parser_repairs"
require_relative "registry_file"
require_relative "source_file"

module Steelyard
  # Runs YARD over source files, and writes down the tags that their authors wrote.
  module Reader
    # One batch of files.
    class Job
      # @param folder [String]
      def initialize(folder)
        @folder = folder
        @job = JSON.parse(File.read(File.join(folder, "job.json"), encoding: "UTF-8"))
      end

      # @return [void]
      def run
        configure
        @job["macros"].each { read(_1) }
        @job["files"].each_with_index do |path, index|
          File.binwrite(File.join(@folder, "#{index}.yml"), YAML.dump(read(path), line_width: -1))
        end
      end

      private

      # @return [void]
      def configure
        YARD::Logger.instance.level = YARD::Logger::FATAL
        YARD::Docstring.default_parser = CommentParser
        @job["tags"].each { YARD::Tags::Library.define_tag(_1, _1.to_sym) }
        @job["plugins"].each { YARD::Config.load_plugin(_1) }
        @job["scripts"].each { load _1 }
        RegistryFile.load(@job["registry"]) if @job["registry"]
      end

      # @param path [String]
      # @return [Hash{String => Object}]
      def read(path)
        (@job["registry"] ? RegistryFile : SourceFile).new(path).read
      rescue StandardError, SystemStackError => e
        { "failure" => Sheet.text(e.message.lines.first.to_s.strip) }
      end
    end
  end
end
