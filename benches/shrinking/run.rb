# frozen_string_literal: true

# The shrinking challenge, beside Hypothesis: ruby -I ruby benches/shrinking/run.rb [SEEDS]
# HYPOTHESIS_PYTHON names a Python that has the hypothesis package.

require "json"
require "tmpdir"
require_relative "problems"

seeds = Integer(ARGV.fetch(0, 100))
python = ENV.fetch("HYPOTHESIS_PYTHON", nil)
warn "HYPOTHESIS_PYTHON is not set, so Hypothesis is left out." unless python

Dir.mktmpdir do |scratch|
  ours = Dir.chdir(scratch) do
    ShrinkingChallenge::PROBLEMS.transform_values do |problem|
      failures = (1..seeds).map { problem.falsify(_1) }
      [failures.count { problem.smallest.include?(_1.arguments) }, failures.sum(&:shrink_evaluations)]
    end
  end
  script = File.join(__dir__, "problems.py")
  theirs = python ? JSON.parse(IO.popen([python, script, seeds.to_s], chdir: scratch, &:read)) : {}

  cells = ->(result) { result ? [result[0], (result[1] / seeds.to_f).round(1)] : %w[- -] }
  row = ->(name, *rest) { puts name.ljust(18) + rest.map { _1.to_s.rjust(13) }.join }
  row.call("", "Steelyard", "", "Hypothesis")
  row.call("of #{seeds} seeds", *%w[smallest evaluations] * 2)
  ours.each { |name, result| row.call(name, *cells.call(result), *cells.call(theirs[name])) }
  row.call("total", *[ours, theirs].flat_map { cells.call(_1.empty? ? nil : _1.values.transpose.map(&:sum)) })
end
