# frozen_string_literal: true

# Reading the comments of real projects with no cache, beside `yard doc -n`. It works on copies.
#   ruby benches/cold.rb FOLDER...
require_relative "support"

abort "Name the folders of some projects." if ARGV.empty?

def timed(*command)
  FileUtils.rm_rf(%w[.steelyard .yardoc])
  clocks = -> { [Process.clock_gettime(Process::CLOCK_MONOTONIC), Process.times.then { _1.cutime + _1.cstime }] }
  before = clocks.call
  Bench.quietly(*command)
  abort "#{command.last} read nothing" if Dir["{.steelyard,.yardoc}/*"].empty?
  clocks.call.zip(before).map { |now, start| now - start }
end

ARGV.each do |folder|
  Dir.mktmpdir do |copy|
    FileUtils.cp_r(File.join(folder, "."), copy)
    commands = [[*Bench::STEELYARD, "lint"], [RbConfig.ruby, "-ryard", "-e", "YARD::CLI::Yardoc.run('-n')"]]
    rounds = Array.new(3) { Dir.chdir(copy) { commands.map { timed(*_1) } } }
    ours, yard = rounds.transpose.map { |times| times.transpose.map(&:min) }
    puts format("%<name>-16s %<ours>.2f s, yard doc -n %<yard>.2f s, ratio %<wall>.2f (of CPU time %<cpu>.2f)",
                name: File.basename(folder), ours: ours[0], yard: yard[0], wall: ours[0] / yard[0], cpu: ours[1] / yard[1])
  end
end
