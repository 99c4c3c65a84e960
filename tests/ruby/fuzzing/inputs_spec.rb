# frozen_string_literal: true

RSpec.describe "The inputs of fuzzing" do
  include Fuzzing

  it "has arguments for every kind of parameter" do
    result = fuzz(<<~RUBY)
      module App
        # @param first [Integer]
        # @param second [Integer]
        def self.optional(first = 1, second = 1) = 1 / second
        # @param by [Integer]
        # @param name [String]
        def self.keyword(name:, by: 1) = 1 / by
        # @param all [Array<Integer>]
        def self.splat(*all) = all.size > 1 && 1 / all.last
        # @param options [Hash]
        # @option options [Integer] :by
        def self.option(options = {}) = 1 / options.fetch(:by, 1)
        # @option rest [Integer] :by
        def self.keywords(**rest) = 1 / rest.fetch(:by, 1)
        # @overload either(text)
        #   @param text [String]
        # @overload either(top, bottom)
        #   @param top [Integer]
        #   @param bottom [Integer]
        def self.either(*all) = all.reduce(:/)
        # @yieldparam key [Symbol]
        # @yieldreturn [Integer]
        def self.block = yield(:a) == yield(:b) || 1 / 0
        # @param source [#to_int]
        def self.duck(source) = source.is_a?(Numeric) || 1 / source.to_int
      end
    RUBY
    expect(calls(result).values).to contain_exactly(
      "App.optional(0, 0)", 'App.keyword(name: "", by: 0)', "App.splat(0, 0)", "App.option({ :by => 0 })",
      "App.keywords(by: 0)", "App.either(0, 0)", match(/\AApp.block \{ \|x\| \{ :[ab] => 1 \}.fetch\(x, 0\) \}\z/),
      include("define_singleton_method(:to_int")
    )
  end

  it "has receivers from constructors, attributes, subclasses, includers, results, constants and earlier calls" do
    result = fuzz(<<~RUBY)
      class Tagged
        # @return [Integer]
        attr_reader :size
        def initialize(size) = @size = size
        # @return [Integer]
        def share = 1 / size
      end
      class Base
        # @return [Integer]
        def share = 1 / size
      end
      class Below < Base
        def size = 0
      end
      module Mixin
        # @return [Integer]
        def share = 1 / size
      end
      Includer = Class.new(Array) { include Mixin }
      class Hidden
        private_class_method :new
        # @param count [Integer]
        # @return [Hidden]
        def self.of(count) = new.tap { _1.instance_variable_set(:@count, count) }
        # @return [Integer]
        def share = 1 / @count
      end
      class Only
        ONE = new
        private_class_method :new
        # @return [Integer]
        def share = 1 / 0
      end
      class Counter
        def initialize = @count = 2
        def down = @count -= 1
        # @return [Integer]
        def share = 1 / @count
      end
    RUBY
    expect(calls(result).values).to contain_exactly(
      "Tagged.new(0).share", "Below.new.share", "Includer.new.share", "Hidden.of(0).share", "Only::ONE.share",
      "Counter.new.tap { |o| o.down; o.down }.share"
    )
  end

  it "builds up state that is set with ||=" do
    result = fuzz(<<~RUBY)
      class Meter
        def tick = (@ticks ||= 0; @ticks += 1)
        def log = (@lines ||= []) << :line
        # @param unit [Symbol]
        def choose(unit) = @unit ||= unit
        # @return [Integer]
        def ticks = @ticks == 2 ? :two : 0
        # @return [Integer]
        def lines = @lines&.size == 2 ? :two : 0
        # @return [Integer]
        def unit = @unit || 0
      end
    RUBY
    expect(calls(result).values).to contain_exactly(
      "Meter.new.tap { |o| o.tick; o.tick }.ticks", "Meter.new.tap { |o| o.log; o.log }.lines",
      "Meter.new.tap { |o| o.choose(:a) }.unit"
    )
  end

  it "has an IO to write to and one to read from" do
    result = fuzz(<<~RUBY)
      module App
        # @param io [IO]
        def self.write(io) = io.write("a") / 0
        # @param io [IO]
        def self.read(io) = io.read.empty? || 1 / 0
      end
    RUBY
    expect(result.findings).to contain_exactly("exception App.write", "exception App.read")
  end

  it "is guided by literals, patterns, examples, constant tables and coverage" do
    result = fuzz(<<~RUBY, cases: 10_000)
      module App
        RATES = { "gold-tier" => 0 }.freeze
        # @param code [Integer]
        def self.neighbour(code) = code > 31_336 && code < 31_338 && 1 / 0
        # @param text [String]
        def self.pattern(text) = text.match?(/\\A[A-F]{3}-\\d{4}\\z/) && 1 / 0
        # @param tier [String]
        def self.table(tier) = 1 / RATES.fetch(tier, 1)
        # @example
        #   App.example("open sesame")
        # @param text [String]
        def self.example(text) = text.reverse == "emases nepo" && 1 / 0
        # @param list [Array(Integer, Integer, Integer, Integer)]
        def self.maze(list)
          list[0] == 411 ? (list[1] == 522 ? (list[2] == 633 ? (list[3] == 744 ? 1 / 0 : 3) : 2) : 1) : 0
        end
      end
    RUBY
    expect(calls(result).values).to contain_exactly(
      "App.neighbour(31337)", 'App.pattern("AAA-0000")', 'App.table("gold-tier")', 'App.example("open sesame")',
      "App.maze([411, 522, 633, 744])"
    )
  end

  context "with a class that random arguments cannot build" do
    let(:source) { <<~RUBY }
      class Card
        # @param digits [String]
        def initialize(digits) = digits.sum == 9999 || raise(ArgumentError, "bad checksum")
        # @return [Integer]
        def share = 1 / 0
        # @return [Integer]
        def self.loose(thing) = 1
      end
    RUBY

    it "says what was not exercised, why, and what would help" do
      expect(gaps(fuzz(source))).to match(
        "Card#initialize" => /not_exercised: .*ArgumentError: bad checksum.*@example/,
        "Card#share" => /not_exercised: .*bad checksum.*Steelyard.factory\("Card"\)/,
        "Card.loose" => /guessed_values: .*`thing` of Card.loose, which has no @param tag/
      )
    end

    it "takes a factory from the set-up file" do
      factory = 'Steelyard.factory(Card) { Steelyard::Gen.constant("e" * 99).map { Card.new(_1) } }'
      project.write(".steelyard.rb" => factory)
      expect(fuzz(source, "Card#share").findings).to eq(["exception Card#share"])
    end
  end

  it "loads a file that the gem leaves to its users, and says so in the call" do
    project.write("app.gemspec" => "", "lib/app/extra.rb" => "module Extra\n# @return [Integer]\ndef self.n = nil\nend")
    expect(calls(fuzz("module App; end")).values).to eq(['require "app/extra"; Extra.n'])
  end

  it "tries the code's numbers as lengths and as factors, and its words inside a fixed format" do
    result = fuzz(<<~'RUBY', cases: 20_000)
      module App
        # @param text [String]
        def self.post(text) = text.size == 280 && 1 / 0
        # @param all [Array<Integer>]
        def self.batch(all) = all.size > 500 && 1 / 0
        # @param bytes [Integer]
        def self.upload(bytes) = bytes == 10 * 1024 * 1024 && 1 / 0
        # @param code [String]
        def self.origin(code)
          return unless (parts = code.match(/\A([A-Z]{2})\d{3}([A-Z]{2})\z/))
          return unless parts[1] == "RR"
          1 / 0 if parts[2] == "CN"
        end
      end
    RUBY
    expect(calls(result).values).to contain_exactly('App.post(("a" * 280))', "App.batch(Array.new(501) { 0 })",
                                                    "App.upload(10485760)", 'App.origin("RR000CN")')
  end
end
