# frozen_string_literal: true

RSpec.describe "What fuzzing keeps out of the findings" do
  include Fuzzing

  it "heeds the limits and the classes that a description gives, and still finds what fails within them" do
    result = fuzz(<<~RUBY)
      module App
        # @param count [Integer] how many, which
        #   must be positive
        def self.limited(count) = 1 / count
        # @param count [Integer] must be positive
        def self.within(count) = 1 / (count - 7)
        # @param name [String] must not be empty
        # @param count [Integer]
        def self.beside(name, count) = name[0].upcase * (1 / count).abs
        # @param code [Object] a String or a Symbol
        def self.named(code) = code.downcase
        # @param thing [Object] what to look at
        def self.open(thing) = thing.downcase
      end
    RUBY
    expect(calls(result).values).to contain_exactly("App.within(7)", 'App.beside("a", 0)', "App.open(nil)")
    expect(doubts(result)).to match("App.limited" => /`count`.*documented/, "App.beside" => /`name`.*documented/)
  end

  it "neither blames a method that disclaims checks nor builds state with it" do
    result = fuzz(<<~RUBY)
      class Row
        def initialize = @cells = [1]
        # The result is undefined for an index outside the row.
        # @param at [Integer]
        # @return [Integer]
        def get(at) = @cells[at]
        # Sets a cell, without bounds checking.
        # @param at [Integer]
        def put(at) = @cells[at % 9] = 1
        # @return [Integer]
        def sum = @cells.sum
      end
    RUBY
    expect([result.findings, doubts(result)]).to match([[], { "Row#get" => /unchecked/ }])
  end

  it "notes what a decoder makes of random text, and holds the rest of it to its tags" do
    result = fuzz(<<~RUBY)
      require "json"
      module App
        # @param text [String]
        def self.names(text) = JSON.load(text).keys
        # @param bytes [String]
        # @return [String]
        def self.word(bytes) = bytes.unpack1("n") + 1
      end
    RUBY
    expect(result.findings).to eq(["return App.word"])
    expect(doubts(result)).to match("App.names" => /format/, "App.word" => /format/)
  end

  it "notes an abstract argument, and a class that a file loaded alone does not require" do
    project.write("app.gemspec" => "", "lib/app/other.rb" => "class Other; end",
                  "lib/app/extra.rb" => "module Extra\n# @return [Object]\ndef self.other = Other.new\nend")
    result = fuzz(<<~RUBY)
      # @abstract
      class Shape; end
      class Square < Shape
        def area = 1
        # @param other [Shape]
        def self.area(other) = other.area
      end
    RUBY
    expect([result.findings, doubts(result)]).to match([[], { "Square.area" => /abstract/, "Extra.other" => /-r/ }])
  end

  it "lets a method try a value and rescue the refusal" do
    result = fuzz(<<~RUBY)
      module App
        # @param text [String]
        def self.parse(text) = text.is_a?(String) ? text : raise(TypeError)
        # @param thing [Object]
        def self.text?(thing)
          parse(thing)
        rescue TypeError
          false
        end
      end
    RUBY
    expect(result.findings).to be_empty
  end

  it "notes objects that cannot be ordered, but not a nil that the method made itself" do
    result = fuzz(<<~RUBY)
      class Pile
        def initialize = @all = []
        # @param item [Object]
        def add(item) = @all << item
        # @return [Boolean]
        def high? = @all.all? { (_1 <=> 0) > 0 }
        # @return [Boolean]
        def long? = @all.index(0) > 0
      end
    RUBY
    expect([result.findings, doubts(result)]).to match([["exception Pile#long?"], { "Pile#high?" => /compared/ }])
  end

  it "makes one finding of an accessor's tag, of a yield, of a nil on one line, and of whatever is passed on" do
    result = fuzz(<<~RUBY)
      class App
        # @return [String]
        attr_accessor :name
        def initialize = @name = :none
        # @return [void]
        def reset = self.name = :none
        # @param text [String]
        # @yieldparam head [String]
        # @yieldparam tail [String]
        def self.split(text) = yield(text[0], text[1])
        # @param list [Array<Integer>]
        def self.add(list) = list[0] + list[1]
        # @param thing [Integer, Symbol, Array<Integer>]
        # @return [String]
        def self.same(thing) = thing
      end
    RUBY
    expect(result.report["violations"].map { _1["method"].delete("=") })
      .to contain_exactly("App#name", "App.split", "App.add", "App.same")
  end

  it "keeps two sorts of wrong value apart" do
    result = fuzz(<<~RUBY)
      module App
        # @param count [Integer]
        # @return [Integer]
        def self.rank(count) = { 1 => :one, 2 => "two", 3 => nil }.fetch(count, count)
      end
    RUBY
    expect(result.report["violations"].map { _1["actual"] }).to contain_exactly("Symbol", "String", "NilClass")
  end

  it "makes one finding of the nils that calls leave in a list, and not of those that `new` put there" do
    result = fuzz(<<~RUBY, cases: 1000)
      class Row
        def initialize = @cells = [1]
        # @param at [Integer]
        def put(at) = @cells[at % 5] = 1
        # @return [Integer]
        def sum = @cells.sum
        # @return [Array<Integer>]
        def doubled = @cells.map { _1 * 2 }
      end
      class Board
        def initialize = (@cells, @name, @score = Array.new(9), "", 0)
        # @return [void]
        def clear = @name = @score = nil
        # @return [String]
        def title = @name.upcase
        # @return [Integer]
        def bonus = @score + 1
      end
    RUBY
    expect(result.findings).to contain_exactly(/Row#/, "exception Board#title", "exception Board#bonus")
  end

  context "with a secret in a result or in a refusal" do
    before { project.write("lib/app.rb" => <<~RUBY) }
      module App
        # @return [Integer]
        def self.url = "postgres://ann:hunter2@db/shop"
        # @return [Integer]
        def self.connect = raise("cannot reach postgres://ann:hunter2@db. Sorry")
      end
    RUBY

    it "hides it from Ruby too, and when nothing was exercised" do
      report = project.ruby("-rsteelyard", "-e", "puts Steelyard.fuzz(cases: 5).to_json").out
      expect([report, project.steelyard("fuzz", "App.connect").err]).to all(include("ann:[hidden]@db").and(satisfy { !_1.include?("hunter") }))
    end

    it "hides all of it under hide_values" do
      report = project.ruby("-rsteelyard", "-e", "puts Steelyard.fuzz(cases: 5, hide_values: true).to_json").out
      expect([report, project.steelyard("fuzz", "--hide-values", "App.connect").err])
        .to all(include("RuntimeError: [hidden]. Give it").and(satisfy { !_1.include?("postgres") }))
    end
  end

  context "with secrets in the project" do
    let(:result) { fuzz(<<~'RUBY', cases: 2000) }
      module App
        API_KEY = "hunter".+("3")
        SETTINGS = { token: "hunter".+("4"), realm: "hunter".+("5") }.freeze
        API_TOKENS = ["hunter".+("7")].freeze
        LOGINS = { credentials: { ann: "hunter".+("8") } }.freeze
        # @param key [String]
        def self.listed(key) = (API_TOKENS + LOGINS[:credentials].values).include?(key) && 1 / 0
        # @param password [String]
        def self.login(password) = password == "hunter2" && 1 / 0
        # @option options [String] :token
        # @return [nil]
        def self.echo(options) = (options[:token] if options[:token]&.match?(/.#{"hunter6"}/))
        # @param text [String]
        def self.plain(text) = [API_KEY, SETTINGS[:token]].include?(text) && 1 / 0
        # @param secret [String]
        def self.made(secret) = secret == SETTINGS[:realm] && 1 / 0
      end
    RUBY

    it "shows none of them, and has the call read one that is in the source" do
      expect(JSON.generate(result.report)).not_to match(/hunter\d/)
      expect(calls(result)).to match("exception App.login" => /File.read/, "return App.echo" => /File.read/,
                                     "exception App.made" => 'App.made("[hidden]")')
      expect(result.report["violations"].map { _1.dig("fuzz", "warning") }).to all(include("secret"))
      expect(project.ruby("-r./lib/app", "-e", calls(result)["exception App.login"]).err).to include("ZeroDivisionError")
    end
  end
end
