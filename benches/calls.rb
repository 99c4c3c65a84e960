# frozen_string_literal: true

# The time that checking adds to one call, beside what sorbet-runtime adds, with no JIT.
#   SORBET_RUNTIME=path/to/gems/sorbet-runtime ruby benches/calls.rb
require_relative "support"

$LOAD_PATH.unshift(Bench::GLUE, File.join(Bench.folder("SORBET_RUNTIME", "the folder of the sorbet-runtime gem"), "lib"))
require "sorbet-runtime"
require "steelyard"

CALLS = 100_000
Item = Class.new
# Each shape: the method, its tags, its sig, and a call.
SHAPES = {
  "two Integers" => ["def m(a, b) = a", { a: "Integer", b: "Integer" }, "a: Integer, b: Integer", "m(1, 2)"],
  "optional" => ["def m(a, b = nil) = a", { a: "Integer", b: "Integer" }, "a: Integer, b: T.nilable(Integer)", "m(1)"],
  "keywords" => ["def m(a:, b: 2) = a", { a: "Integer", b: "Integer" }, "a: Integer, b: Integer", "m(a: 1, b: 2)"],
  "union" => ["def m(a, b) = a", { a: "String, Integer", b: "Float, Symbol" },
              "a: T.any(String, Integer), b: T.any(Float, Symbol)", "m(1, :b)"],
  "splat" => ["def m(*a) = 1", { a: "Array<Integer>" }, "a: Integer", "m(1, 2, 3)"],
  "duck" => ["def m(a) = 1", { a: "#each" }, "a: Enumerable", "m(LIST)"],
  "user class" => ["def m(a) = 1", { a: "Item" }, "a: Item", "m(ITEM)"],
  "attribute" => ["attr_accessor :m; def initialize = @m = 1", {}, nil, "m"],
  "untyped" => ["def typed = 1; def m(a) = a", {}, nil, "m(1)"],
  "violation" => ["def m(a, b) = a", { a: "Integer", b: "Integer" }, nil, "m(1, :b)"],
  "1000 Integers" => ["def m(a) = 1", { a: "Array<Integer>" }, nil, "m(INTEGERS)"],
  "1000 Strings" => ["def m(a) = 1", { a: "Array<String>" }, nil, "m(STRINGS)"]
}.freeze
LIST = [].freeze
ITEM = Item.new
INTEGERS = Array.new(1000) { _1 }.freeze
STRINGS = INTEGERS.map(&:to_s).freeze

def variant(name, preamble, method, call, calls)
  loop = "def self.run = (it = new; i = 0; (it.#{call}; i += 1) while i < #{calls})"
  "class #{name}\n#{preamble}\n#{method}\n#{loop}\nend\n"
end

# A session for each round, so that a collection's budget never runs out.
def added(path, index, calls)
  jobs = %w[Plain Checked Sorbet].to_h { |name| [name, -> { Object.const_get("#{name}#{index}").run }] }
  rounds = Array.new(9) do
    times = nil
    report = Steelyard.check(paths: path) { times = Bench.best_of(3, jobs) }
    abort "#{path} was not checked in full:\n#{report}" if report.warnings.any?
    times
  end
  plain, checked, sorbet = jobs.keys.map { |name| rounds.map { _1[name] }.min * 1e9 / calls }
  [checked - plain, sorbet - plain]
end

puts RUBY_DESCRIPTION, "shape            Steelyard ns   sorbet-runtime ns   ratio"
Dir.mktmpdir do |dir|
  Dir.chdir(dir)
  SHAPES.each_with_index do |(shape, (method, tags, sig, call)), index|
    calls = shape.start_with?("1000") ? 1000 : CALLS
    comment = [*tags.map { |name, type| "# @param #{name} [#{type}]" }, "# @return [Integer]"].join("\n")
    signature = "extend T::Sig; sig { #{"params(#{sig})." if sig}returns(Integer) }" if sig || shape == "attribute"
    sources = { "Plain" => "", "Checked" => comment, "Sorbet" => signature }
    File.write("#{index}.rb", sources.map { |name, top| variant("#{name}#{index}", top, method, call, calls) }.join)
    load "#{index}.rb"
    ours, theirs = added("#{index}.rb", index, calls)
    beside = format("%<theirs>19.1f %<ratio>7.2f", theirs:, ratio: ours / theirs) if signature
    puts format("%<shape>-16s %<ours>12.1f %<beside>s", shape:, ours:, beside:)
  end
end
