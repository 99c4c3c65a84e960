# frozen_string_literal: true

RSpec.describe "Generated functions" do
  include_context "with properties"

  before do
    stub_const("Point", Class.new { def initialize(*place) = (@x, @y = place) })
    stub_const("Pair", Struct.new(:left, :right))
  end

  let(:wide) { Gen.array(Gen.integer(0..255), size: 8) }
  let(:function) { Gen.function("Object", returns: wide).sample(seed: 1) }
  let(:arguments) { <<~RUBY }
    [0, 1, -1, 1.0, 2**64, -(2**64), "1", :"1", "", nil, false, true, [], {}, [[]], [1, 2], [2, 1], [[1], 2], [1, [2]],
     { a: 1 }, { a: 2 }, { 1 => :a }, Set[1, 2], 1..2, 1...2, 1r, Time.at(5), Time.at(6), /a/, /a/i, String, Comparable,
     Float::NAN, Object.new, Point.new(1, 2), Point.new(2, 1), Pair.new(1, 2), Pair.new(2, 1), KeyError.new("a"),
     KeyError.new("b"), [Point.new(1, 2)], { Point.new(0, 0) => 1 }, 1.method(:succ), 2.method(:succ), 1.method(:pred),
     String.instance_method(:size), String.instance_method(:chop), :size.to_proc, :chop.to_proc]
  RUBY

  # Pearson's statistic for the hypothesis that all pairs of digits are equally likely.
  def chi_square(pairs)
    expected = pairs.size / 100.0
    counts = pairs.tally
    [*0..9].product([*0..9]).sum { ((counts.fetch(_1, 0) - expected)**2) / expected }
  end

  # With 99 degrees of freedom, chance falls outside this about once in 10,000 tries.
  def look_independent = be_between(52, 165)

  it "gives equal answers to equal arguments, in any order of calls" do
    forwards = evaluate(arguments).map(&function)
    other = Gen.function("Object", returns: wide).sample(seed: 1)
    expect(evaluate(arguments).reverse.map(&other).reverse).to eq forwards
    expect(evaluate(arguments).map(&function)).to eq forwards
    expect(forwards.uniq.size).to eq forwards.size
  end

  it "tells apart two blocks on one line, and so does its table" do
    blocks = [proc { 1 }, proc { 2 }]
    answers = blocks.map(&function)
    expect([answers.uniq.size, blocks.map(&evaluate(function.inspect))]).to eq [2, answers]
  end

  it "gives the same answers in another process" do
    expect(run_ruby("-r", "steelyard", "-r", "set", input: <<~RUBY)).to eq evaluate(arguments).map(&function).inspect
      class Point; def initialize(*place) = (@x, @y = place); end
      Pair = Struct.new(:left, :right)
      Gen = Steelyard::Gen
      print #{arguments.chomp}.map(&Gen.function("Object", returns: Gen.array(Gen.integer(0..255), size: 8)).sample(seed: 1))
    RUBY
  end

  it "takes for equal what Ruby does" do
    [[{ a: 1, b: 2 }, { b: 2, a: 1 }], [Set[1, 2], Set[2, 1]], ["a", "a".b], [0.0, -0.0],
     [Time.at(0).utc, Time.at(0, in: "+09:00")]].each { |a, b| expect(function.call(a)).to eq function.call(b) }
  end

  it "takes arguments that hold themselves, or are very deep" do
    cycle = -> { [1].tap { _1 << _1 } }
    deep = -> { 20_000.times.reduce([]) { |inner, _| [inner, inner] } }
    [cycle, deep, -> { BasicObject.new }].each { expect(function.call(_1.call)).to eq function.call(_1.call) }
  end

  it "answers different arguments independently" do
    functions = Gen.function("Object", returns: Gen.integer(0..9)).samples(2000, seed: 1)
    [[0, 1], [1, -1], ["a", :a], [[1, 2], [2, 1]], [2**64, 0], [Point.new(0, 1), Point.new(1, 0)]].each do |a, b|
      expect(chi_square(functions.map { [_1.call(a), _1.call(b)] })).to look_independent
    end
    expect(chi_square((1..4000).map(&functions.first).each_slice(2).to_a)).to look_independent
  end

  it "has an independent variant for every Integer" do
    digit = Gen.integer(0..9)
    variants = [0, 1, -1, -2, 2**62, 2**64, (2**64) + 1, -(2**64), 2**200].map { digit.variant(_1) }
    chains = [digit, digit.variant(0).variant(1), digit.variant(1).variant(0)]
    (variants + chains).map { _1.samples(2000, seed: 1) }.combination(2) do |a, b|
      expect(chi_square(a.zip(b))).to look_independent
    end
  end

  it "is promote of coarbitrary" do
    promoted = Gen.promote { |x| wide.coarbitrary(x) }.sample(seed: 1)
    expect(evaluate(arguments).map(&promoted)).to eq evaluate(arguments).map(&function)
  end

  it "keeps what promote's block promises, even while it shrinks" do
    parity = Gen.promote { |x| Gen.integer.variant(x % 2) }
    bounded = Gen.promote { |x| Gen.integer(x..(x + 9)) }
    failure = falsify(parity, bounded) do |f, g|
      raise "broken" unless f.call(1) == f.call(3) && [0, 50].all? { (g.call(_1) - _1).between?(0, 9) }

      f.call(0) == f.call(1) || g.call(50) < 53
    end
    expect(failure).to have_attributes(cause: nil, class: Steelyard::Falsified)
    expect(failure.arguments[1].call(50)).to eq 53
  end

  it "lets a class say how it perturbs a generator" do
    Point.define_method(:coarbitrary) { |generator| generator.coarbitrary(@x) }
    answers = [[1, 2], [1, 3], [2, 2]].map { function.call([Point.new(*_1)]) }
    expect(answers.map { answers.index(_1) }).to eq [0, 0, 2]
    Point.define_method(:coarbitrary) { |_| 5 }
    expect { function.call(Point.new) }.to raise_error(Steelyard::Error, /Point#coarbitrary must return/)
  end

  it "takes arguments as a block of its arity does" do
    two, any = [%w[Integer Integer], []].map { Gen.function(*_1, returns: wide).sample(seed: 1) }
    expect([two.arity, any.arity]).to eq [2, -1]
    expect({ 1 => 2 }.map(&two)).to eq [two.curry[1][2]]
    expect([any.call, any.call(1), any.call(1, 2), any.call([1, 2]), any.call(a: 1)].uniq.size).to eq 5
  end

  it "is not changed by what callers do to its answers" do
    expected = function.call(1).dup
    function.call(1).clear
    expect(function.call(1)).to eq expected
  end

  it "repeats an answer that is equal only to itself" do
    objects = Gen.function("Integer", returns: Gen.integer.map { Point.new(_1, 0) }).sample(seed: 1)
    expect(objects.call(1)).to be objects.call(1)
  end

  describe "in a counterexample" do
    let(:numbers) { Gen.function("Integer", returns: "Integer") }
    let(:tests) { Gen.function("Integer", returns: "Boolean") }

    def rows(source) = source.scan("=>").size

    it "falsifies that map and select commute, with one element and tables of at most one row" do
      law = proc { |list, f, p| list.map(&f).select(&p) == list.select(&p).map(&f) }
      (1..100).each do |seed|
        failure = falsify("Array<Integer>", numbers, tests, seed:, &law)
        expect(failure.arguments.first.size).to eq 1
        expect(failure.sources.drop(1).map { rows(_1) }).to all(be <= 1)
        expect([law.call(*failure.arguments), law.call(*failure.sources.map { evaluate(_1) })]).to eq [false, false]
      end
    end

    it "shrinks to a constant where one will do" do
      expect(falsify(numbers, "Integer") { |f, x| f.call(x) < 10 }.message).to include "f = proc { |x| 10 }\n  x = 0"
    end

    it "shrinks an argument without losing its row" do
      found = (1..10).map { |seed| falsify(tests, "Integer", seed:) { |f, x| x < 5 || f[x] == f[-x] }.sources }
      expect(found.map(&:last).uniq).to eq ["5"]
      expect(found.map { rows(_1.first) }.uniq).to eq [1]
    end

    it "prints source that fails in the same way without Steelyard" do
      curried = Gen.function("Integer", returns: numbers)
      pairs = Gen.function("Integer", "String", returns: "Symbol")
      objects = Gen.function("Point", returns: "Boolean")
      law = "f[1][2] == f[2][1] || g[1, 'a'] == g[1, 'b'] || h[Point.new(1, [0.0 / 0])] == h[Point.new(1, [2])]"
      sources = falsify(curried, pairs, objects, &evaluate("proc { |f, g, h| #{law} }")).sources
      expect(run_ruby(plain: true, input: <<~RUBY)).to eq "false"
        class Point; def initialize(*place) = (@x, @y = place); end
        f, g, h = #{sources.join(", ")}
        print(#{law})
      RUBY
    end

    it "shows an argument as it was at the call" do
      failure = falsify(tests) { |f| f.call(list = [1]) == f.call(list << 2) }
      expect(evaluate(failure.sources.first).then { [_1[[1]], _1[[1, 2]]] }).to contain_exactly(true, false)
    end

    it "keeps its answers within a filter" do
      odd = Gen.function("Integer", returns: Gen.integer.filter(&:odd?))
      f, = falsify(odd) { _1.call(1) == _1.call(2) }.arguments
      expect((0..5).map(&f)).to all(be_odd)
    end
  end
end
