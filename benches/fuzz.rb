# frozen_string_literal: true

# Checked calls a second in one worker, with the sandbox and guidance on, beside raap: ruby -I ruby benches/fuzz.rb
# RAAP_DIR names a checkout of raap, which needs the rbs of Ruby 3.4. Both are timed by the processor time of all their
# processes. Steelyard's includes forking and confining its worker; raap's leaves out reading the signatures.

require "steelyard"
require_relative "support"

ROUNDS = 5
CASES = 1_000_000
SIZES = (0..99).to_a * 30
JOBS = { "Integer" => :double, "Integer, String" => :label, "Array<Integer>" => :total }.freeze

SOURCE = <<~RUBY
  module Subject
    # @param number [Integer]
    # @return [Integer]
    def self.double(number)
      number * 2
    end

    # @param number [Integer]
    # @param text [String]
    # @return [Integer]
    def self.label(number, text)
      number > 0 ? text.size : number
    end

    # @param numbers [Array<Integer>]
    # @return [Integer]
    def self.total(numbers)
      numbers.sum
    end
  end
RUBY
TYPES = { double: "(Integer) -> Integer", label: "(Integer, String) -> Integer",
          total: "(Array[Integer]) -> Integer" }.freeze

# The block answers how many calls it has made.
def rate
  spent = -> { Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID) + children_time }
  start = spent.call
  yield / (spent.call - start)
end

# Each campaign waits for its forks, so their time is counted here when it returns.
def children_time = Process.times.then { _1.cutime + _1.cstime }

def steelyard(name)
  Steelyard.fuzz("Subject.#{name}", paths: "subject.rb", cases: CASES, jobs: 1, seed: 1).to_h.dig(:fuzz, :calls)
end

def raap(name)
  property = RaaP::MethodProperty.new(receiver_type: RaaP::Type.new("singleton(Subject)") { Subject },
                                      method_name: name, method_type: RaaP::MethodType.new(TYPES.fetch(name)),
                                      size_step: SIZES, timeout: 600)
  property.run { nil }.success
end

if ENV.key?("RAAP_DIR")
  $LOAD_PATH.unshift(File.join(ENV.fetch("RAAP_DIR"), "lib"))
  require "raap"
else
  warn "RAAP_DIR is not set, so raap is left out."
end

Dir.mktmpdir do |folder|
  Dir.chdir(folder) do
    File.write("subject.rb", SOURCE)
    require "./subject"
    JOBS.each do |title, name|
      rounds = Array.new(ROUNDS) { [rate { steelyard(name) }, (rate { raap(name) } if defined?(RaaP))] }
      ours, theirs = rounds.transpose.map(&:max)
      beside = format(", raap %<theirs>d: %<ratio>.0f times", theirs:, ratio: ours / theirs) if theirs
      puts format("%<title>-16s Steelyard %<ours>d calls a second%<beside>s", title:, ours:, beside:)
    end
  end
end
