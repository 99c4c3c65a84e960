# frozen_string_literal: true

require_relative "comment_parser"
require_relative "parser_repairs"
require_relative "parser_shortcuts"
require_relative "registry_file"
require_relative "source_file"

module Steelyard
  # Runs YARD over source files, and writes down the tags that their authors wrote.
  module Reader
    # The files to read, in shares for one process each.
    class Job
      # So many bytes of source leave too little garbage to be worth collecting.
      SMALL = 400_000

      # @param folder [String]
      def initialize(folder)
        @folder = folder
        @job = JSON.parse(File.read(File.join(folder, "job.json"), encoding: "UTF-8"))
      end

      # @return [void]
      def run
        configure
        GC.enable if @job["files"].sum { File.size?(_1).to_i } > SMALL
        @job["macros"].each { read(_1) }
        own, *others = @job["shares"]
        others.each { |share| fork { write(share) } }
        write(own)
        Process.waitall
      end

      private

      # @param share [Array<Integer>] indexes of files
      # @return [void]
      def write(share)
        share.each { File.binwrite(File.join(@folder, "#{_1}.json"), JSON.generate(read(@job["files"][_1]))) }
      end

      # @return [void]
      def configure
        YARD::Logger.instance.level = YARD::Logger::FATAL
        YARD::Docstring.default_parser = CommentParser
        # YARD's own only log.
        YARD::DocstringParser.after_parse_callbacks.clear
        @job["tags"].each { YARD::Tags::Library.define_tag(_1, _1.to_sym) }
        # YARD loads its handlers when they are first needed, which each fork would do again.
        Processor.new(@folder)
        extended = extends_yard? { load_extensions }
        @job["registry"] ? RegistryFile.load(@job["registry"]) : (Processor.economise unless extended)
      end

      # @yield
      # @return [Boolean] whether the block adds handlers or callbacks, which may want all of YARD's work
      def extends_yard?
        handlers = YARD::Handlers::Base.subclasses.size
        yield
        YARD::Handlers::Base.subclasses.size > handlers || YARD::DocstringParser.after_parse_callbacks.any?
      end

      # @return [void]
      def load_extensions
        require "rubygems" if @job["plugins"].any? || @job["scripts"].any?
        missing = @job["plugins"].reject { YARD::Config.load_plugin(_1) }
        @lacks = missing.empty? ? {} : { "missing_plugins" => missing, "gem_folders" => Gem::Specification.dirs }
        @job["scripts"].each { load _1 }
      end

      # @param path [String]
      # @return [Hash{String => Object}]
      def read(path)
        (@job["registry"] ? RegistryFile : SourceFile).new(path).read.merge(@lacks)
      rescue StandardError, SystemStackError => e
        { "failure" => Sheet.text(e.message.lines.first.to_s.strip) }
      end
    end
  end
end
