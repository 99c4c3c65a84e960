# frozen_string_literal: true

# How `lint`, `report` and `fix` grow: a usual project, one with ten times the files, and one with them all in one file.
# Every typed method has a violation and a faulty tag, and an untyped twin whose types are inferred.
#   ruby benches/commands.rb [METHODS]
require_relative "support"

METHODS = Integer(ARGV.fetch(0, 500))
COMMANDS = {
  "lint, cold" => %w[lint], "lint" => %w[lint],
  **%w[text json html junit sarif].to_h { ["report, #{_1}", %W[report --format #{_1} a.json]] },
  "report, merging 2" => %w[report --format json a.json b.json],
  "fix" => %w[fix a.json],
  "baseline, writing" => %w[report --update-baseline a.json], "baseline, reading" => %w[report a.json],
  "fix --write" => %w[fix --write a.json], "fix again" => %w[fix a.json]
}.freeze

def source(numbers)
  numbers.map { <<~RUBY }.join.then { "class Shop\n#{_1}end\n" }
    # @param name [String] number #{_1}
    # @param gone [Integer]
    # @return [Integer]
    def typed_#{_1}(name)
      name
    end

    def untyped_#{_1}(name)
      [name]
    end

  RUBY
end

def cpu_time(*arguments)
  before = Process.times
  Bench.quietly(*Bench::STEELYARD, *arguments)
  abort "`#{arguments.join(" ")}` failed" if Process.last_status.exitstatus > 1
  Process.times.then { _1.cutime + _1.cstime - before.cutime - before.cstime }
end

def measure(methods, per_file)
  FileUtils.mkdir("lib")
  (1..methods).each_slice(per_file) { File.write("lib/part_#{_1.first}.rb", source(_1)) }
  File.write("use.rb", 'Dir["./lib/*.rb"].each { require _1 }; Shop.instance_methods(false).each { Shop.new.send(_1, "a") }')
  cpu_time(*%w[run --infer --format json --output a.json use.rb])
  FileUtils.cp("a.json", "b.json")
  FileUtils.rm_r(".steelyard")
  COMMANDS.values.map { cpu_time(*_1) }
end

sizes = [[METHODS, 20], [METHODS * 10, 20], [METHODS * 10, METHODS * 10]]
columns = sizes.map { |size| Dir.mktmpdir { |dir| Dir.chdir(dir) { measure(*size) } } }
puts "CPU seconds           usual  10 times  one file"
COMMANDS.keys.zip(*columns) { |name, *times| puts name.ljust(17) + times.map { format("%10.2f", _1) }.join }
