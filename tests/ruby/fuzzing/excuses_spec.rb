# frozen_string_literal: true

RSpec.describe "What a doubtful input does not excuse" do
  include Fuzzing

  it "finds a misspelt name whatever else the call had to guess" do
    result = fuzz(<<~RUBY)
      module App
        # @return [Integer]
        def self.name_of(thing) = nosuch
        # @return [Integer]
        def self.call_of(thing) = upcase(thing)
        # @return [Integer]
        def self.constant(thing) = Nosuch
        # @return [String]
        def self.beside(thing) = "a".pluralise
        # @return [Integer]
        def self.near(thing) = thing.lenght
        # @param bytes [String]
        def self.unpacked(bytes) = bytes.unpack("C*").upcase
        # @param count [Integer] must be positive
        def self.guard(count) = count.positive? || complain(count)
      end
    RUBY
    expect(result.findings).to match_array(%w[name_of call_of constant beside near unpacked guard]
      .map { "exception App.#{_1}" })
  end

  it "still notes a method that a caller's own object may have, and a name that is made of the input" do
    result = fuzz(<<~'RUBY')
      module App
        # @return [void]
        def self.accept(visitor) = visitor.visit_app
        # @param visitors [Array]
        def self.all(visitors) = visitors.each(&:visit_app)
        # @return [void]
        def self.dispatch(name) = send("on_#{name}")
      end
    RUBY
    expect([result.findings, doubts(result).keys.sort]).to eq([[], %w[App.accept App.all App.dispatch]])
  end

  it "lets an empty Hash excuse only a nil, unless a splat has several" do
    result = fuzz(<<~RUBY)
      module App
        # @param table [Hash]
        def self.mean(table) = 1 / table.size
        # @param table [Hash]
        def self.title(table) = table[:title].upcase
        # @param rules [Hash]
        def self.format(*rules) = rules.size > 1 && rules[:style]
      end
    RUBY
    expect(calls(result).values).to eq(["App.mean({})"])
    expect(doubts(result)).to match("App.title" => /bare Hash/, "App.format" => /how many Hashes/)
  end

  it "counts a large number that the code names, and reaches a remainder beyond a bound" do
    result = fuzz(<<~RUBY, cases: 2000)
      module App
        # @param seconds [Integer]
        # @return [String]
        def self.age(seconds) = seconds > 86_400 ? nil : "today"
        # @param cents [Integer]
        # @return [Integer]
        def self.fee(cents) = cents % 1000 == 777 && cents > 5000 ? nil : 1
      end
    RUBY
    expect(calls(result)).to match("return App.age" => "App.age(86401)", "return App.fee" => /777\)/)
  end

  it "finds use after close, and notes use before open" do
    result = fuzz(<<~RUBY)
      class Line
        attr_writer :peer
        def initialize = (@buffer = []; @peer = nil)
        # @return [void]
        def close = @buffer = nil
        # @return [Integer]
        def size = @buffer.size
        # @return [Integer]
        def port = @peer.size
      end
    RUBY
    expect(calls(result).values).to eq(["Line.new.tap { |o| o.close }.size"])
    expect(doubts(result)).to match("Line#port" => /`@peer`/)
  end

  it "holds a method to what its duck type promises" do
    result = fuzz(<<~RUBY)
      module App
        # @param io [#read]
        def self.before(io) = io.rewind
        # @param io [#read]
        def self.after(io) = [io.read, io.close]
        # @param io [#read]
        def self.divide(io) = io.is_a?(StringIO) || 1 / 0
        # @param io [#read]
        def self.answer(io) = io.read.upcase
      end
    RUBY
    expect(result.findings).to match_array(%w[before after divide].map { "exception App.#{_1}" })
    # Where Pathname is built in, it is such a duck too, and the sandbox keeps it from reading.
    blocked = RUBY_VERSION >= "4" ? { "App.after" => /sandbox/ } : {}
    expect(doubts(result)).to match({ "App.answer" => /answer of #read/ }.merge(blocked))
  end

  it "makes one finding of a yield whose values are swapped" do
    result = fuzz(<<~RUBY)
      module App
        # @yieldparam name [String]
        # @yieldparam count [Integer]
        def self.each = yield(1, "a")
      end
    RUBY
    expect(result.findings).to eq(["yieldparam App.each name"])
  end

  it "heeds a bare range and a list of Symbols, and tries each of those" do
    result = fuzz(<<~RUBY)
      module App
        # @param day [Integer] weekday, 0..2
        def self.day(day) = %w[a b c][day].upcase
        # @param unit [Symbol] one of :kg or :lb
        def self.factor(unit) = { kg: 1, lb: 2 }[unit] + 1
        # @param unit [Symbol] either `:kg` or `:stone`
        def self.forgetful(unit) = { kg: 1 }[unit] + 1
      end
    RUBY
    expect(calls(result).values).to eq(["App.forgetful(:stone)"])
    expect(doubts(result)).to match("App.day" => /outside its documented range/, "App.factor" => /`unit`/)
  end

  it "shows a note's error and place, and asks for no example where a finding is in the way" do
    project.write("lib/app.rb" => <<~RUBY)
      module App
        # @param per [Integer] greater than zero
        def self.pages(per) = 1 / per
        # @return [Integer]
        def self.size = @list.size
      end
    RUBY
    result = project.steelyard("fuzz", "--seed", "1", "--cases", "300")
    expect(result.out + result.err).to include("(lib/app.rb:3): divided by 0", "among the findings: fix it first")
  end

  it "needs no guess at an answer that is thrown away" do
    result = fuzz(<<~RUBY)
      module App
        # @param all [Array<Integer>]
        # @yieldparam one [Integer]
        def self.looped(all) = all.each { |one| yield one }.size == 1 && 1 / all.sum
        # @param all [Array<Integer>]
        # @yieldparam one [Integer]
        def self.handed_on(all, &block) = all.each(&block).size == 1 && 1 / all.sum
        # @yieldparam one [Integer]
        def self.called(&block) = (block.call(1); 1 / 0)
        # @param log [#info]
        def self.logged(log) = (log.info("a"); 1 / 0)
        # @yieldparam one [Integer]
        def self.mapped = [1].map { |one| yield one }.sum
        # @yieldparam one [Integer]
        def self.passed(&block) = [1].each(&block).map(&block).sum
        # @yieldparam one [Integer]
        def self.indexed = [1].map.each_with_index { |one, _| yield one }.sum
        # @param item [#price]
        def self.summed(item) = (item.price; [item].sum(&:price))
      end
    RUBY
    expect(result.findings).to match_array(%w[looped handed_on called logged].map { "exception App.#{_1}" })
    expect(doubts(result).keys).to match_array(%w[mapped passed indexed summed].map { "App.#{_1}" })
  end

  it "heeds limits on Sets, Ranges, splats and elements, and a list of Strings" do
    result = fuzz(<<~RUBY)
      require "set"
      module App
        # @param all [Set<Integer>] must not be empty
        def self.set(all) = all.min.abs
        # @param span [Range<Integer>] must not be empty
        def self.range(span) = span.min.abs
        # @param all [Array<Integer>] at least one
        def self.splat(*all) = all.min.abs
        # @param all [Array<Integer>] each must be positive
        def self.elements(all) = all.map { 1 / _1 }
        # @param unit [String] one of "kg" or "stone"
        def self.forgetful(unit) = { "kg" => 1 }[unit] + 1
      end
    RUBY
    expect(calls(result).values).to eq(['App.forgetful("stone")'])
    expect(doubts(result)).to match(%w[set range splat elements].to_h { ["App.#{_1}", /outside its documented range/] })
  end

  it "shows the error of a method whose name is that of a secret" do
    result = fuzz("module App\n# @param n [Integer]\ndef self.token(n) = 1 / n\nend")
    expect(result.violation["value"]).to eq("divided by 0")
  end
end
