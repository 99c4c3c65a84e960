# frozen_string_literal: true

RSpec.describe "parameters" do
  it "matches tags by name, for every kind of parameter" do
    expect_findings(<<~'RUBY')
      class Form
        # @param last [Float]
        # @param [Integer] first
        # @param second [String]
        # @param *rest [Array<Symbol>]
        # @param size: [Integer]
        # @param :unit [String]
        # @param extra [Hash{Symbol => Integer}]
        # @param &block [Proc]
        def all(first, second = "", *rest, last, unit: "px", size:, **extra, &block) = (first = :local; [first, block])

        # @param class [Symbol]
        # @param größe [Integer]
        def odd(größe, class:) = größe

        # @param after [Integer]
        def spread((_a, _b), _, _, after, *, **) = after

        # @param first [Integer]
        def forward(first, ...) = odd(first, ...)
      end
      form = Form.new
      p form.all(1, "a", :b, 2.0, size: 1, more: 2), form.spread([1, 2], 3, 4, 5), form.forward(1, class: :a)
      form.all(nil, 2.0, size: 1) #~ param Form#all first
      form.all(1, 1, 2.0, size: 1) #~ param Form#all second
      form.all(1, "", :a, 1, 2.0, size: 1) #~ param Form#all rest
      form.all(1, 2, size: 1) #~ param Form#all last
      form.all(1, 2.0, size: "1", unit: :em) #~ param Form#all size #~ param Form#all unit
      form.all(1, 2.0, size: 1, more: "2") #~ param Form#all extra
      form.odd(1, class: "a") #~ param Form#odd class
      form.odd("1", class: :a) #~ param Form#odd größe
      form.spread([1, 2], 3, 4, "5", 6, a: 1) #~ param Form#spread after
    RUBY
  end

  it "reads a splat's tag as the whole, the element, or both" do
    expect_findings(<<~'RUBY')
      # @param names [String]
      def each_one(*names) = names
      # @param names [Array<String>]
      def whole(*names) = names
      # @param names [Array<String>, Symbol]
      def both(*names) = names
      # @param sizes [Integer]
      def keyed(**sizes) = sizes
      each_one; each_one("a", "b"); whole("a"); whole(["a"], ["b"]); both("a", :b, ["c"]); keyed(a: 1)
      each_one("a", 1) #~ param Object#each_one names
      whole(:a) #~ param Object#whole names
      both(1) #~ param Object#both names
      keyed(a: "1") #~ param Object#keyed sizes
    RUBY
  end

  it "takes a value equal to a literal or constant default as absent" do
    expect_findings(<<~'RUBY')
      TOP = Object.new
      class Query
        UNSET = Object.new
        module Marks; NONE = :none; end
        # @param a [Integer]
        # @param b [Integer]
        # @param c [Integer]
        # @param d [Integer]
        # @param e [Integer]
        # @param f [Integer]
        def literals(a = nil, b = "all", c = [], d = { x: ["y"] }, e = 1.5, f = (1..2)) = [a, b, c, d, e, f]

        # @param a [Integer]
        # @param b [Integer]
        # @param c [Integer]
        # @param d [Integer]
        # @param e [Integer]
        def constants(a = UNSET, b = ::TOP, c: Marks::NONE, d: false, e: {}) = [a, b, c, d, e].size

        # @param a [Integer]
        # @param b [Integer]
        # @param c [Integer]
        # @option d [Integer] :size
        def idioms(a = (unset = true), b = self.class::UNSET, c = [].freeze, d = { size: nil }) = [a, b, c, d, unset]

        # @param a [Integer]
        def computed(a = @size) = a
        # @param a [Integer]
        def computed_badly(a = "1".dup) = a
      end
      query = Query.new
      query.literals; query.literals(nil, +"all", [], { x: ["y"] }); query.constants(Query::UNSET, c: :none); query.computed; query.idioms
      query.literals(1, "some") #~ param Query#literals b
      query.literals(1, 2, [nil]) #~ param Query#literals c
      query.constants(nil) #~ param Query#constants a
      query.constants(d: true) #~ param Query#constants d
      query.computed("1") #~ param Query#computed a
      query.computed_badly #~ param Query#computed_badly a
    RUBY
  end

  it "checks the options that are present, by Symbol or String" do
    expect_findings(<<~'RUBY')
      class Mail
        # @param options [Hash]
        # @option options [String] :to
        # @option options [Integer] tries (nil)
        def deliver(options = {}) = options.size
        # @option options [Boolean] :dry
        # @option options [Integer] :limit
        def queue(limit: nil, **options) = [limit, options]
        # @option args [Symbol] :mode
        def legacy(*args) = args
      end
      mail = Mail.new
      mail.deliver; mail.deliver(Hash.new { raise }); mail.deliver(to: "a", tries: nil, other: 1); mail.queue; mail.legacy(1)
      mail.deliver("to" => :a) #~ option Mail#deliver to
      mail.deliver(tries: "2") #~ option Mail#deliver tries
      mail.queue(dry: 1, limit: "2") #~ option Mail#queue dry #~ option Mail#queue limit
      mail.legacy(1, mode: "fast") #~ option Mail#legacy mode
    RUBY
  end

  it "holds a call to one overload, and its result to those that it fits" do
    expect_findings(<<~'RUBY')
      class Store
        # @overload get(id)
        #   @param id [Integer]
        #   @return [String]
        # @overload get(first, last, step: 1)
        #   @param first [Integer]
        #   @param last [Integer]
        #   @param step [Integer]
        #   @return [Array<String>]
        def get(*args, **_) = args.shift == 0 ? [] : args.empty? ? "one" : ["many"]

        # @overload at(index)
        #   @param index [Integer]
        # @overload at(start, length)
        #   @param start [Integer]
        #   @param length [Integer]
        def at(first, second = nil) = [first, second]

        # @overload tag(*names, options = {})
        #   @param names [Array<Symbol>]
        #   @option options [Integer] :size
        def tag(*names) = names

        # @overload store[key]
        #   @param key [Symbol]
        def [](key) = key
      end
      store = Store.new
      store.get(1); store.get(1, 2, step: 2); store.at(1); store.at(1, 2); store.tag; store.tag(:a, :b, size: 1); store[1]
      store.get("1") #~ overload Store#get
      store.get(1, 2, 3) #~ overload Store#get
      store.get(1, 2, step: "2") #~ overload Store#get
      store.get(0) #~ return Store#get
      store.at(1, "2") #~ overload Store#at
      store.tag(:a, size: "1") #~ option Store#tag size
    RUBY
  end

  it "compares a value with a default without the program's `eql?`" do
    expect_findings(<<~'RUBY')
      class Coin
        def eql?(_) = abort("asked")
      end
      COINS = [Coin.new].freeze
      RATES = { coin: Coin.new }.freeze
      # @param coins [Array<Coin>]
      # @param rates [Hash{Symbol => Coin}]
      # @param rows [String]
      def fill(coins = COINS, rates = RATES, rows = [{ a: 1..2, b: nil }, "b"]) = nil
      fill(COINS.dup, RATES.dup, [{ b: nil, a: 1..2 }, "b"])
      fill([5]) #~ param Object#fill coins
      fill(COINS, { coin: 5 }) #~ param Object#fill rates
    RUBY
  end
end
