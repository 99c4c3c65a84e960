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

  def quietly(*command, **options) = system(*command, out: File::NULL, err: File::NULL, **options)
end
