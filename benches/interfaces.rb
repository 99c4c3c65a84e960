# frozen_string_literal: true

# What checking adds through each way of running tests, on a generated project and on one ten times its size.
#   ruby benches/interfaces.rb [FILES]
# Each file has 20 typed methods and 20 tests. Some tests break a tag, stub a method or expect an error.
require_relative "support"

FILES = Integer(ARGV.fetch(0, 25))
RUBY = [RbConfig.ruby, "-I#{Bench::GLUE}"].freeze
RSPEC = [*RUBY, "-rrspec/core", "-e", "RSpec::Core::Runner.invoke", "--", "spec"].freeze
TESTS = 'Dir["test/*.rb"].each { require "./#{_1}" }' # rubocop:disable Lint/InterpolationCheck
# Each interface: the plain command, and the checked one.
COMMANDS = {
  "RSpec" => [RSPEC, [*RSPEC, "-r", "steelyard/rspec"]],
  "Minitest" => [[*RUBY, "-e", TESTS], [*RUBY, "-rsteelyard/minitest", "-e", TESTS]],
  "exec" => [RSPEC, [*Bench::STEELYARD, "exec", "--", *RSPEC]],
  "run" => [[*RUBY, "script.rb"], [*Bench::STEELYARD, "run", "script.rb"]]
}.freeze

def calls(file)
  Array.new(20) do |number|
    arguments = { 0 => "nil, [1]", 1 => ":name, [9]" }.fetch(number, '"name", [1, 9]')
    "Project::Part#{file}.new.#{Bench.method_name(file, number)}(#{arguments})"
  end
end

def spec(file)
  raising, *others = calls(file)
  stub = "allow(part = Project::Part#{file}.new).to receive(:#{Bench.method_name(file, 2)}).and_return(1)"
  examples = ["expect { #{raising} }.to raise_error(NoMethodError)", "#{stub}; part.#{Bench.method_name(file, 2)}('a')",
              *others.map { "expect(#{_1}).to eq(9)" }]
  "require './lib/part_#{file}'\nRSpec.describe Project::Part#{file} do\n#{examples.map { "it { #{_1} }\n" }.join}end\n"
end

def test(file)
  raising, *others = calls(file)
  bodies = ["assert_raises(NoMethodError) { #{raising} }", *others.map { "assert_equal 9, #{_1}" }]
  tests = bodies.each_with_index.map { |body, number| "def test_#{number} = (#{body})\n" }
  "require 'minitest/autorun'\nrequire './lib/part_#{file}'\nclass Test#{file} < Minitest::Test\n#{tests.join}end\n"
end

puts "interface   typed methods   plain ms   added ms   ratio"
[FILES, FILES * 10].each do |files|
  Bench.in_project(files) do
    FileUtils.mkdir(%w[spec test])
    files.times do |file|
      File.write("spec/part_#{file}_spec.rb", spec(file))
      File.write("test/part_#{file}_test.rb", test(file))
    end
    File.write("script.rb", Array.new(files) { ["require './lib/part_#{_1}'", *calls(_1).drop(1)] }.join("\n"))
    COMMANDS.each do |name, (plain, checked)|
      abort "#{name} did not run" unless Bench.quietly(*plain) && (Bench.quietly(*checked) || Process.last_status.exitstatus == 1)
      times = Bench.best_wall_of(5, { plain: -> { Bench.quietly(*plain) }, ours: -> { Bench.quietly(*checked) } })
      puts format("%<name>-11s %<methods>13d %<plain>10.0f %<added>10.0f %<ratio>7.2f",
                  name:, methods: files * 20, plain: times[:plain] * 1000, added: (times[:ours] - times[:plain]) * 1000,
                  ratio: times[:ours] / times[:plain])
    end
  end
end
