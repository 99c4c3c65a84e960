# frozen_string_literal: true

require "steelyard"

# The 13 problems of https://github.com/jlink/shrinking-challenge, written with the public API.
module ShrinkingChallenge
  Gen = Steelyard::Gen

  # A false property, and the arguments that count as its smallest counterexample.
  Problem = Struct.new(:generators, :smallest, :property) do
    def falsify(seed)
      Steelyard.forall(*generators, seed:, cases: 1_000_000, &property)
      raise "no counterexample from seed #{seed}"
    rescue Steelyard::Falsified => e
      e
    end
  end

  # Heaps as `[key, left, right]`, and a wrong way to list one in order.
  module Heap
    def self.generator(least, size)
      return Gen.constant(nil) if size.zero?

      node = Gen.integer(least..).bind do |key|
        Gen.tuple(Gen.constant(key), generator(key, size / 2), generator(key, size / 2))
      end
      Gen.one_of(Gen.constant(nil), node)
    end

    def self.keys(heap) = heap ? [heap[0], *keys(heap[2]), *keys(heap[1])] : []

    def self.merge(one, other)
      return one || other unless one && other

      one, other = other, one if other[0] < one[0]
      [one[0], merge(one[2], other), one[1]]
    end

    def self.wrongly_sorted(heap) = heap ? [heap[0], *keys(merge(heap[1], heap[2]))] : []
  end

  # Expressions as an Integer or `[operator, left, right]`.
  module Calculator
    EXPRESSIONS = Gen.recursive do |itself|
      Gen.one_of("Integer", Gen.tuple(Gen.constant(:+), itself, itself), Gen.tuple(Gen.constant(:/), itself, itself))
    end

    def self.literal_zero_divisor?(term)
      term.is_a?(Array) && (term.values_at(0, 2) == [:/, 0] || term.drop(1).any? { literal_zero_divisor?(_1) })
    end

    def self.evaluate(term) = term.is_a?(Array) ? evaluate(term[1]).send(term[0], evaluate(term[2])) : term
  end

  def self.short_sum(numbers) = ((numbers.sum + 32_768) % 65_536) - 32_768

  def self.problem(*generators, smallest:, &property) = Problem.new(generators, smallest, property)

  def self.difference(gaps, smallest)
    problem(Gen.integer(1..), Gen.integer(1..), smallest: [smallest]) { |a, b| a < 10 || !gaps.cover?((a - b).abs) }
  end

  bounded = Gen.array(Gen.integer(-32_768..32_767), size: 0..10).filter { short_sum(_1) < 256 }
  sized = Gen.integer(1..100).bind { Gen.array(Gen.integer(0..1000), size: _1) }
  heaps = Gen.integer(0..20).bind { Heap.generator(0, _1) }
  two_lists = [[-32_768], [-1], [], [], []].permutation.uniq.map { [_1] }

  PROBLEMS = {
    "binheap" => problem(heaps, smallest: [[[0, nil, [0, [0, nil, nil], [1, nil, nil]]]]]) do |heap|
      Heap.wrongly_sorted(heap) == Heap.keys(heap).sort
    end,
    "bound5" => problem(Gen.tuple(*[bounded] * 5), smallest: two_lists) { short_sum(_1.flatten) < 5 * 256 },
    "calculator" => problem(Calculator::EXPRESSIONS, smallest: [[[:/, 0, [:+, 0, 0]]]]) do |term|
      Steelyard.assume(!Calculator.literal_zero_divisor?(term))
      Calculator.evaluate(term)
    end,
    "coupling" => problem(Gen.array(Gen.integer(0..10)), smallest: [[[1, 0]]]) do |list|
      Steelyard.assume(list.all? { _1 < list.size })
      list.each_with_index.all? { |target, index| target == index || list[target] != index }
    end,
    "deletion" => problem("Array<Integer>", Gen.integer(0..10), smallest: [[[0, 0], 0]]) do |list, index|
      Steelyard.assume(index < list.size)
      deleted = list.delete_at(list.index(list[index]))
      !list.include?(deleted)
    end,
    "difference zero" => difference(0..0, [10, 10]),
    "difference small" => difference(1..4, [10, 6]),
    "difference one" => difference(1..1, [10, 9]),
    "distinct" => problem("Array<Integer>", smallest: [[[0, 1, -1]], [[0, 1, 2]]]) { _1.uniq.size < 3 },
    "large union list" => problem("Array<Array<Integer>>", smallest: [[[[0, 1, -1, 2, -2]]]]) do |lists|
      lists.flatten.uniq.size < 5
    end,
    "length list" => problem(sized, smallest: [[[900]]]) { _1.max < 900 },
    "nested lists" => problem("Array<Array<Integer>>", smallest: [[[[0] * 11]]]) { _1.sum(&:size) <= 10 },
    "reverse" => problem("Array<Integer>", smallest: [[[0, 1]]]) { _1.reverse == _1 }
  }.freeze
end
