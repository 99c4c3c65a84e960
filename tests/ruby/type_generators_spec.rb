# frozen_string_literal: true

RSpec.describe "A type as a generator" do
  include_context "with properties"

  data = %w[Integer Float String Symbol Boolean nil true false Numeric Rational Complex BigDecimal Time Date DateTime
            Regexp Pathname Range Encoding Class Module Comparable Fixnum number bool :name -3 0.5 Range<Float>
            Range<String> Range<Time> Range<Date> Class<Numeric> Class<Enumerable>] + ['"text"']
  others = %w[Object void Array Hash Set Struct StringIO Proc Method Enumerable Enumerator Enumerator::Lazy Exception
              KeyError Errno::ENOENT MatchData Binding Mutex Random URI URI::HTTPS Enumerable<String> #to_s #call
              #each #read #quack #<=> #valid?] + ["#foo & #bar", "Comparable & #quack"]
  others << "Data" if RUBY_VERSION >= "3.2"

  def types(leaves)
    Gen.recursive do |type|
      forms = ["Array<%s>", "Set<%s>", "Array(%s, %s)", "Hash{%s => %s}", "Array<%s, %s>", "Array<(%s, %s)>"]
      nested = Gen.tuple(Gen.element(forms), type, type).map { |form, *parts| form.gsub("%s") { parts.shift } }
      Gen.frequency([3, Gen.element(leaves)], [2, nested])
    end
  end

  it "accepts whatever it generates, for random types" do
    cases = types(data + others).bind { |type| Gen.tuple(Gen.constant(type), type) }
    passed = Steelyard.forall(cases, seed: 1, cases: 1500) { |type, value| Steelyard.valid?(value, type) }
    expect(passed.discarded).to be < 15
  end

  it "prints data as source that builds an equal value, for random types" do
    Steelyard.forall(types(data), Gen.integer, seed: 1, cases: 150) do |type, seed|
      calls = 0
      failure = falsify(Gen.constant(Gen.of(type).sample(seed:))) { (calls += 1).zero? }
      expect(evaluate(failure.sources.first).inspect).to eq failure.arguments.first.inspect
    end
  end

  it "prints a value of every type as source that needs no Steelyard" do
    all = data + others + %w[IO]
    sources = all.map { falsify(_1) { false }.sources.first }
    script = "print [#{sources.join(",\n")}].map(&:class).map(&:name)"
    libraries = %w[bigdecimal date pathname set stringio uri].map { "-r#{_1}" }
    expect(run_ruby(*libraries, plain: true, input: script)).to eq sources.map { evaluate(_1).class.name }.inspect
    all.zip(sources) { |type, source| expect(Steelyard.valid?(evaluate(source), type)).to be(true), source }
  end

  it "prints awkward strings and symbols as text" do
    values = ["\#{exit}\"\\", "\xFF".b, "\xFF", "é\0", "é".encode("UTF-16LE"), :"a b", :é, :"\#{1}", :[]=]
    expect(evaluate(falsify(Gen.constant(values)) { false }.sources.first)).to eq values
  end

  it "gives a stand-in pure methods that follow Ruby's conventions, and prints it" do
    failure = falsify("#to_str & #fits?") { |duck| duck.fits?(1) == duck.fits?(2) || duck.to_str.empty? }
    [failure.arguments.first, evaluate(failure.sources.first)].each do |duck|
      expect([duck.to_str, duck.fits?(1) ^ duck.fits?(2)]).to eq ["a", true]
    end
    expect(failure.message).to include "duck = Object.new.tap"
  end

  it "builds a Struct or a Data from its members" do
    stub_const("Plain", Struct.new(:a, :b))
    stub_const("Named", Struct.new(:a, keyword_init: true))
    stub_const("Fixed", defined?(Data.define) ? Data.define(:a) : Named)
    failure = falsify("Plain", "Named", "Fixed") { |plain, *| !plain.b.is_a?(String) }
    expect(failure.arguments).to eq [Plain.new(nil, ""), Named.new(a: nil), Fixed.new(a: nil)]
    expect(failure.sources.map { evaluate(_1) }).to eq failure.arguments
  end

  it "shows an object as it is after a map has changed it" do
    stub_const("Plain", Struct.new(:a))
    failure = falsify(Gen.of("Plain").map { _1.tap { |plain| plain.a = 5 } }) { false }
    expect([evaluate(failure.sources.first).a, failure.message]).to match [5, /a=5/]
  end

  it "builds a class by its factory, which may hold the class itself" do
    stub_const("Link", Class.new { attr_accessor :rest })
    Steelyard.factory("Link") { Gen.of("Link, nil").map { |rest| Link.new.tap { _1.rest = rest } } }
    source, = falsify("Array<Link>") { |links| links.none?(&:rest) }.sources
    expect(evaluate(source)).to match [have_attributes(rest: have_attributes(rest: nil))]
  end

  it "loads a class that waits behind an autoload" do
    File.write("late.rb", "Late = Struct.new(:a)")
    script = 'autoload :Late, "./late.rb"; print Steelyard::Gen.of("Late").sample.class'
    expect(run_ruby("-r", "steelyard", input: script)).to eq "Late"
  end
end
