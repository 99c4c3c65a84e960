# frozen_string_literal: true

require_relative "../../benches/shrinking/problems"

RSpec.describe "Shrinking" do
  include_context "with properties"

  ShrinkingChallenge::PROBLEMS.each do |name, problem|
    it "solves the challenge's #{name}" do
      expect(problem.smallest).to include(*(1..20).map { problem.falsify(_1).arguments }.uniq)
    end
  end

  it "finds the edge of a number" do
    expect(smallest("Integer") { _1 < 123_456 }).to eq [[123_456]]
    expect(smallest("Integer") { _1 > -77 }).to eq [[-77]]
    expect(smallest("Integer") { _1.abs < 2**64 }).to eq [[2**64]]
    expect(smallest(Gen.integer(-90..-10)) { false }).to eq [[-10]]
    expect(smallest(Gen.integer(0..(2**200))) { _1 < 1000 }).to eq [[1000]]
  end

  it "steps over values that pass, or that a filter refuses" do
    expect(smallest(Gen.integer(0..(10**9))) { _1 < 100 || _1 % 7 != 3 }).to eq [[101]]
    expect(smallest(Gen.integer(0..(10**9)).filter { (_1 % 23).zero? }) { _1 < 1000 }).to eq [[1012]]
  end

  it "makes floats short" do
    expect(smallest("Float") { !(_1 > 1.5) }).to eq [[2.0]] # rubocop:disable Style/InverseMethods
    expect(smallest(Gen.float(0.0..1.0)) { _1 < 0.25 || _1 > 0.9 }).to eq [[0.3]]
    expect(smallest("Float") { !_1.nan? }.flatten).to all(be_nan)
  end

  it "makes strings short and plain" do
    expect(smallest("String") { _1.size < 3 }).to eq [["aaa"]]
    expect(smallest("String") { _1 == _1.downcase }).to eq [["A"]]
    expect(smallest("String") { _1 == _1.strip }).to eq [[" "]]
    expect(smallest("String") { !_1.match?(/\d.*\d/) }).to eq [["00"]]
    expect(smallest("String", "String") { |a, b| a + b == b + a }).to eq [%w[a b]]
  end

  it "shrinks Hashes, Sets and unions" do
    expect(smallest("Hash{Symbol => Integer}") { _1.size < 2 }).to eq [[{ a: 0, b: 0 }]]
    expect(smallest(Gen.set("Integer", size: 3)) { false }).to eq [[Set[0, 1, -1]]]
    expect(smallest("Array<Integer, String, nil>") { _1.compact == _1 }).to eq [[[nil]]]
  end

  it "shares a sum out, and moves equal values together" do
    expect(smallest("Array<Integer>") { _1.sum < 1000 }).to eq [[[1000]]]
    expect(smallest("Array<String>") { _1.uniq == _1 }).to eq [[["", ""]]]
    expect(smallest("String", "String") { |a, b| a.size < 2 || a != b }).to eq [%w[aa aa]]
  end

  it "shrinks through map and bind" do
    expect(smallest(Gen.integer(0..).map { "##{_1}" }) { _1.size < 4 }).to eq [["#100"]]
    picked = Gen.array("Integer", size: 1..).bind { Gen.tuple(Gen.constant(_1), Gen.element(_1)) }
    expect(smallest(picked) { |_, item| item < 50 }).to eq [[[[50], 50]]]
    rows = Gen.integer(1..6).bind { Gen.array(Gen.array(Gen.integer(0..99), size: _1), size: _1) }
    expect(smallest(rows) { _1.flatten.max < 90 }).to eq [[[[90]]]]
  end

  it "shrinks a sequence of commands" do
    commands = Gen.array(Gen.one_of(Gen.tuple(":push", "Integer"), Gen.tuple(":pop")))
    found = smallest(commands) do |steps|
      stack = []
      steps.all? { |name, item| name == :push ? stack.push(item) : stack.size < 2 || stack.pop == stack.first }
    end
    expect(found).to eq [[[[:push, 0], [:push, 1], [:pop]]]]
  end
end
