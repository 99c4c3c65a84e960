# frozen_string_literal: true

require "rake"
require "rake/tasklib"
require "rbconfig"

module Steelyard
  # Defines `rake steelyard`, which runs another task under checking, and `rake steelyard:lint`.
  class RakeTask < ::Rake::TaskLib
    COMMAND = [RbConfig.ruby, File.expand_path("../exe/steelyard", __dir__)].freeze
    RAKE = [RbConfig.ruby, "-rrake", "-e", "Rake.application.run", "--"].freeze

    # @return [String, Symbol, nil] the task to check; by default `spec` if there is one, else `test`
    attr_accessor :suite

    # @return [Array<String>] options for both commands, such as `%w[--format json]`
    attr_accessor :options

    # @param name [String, Symbol]
    # @yieldparam task [RakeTask]
    def initialize(name = :steelyard)
      super()
      @options = []
      yield self if block_given?
      desc "Run the tests, and hold the code to its YARD tags"
      task(name) { steelyard("exec", *options, "--", *RAKE, (suite || default_suite).to_s) }
      desc "Find faults in the YARD tags"
      task("#{name}:lint") { steelyard("lint", *options) }
    end

    private

    # @return [Symbol]
    def default_suite = ::Rake::Task.task_defined?(:spec) ? :spec : :test

    # The command has said all that there is to say, so a failure ends Rake without a backtrace.
    # @param arguments [Array<String>]
    # @return [void]
    def steelyard(*arguments)
      sh(*COMMAND, *arguments, verbose: false) { |ok, status| exit(status.exitstatus || 1) unless ok }
    end
  end
end
