# frozen_string_literal: true

require "fileutils"
require "rbconfig"
require "tmpdir"

# What the checker's benchmarks share.
module Bench
  GLUE = File.expand_path("../ruby", __dir__)
  STEELYARD = [RbConfig.ruby, "--disable-gems", File.join(GLUE, "exe/steelyard")].freeze

  module_function

  # The folder that the environment variable `name` gives. Without it the benchmark cannot run.
  def folder(name, what)
    ENV.fetch(name) { abort "Set #{name} to #{what}." }
  end

  # The least CPU time that each job takes, in seconds, over rounds in which they take turns.
  def best_of(rounds, jobs, clock: Process::CLOCK_PROCESS_CPUTIME_ID)
    times = Array.new(rounds) do
      jobs.transform_values do |job|
        start = Process.clock_gettime(clock)
        job.call
        Process.clock_gettime(clock) - start
      end
    end
    jobs.keys.to_h { |name| [name, times.map { _1[name] }.min] }
  end

  # Like best_of, by the wall clock, for jobs that start processes.
  def best_wall_of(rounds, jobs) = best_of(rounds, jobs, clock: Process::CLOCK_MONOTONIC)

  # Runs the block in a generated project of that many files, each with 20 typed methods.
  def in_project(files)
    Dir.mktmpdir do |dir|
      Dir.chdir(dir) do
        FileUtils.mkdir("lib")
        files.times { File.write("lib/part_#{_1}.rb", source(_1)) }
        yield
      end
    end
  end

  def method_name(file, number) = "thing_#{file % 50}_#{number}"

  def source(file)
    methods = Array.new(20) do |number|
      <<~RUBY
        # Does thing #{number}.
        # @param name [String] what to call it
        # @param sizes [Array<Integer>]
        # @return [Integer, nil]
        def #{method_name(file, number)}(name, sizes = [])
          sizes.find { |size| size > name.length }
        end
      RUBY
    end
    "module Project\nclass Part#{file}\n#{methods.join("\n").gsub(/^(?=.)/, "  ")}end\nend\n"
  end

  def quietly(*command, **options) = system(*command, out: File::NULL, err: File::NULL, **options)
end
