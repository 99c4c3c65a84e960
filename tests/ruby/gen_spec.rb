# frozen_string_literal: true

RSpec.describe Steelyard::Gen do
  include_context "with properties"

  def many(generator, count = 2000) = Gen.of(generator).samples(count, seed: 1)

  it "samples the same value from the same seed" do
    expect([1, 1, 2].map { Gen.of("Hash{Symbol => String}").sample(seed: _1) }.uniq.size).to eq 2
  end

  it "keeps integers within any range, and reaches its ends" do
    [0..9, 0...3, -5..-5, -1000..1000, 0..(2**64), (2**200)..((2**200) + 3), -(2**300)..(2**130)].each do |range|
      expect(many(Gen.integer(range)).minmax).to eq range.minmax
    end
    [5.., ..-5, (2**200).., ...-(2**200), 0..Float::INFINITY].each do |range|
      expect(many(Gen.integer(range))).to all(be_an(Integer).and(satisfy { range.cover?(_1) }))
    end
  end

  it "keeps floats within any range" do
    [0.0..1.0, 0...1, -1e-300..1e-300, 2.5..2.5, -Float::MAX..Float::MAX, 1.5.., ..-3, -1..0].each do |range|
      expect(many(Gen.float(range))).to all(be_a(Float).and(be_finite).and(satisfy { range.cover?(_1) }))
    end
  end

  it "gives zero, negatives and word edges, and Bignums, NaN and infinities rarely" do
    integers = many("Integer", 50_000)
    expect(integers).to include(0, -1, 255, 2**31, (2**63) - 1)
    expect(integers.count { _1.bit_length > 62 }).to be_between(1, 1000)
    floats = many("Float", 10_000)
    expect(floats).to include(0.0, be_nan, Float::INFINITY, -Float::INFINITY)
    expect(floats.count { !_1.finite? }).to be < 300
  end

  it "gives empty, blank, multibyte and long strings, all unfrozen and valid" do
    strings = many("String", 5000)
    expect(strings).to include("", /\A\s+\z/, /[^[:ascii:]]/, satisfy { _1.size > 200 })
    expect(strings.map { [_1.frozen?, _1.encoding, _1.valid_encoding?] }.uniq).to eq [[false, Encoding::UTF_8, true]]
  end

  it "keeps to sizes" do
    [0..5, 3, 2...4, ..1, 40..60].each do |size|
      expected = size.is_a?(Range) ? (0..99).grep(size) : [size]
      [Gen.string(size:), Gen.array("Integer", size:), Gen.set("Integer", size:), Gen.hash_of("Symbol", "nil", size:)]
        .each { expect(many(_1, 500).map(&:size).uniq).to match_array expected }
    end
  end

  it "keeps to an alphabet" do
    expect(many(Gen.string(chars: "a".."c")).join.chars.uniq).to match_array %w[a b c]
    expect(many(Gen.string(chars: "é0")).join.chars.uniq).to match_array %w[é 0]
  end

  it "builds tuples, records, elements and constants" do
    object = Object.new
    generator = Gen.tuple(Gen.record(id: Gen.integer(1..1), "on" => "true"), Gen.element(%i[a b]), Gen.constant(object))
    expect(many(generator).uniq).to match_array(%i[a b].map { [{ id: 1, "on" => true }, _1, object] })
  end

  it "copies a constant that holds itself" do
    copy = Gen.constant([].tap { _1 << _1 }).sample
    expect(copy.first).to be copy
  end

  it "picks alternatives by weight" do
    expect(many(Gen.frequency([9, ":a"], [0, ":b"], [1, ":c"])).tally).to match(a: 1700..1900, c: 100..300)
    expect(many(Gen.one_of(":a", ":b")).tally).to match(a: 900..1100, b: 900..1100)
  end

  it "maps, binds and filters" do
    pairs = Gen.integer(1..5).bind { |count| Gen.array("Symbol", size: count).map { [count, _1.size] } }
    expect(many(pairs.filter { |count, _| count.odd? }).uniq).to contain_exactly([1, 1], [3, 3], [5, 5])
  end

  it "lets a filter want values larger than the first cases are" do
    expect(Steelyard.forall(Gen.array("Integer").filter { _1.size > 12 }, seed: 1) { true }.discarded).to be < 10
  end

  it "ends recursions, however much they branch and wherever the leaf stands" do
    bushy = Gen.recursive { Gen.one_of(Gen.tuple(*[_1] * 6), Gen.array(_1), "0") }
    expect(many(bushy).map { [_1].flatten.size }.max).to be_between(20, 1000)
    expect(smallest(bushy) { !_1.is_a?(Array) }).to eq [[[]]]
  end

  describe "bad input" do
    it "names an empty range or list" do
      [-> { Gen.integer(5..1) }, -> { Gen.integer(0...0) }, -> { Gen.float(1.0...1.0) }, -> { Gen.string(size: 3..2) },
       -> { Gen.element([]) }, -> { Gen.one_of }, -> { Gen.string(chars: "") }]
        .each { expect(&_1).to raise_error(ArgumentError, /empty/) }
    end

    it "names a size or range of the wrong kind" do
      expect { Gen.array("Integer", size: -1) }.to raise_error(ArgumentError, /a size must lie in/)
      expect { Gen.integer(0.5..2) }.to raise_error(ArgumentError, /range of Integers/)
      expect { Gen.integer.bind { 3 }.sample }.to raise_error(TypeError, /expected a Steelyard::Gen.*got 3/)
    end

    it "names a type with no generator" do
      expect { Gen.of("Array<Thread>") }.to raise_error(Steelyard::Error, /no generator.*Steelyard.factory\("Thread"\)/)
      expect { Gen.of("String, Strng") }.to raise_error(Steelyard::Error, /`Strng` names no class/)
      expect { Gen.of("Array<") }.to raise_error(Steelyard::Error, /cannot read the type "Array<"/)
    end

    it "names a Set that cannot be filled" do
      expect { Gen.set("Boolean", size: 3).sample }.to raise_error(Steelyard::GaveUp, /3 different keys/)
    end

    it "keeps the inside of a frozen constant from a property that changes it" do
      constant = [[1]].freeze
      Steelyard.forall(Gen.constant(constant), seed: 1) { |list| (list[0] << 2).size == 2 && list.frozen? }
      expect(constant).to eq([[1]])
    end

    it "names a recursion with no end, even in a fiber" do
      endless = Gen.recursive { Gen.tuple(_1) }
      expect { Fiber.new { endless.sample }.resume }.to raise_error(Steelyard::Error, /a way to end/)
      expect { 1000.times.reduce(Gen.integer) { |inner, _| inner.map(&:itself) } }
        .to raise_error(Steelyard::Error, /nest more than 500/)
    end
  end
end
