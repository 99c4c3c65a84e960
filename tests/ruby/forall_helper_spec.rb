# frozen_string_literal: true

RSpec.describe "The forall helper" do
  before { project.write("lib/twice.rb" => "# @param n [Integer]\n# @return [Integer]\ndef twice(n) = n * 2\n") }

  describe "in RSpec" do
    def run_spec(body, *arguments, above: "")
      project.write("spec/a_spec.rb" => "require 'twice'\n#{above}\nRSpec.describe('a') do\n#{body}\nend")
      project.rspec("-r", "steelyard/rspec", "spec", *arguments)
    end

    it "judges by expectations and false, and takes nil for a pass" do
      result = run_spec(<<~RUBY)
        it("nil") { forall("Integer") { |n| assume(n.odd?) && classify("negative", n < 0) && nil } }
        it("false") { forall("Integer") { |small| twice(small) < 10 } }
        it("expects") { forall("Array<Integer>") { |list| expect(list.reverse).to eq list } }
        it("aggregates", :aggregate_failures) { forall("String") { |text| expect(text).to be_empty } }
        it("skips") { forall("Integer") { skip "later" } }
      RUBY
      expect(result.out).to include("5 examples, 3 failures, 1 pending", "small = 5", "list = [0, 1]", 'text = "a"')
      expect(result.out).to include("expected: [0, 1]", "Failure/Error: it(\"expects\")")
      expect(result.err).to match(/a_spec.rb:4: 100 cases passed, \d+ discarded\n.*% negative/)
    end

    it "follows the suite's seed" do
      runs = %w[1 1 2].map { run_spec('it { forall("Integer") { |n| print n, " " } }', "--seed", _1).out[/.*\d \./] }
      expect(runs.map { runs.index(_1) }).to eq [0, 0, 2]
    end

    it "tries each property's last failure first, whatever the seed" do
      body = 'it("b") { forall("nil") {}; first = nil; forall("Integer") { |n| first ||= p(n); n < 1234 } }'
      expect(run_spec(body, "--seed", "5").out).to include("n = 1234", "seed: 5")
      expect(run_spec(body, "--seed", "6").out).to include("\n1234\n", "stored case", "seed: 5")
    end

    it "tells two expectations apart while it shrinks" do
      expect(run_spec(<<~RUBY).out).to include "n = 1000\n"
        it do
          forall(Steelyard::Gen.integer(0..10**9), seed: 3) do |n|
            expect(n).to be < 1000
            expect(n).not_to be_between(1, 999)
          end
        end
      RUBY
    end

    it "gives way to the suite's own methods of the same names" do
      result = run_spec("it { expect(classify(1, by: 2)).to eq 3 }", above: "def classify(n, by:) = n + by")
      expect(result.out).to include "1 example, 0 failures"
    end
  end

  describe "in Minitest" do
    it "counts a falsified property as a failure, with the suite's seed" do
      project.write("test/a_test.rb" => <<~RUBY)
        require "minitest/autorun"
        require "steelyard/minitest"
        require "./lib/twice"
        class ATest < Minitest::Test
          def test_nil = forall("Integer") { |n| assume(n.even?) && nil }
          def test_false = forall("Integer") { |small| twice(small) < 10 }
          def test_asserts = forall("Array<Integer>") { |list| assert_equal list, list.reverse }
          def test_skips = forall("Integer") { skip }
        end
      RUBY
      expect(project.ruby("test/a_test.rb", "--seed", "42", "--no-plugins").out)
        .to include("2 failures, 0 errors, 1 skips", "a_test.rb:6]", "small = 5", "Expected: [0, 1]", "seed: 42")
    end
  end
end
