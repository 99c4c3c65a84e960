# frozen_string_literal: true

RSpec.describe "steelyard/minitest" do
  # Minitest 6 has moved its mocks to a gem of their own, and Debian's Mocha is older than that.
  with_mocks = { if: Gem::Specification.find_by_name("minitest").version < Gem::Version.new("6") }

  before do
    project.report_as_json.write("lib/cart.rb" => <<~'RUBY')
      class Cart
        # @param count [Integer]
        # @return [Integer]
        def add(count) = Integer === count ? count : raise(ArgumentError)
        # @param value [Integer]
        def note(value) = nil
        # @param id [Integer]
        # @return [Cart]
        def self.find(id) = new
      end
    RUBY
  end

  def run_tests(body, requires: %w[minitest/autorun steelyard/minitest], env: {})
    head = "#{[*requires, "cart"].map { "require '#{_1}'" }.join(";")}\nclass CartTest < Minitest::Test\n"
    project.write("test/cart_test.rb" => "#{head}#{body}end\n")
    result = project.ruby("-w", "-Ilib", "test/cart_test.rb", env:)
    result.tap { expect(_1.out).to include("0 failures, 0 errors"), _1.out + _1.err }
  end

  [%w[minitest/autorun steelyard/minitest], %w[steelyard/minitest minitest/autorun]].each do |requires|
    it "fails a green run and names the test, with #{requires.first} required first" do
      result = run_tests(<<~'RUBY', requires:)
        def test_bad = Cart.new.note("1")
        def test_negative = assert_raises(ArgumentError) { Cart.new.add("1") }
      RUBY
      expect(result).to have_attributes(exit: 1, findings: ["param Cart#note value"])
      expect(result.violation["tests"]).to eq(["test/cart_test.rb:3"])
      expect(result.findings("notes")).to eq(["param Cart#add count"])
    end
  end

  it "keeps parallel tests apart" do
    result = run_tests(<<~'RUBY', env: { "MT_CPU" => "4" })
      parallelize_me!
      8.times { |n| define_method("test_negative_#{n}") { 9.times { assert_raises(ArgumentError) { sleep 0.001; Cart.new.add("1") } } } }
      def test_bad = 20.times { sleep 0.001; Cart.new.note("1") }
    RUBY
    expect(result.findings).to eq(["param Cart#note value"])
    expect(result.violation).to include("count" => 20, "tests" => ["test/cart_test.rb:5"])
  end

  it "holds Minitest's stubs to the real tags, and accepts its mocks", with_mocks do
    result = run_tests(<<~'RUBY')
      def test_value = Cart.stub(:find, "cart") { assert_equal "cart", Cart.find(1) }
      def test_callable = Cart.new.stub(:add, ->(count) { count.to_i }) { assert_equal 1, _1.add("1") }
      def test_mock = Cart.stub(:find, ->(_) { Minitest::Mock.new }) { Cart.new.note(Cart.find(1)) }
      def test_restored = (Cart.stub(:find, Cart.new) { }; assert_equal [[:req, :id]], Cart.method(:find).parameters)
    RUBY
    expect(result.findings).to eq(["stub Cart.find", "stub Cart#add count"])
    expect(result.report["violations"].map { _1.values_at("file", "line") }).to eq([3, 4].map { ["test/cart_test.rb", _1] })
  end

  it "holds Mocha's stubs to the real tags, and accepts its mocks", with_mocks do
    result = run_tests(<<~'RUBY', requires: %w[minitest/autorun mocha/minitest steelyard/minitest])
      def test_class = (Cart.expects(:find).returns("cart"); Cart.find(1))
      def test_any = (Cart.any_instance.stubs(:add).returns(1.5); Cart.new.add(1))
      def test_object = Cart.new.tap { _1.stubs(:note) }.note(:one)
      def test_like = mock.responds_like_instance_of(Cart).tap { _1.stubs(add: "1") }.add(1)
      def test_silent = (Cart.expects(:find); Cart.find(1); Cart.new.note(mock))
    RUBY
    expect(result.findings).to eq(["stub Cart.find", "stub Cart#add", "stub Cart#note value", "stub Cart#add"])
    expect(result.report["violations"].map { _1["line"] }).to eq([3, 4, 5, 6])
  end
end
