# frozen_string_literal: true

# How long a small script takes under an installed `steelyard` binary with a warm cache, beside plain `ruby`.
# Run it with the Ruby that the binary was built for: STEELYARD_BINARY=path/to/steelyard ruby benches/startup.rb

require "rbconfig"
require "tmpdir"

ROUNDS = 40
binary = File.expand_path(ENV.fetch("STEELYARD_BINARY") { abort "STEELYARD_BINARY must name the installed binary" })

# Seconds by the clock, and of children's CPU time.
def now = [Process.clock_gettime(Process::CLOCK_MONOTONIC), Process.times.then { _1.cutime + _1.cstime }]

def milliseconds(command)
  start = now
  system(*command, out: File::NULL, err: File::NULL, exception: true)
  now.zip(start).map { |after, before| (after - before) * 1000 }
end

Dir.mktmpdir do |folder|
  Dir.chdir(folder) do
    File.write("small.rb", "# @param a [Integer]\n# @return [Integer]\ndef double(a) = a * 2\nputs double(2)\n")
    commands = [[RbConfig.ruby, "small.rb"], [binary, "run", "small.rb"]]
    best = Array.new(ROUNDS) { commands.map { milliseconds(_1) } }.transpose.map { _1.transpose.map(&:min) }
    %w[clock CPU].zip(*best) do |kind, plain, checked|
      puts format("%<kind>-5s  ruby %<plain>.1f ms, steelyard run %<checked>.1f ms: %<ratio>.2f times",
                  kind:, plain:, checked:, ratio: checked / plain)
    end
  end
end
