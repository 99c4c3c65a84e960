# frozen_string_literal: true

# Cases a second through `forall`, beside Ruby's other property testers: ruby -I ruby benches/forall.rb
# RANTLY_DIR, PBT_DIR and PROP_CHECK_DIR name their checkouts. All draw integers within a million of
# zero, and strings and arrays of 10 elements on average.

require "steelyard"

ENV["RANTLY_VERBOSE"] = "0"
MILLION = 1_000_000
ROUNDS = 7
SECONDS_A_ROUND = 0.15

def peer?(feature)
  folder = ENV.fetch("#{feature.upcase}_DIR") { return warn("#{feature.upcase}_DIR is not set, so it is left out.") }
  $LOAD_PATH.unshift(File.join(folder, "lib"))
  require feature
end

def cpu_seconds
  GC.start
  started = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID)
  yield
  Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID) - started
end

# Each library has a way to run so many cases of each job.
libraries = {}

gen = Steelyard::Gen
number = gen.integer(-MILLION..MILLION)
libraries["Steelyard"] = [
  ->(cases) { Steelyard.forall(number, cases:) { |n| n } },
  ->(cases) { Steelyard.forall(number, gen.string(size: 0..20), cases:) { |n, text| n && text } },
  ->(cases) { Steelyard.forall(gen.array(number, size: 0..20), cases:) { |list| list } }
]

if peer?("rantly")
  # Its bare loop, which is faster than `property_of { }.check`.
  bare = ->(draw) { ->(cases) { Rantly.singleton.generate(cases, 10, draw) { |value| value } } }
  libraries["rantly"] = [
    proc { integer(MILLION) },
    proc { [integer(MILLION), sized(range(0, 20)) { string }] },
    proc { array(range(0, 20)) { integer(MILLION) } }
  ].map(&bare)
end

if peer?("pbt")
  libraries["pbt"] = [
    Pbt.integer, Pbt.tuple(Pbt.integer, Pbt.printable_ascii_string(max: 20)), Pbt.array(Pbt.integer, max: 20)
  ].map { |values| ->(cases) { Pbt.assert(num_runs: cases) { Pbt.property(values) { |value| value } } } }
end

if peer?("prop_check")
  prop = PropCheck::Generators
  whole = prop.choose(-MILLION..MILLION)
  text = prop.choose(0..20).bind { prop.printable_ascii_string(min: _1, max: _1) }
  list = prop.choose(0..20).bind { prop.array(whole, min: _1, max: _1) }
  libraries["prop_check"] = [whole, prop.tuple(whole, text), list].map do |values|
    ->(cases) { PropCheck.forall(values).with_config(n_runs: cases, max_generate_attempts: cases * 2).check { _1 } }
  end
end

["Integer", "Integer and String", "Array of Integers"].each_with_index do |job, index|
  runs = libraries.transform_values { _1[index] }
  counts = runs.transform_values { |run| (SECONDS_A_ROUND * 2000 / cpu_seconds { run.call(2000) }).ceil }
  rounds = Array.new(ROUNDS) { runs.to_h { |name, run| [name, counts[name] / cpu_seconds { run.call(counts[name]) }] } }
  best = runs.keys.to_h { |name| [name, rounds.map { _1[name] }.max] }
  puts job
  best.each do |name, rate|
    ratio = name == "Steelyard" ? "" : "  (Steelyard is #{(best["Steelyard"] / rate).round(1)} times as fast)"
    puts "  #{name.ljust(11)}#{(rate / 1000).round.to_s.rjust(7)} K cases a second#{ratio}"
  end
end
