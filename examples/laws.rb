# frozen_string_literal: true

# Laws of `map`, `sort_by` and composition, over random functions: ruby -I ruby examples/laws.rb

require "steelyard"

Gen = Steelyard::Gen
label = Gen.function("Integer", returns: "String")
score = Gen.function("String", returns: "Integer")
step = Gen.function("Integer", returns: "Integer")
test = Gen.function("Integer", returns: "Boolean")

def law(name, *generators, &)
  puts "#{name}: #{Steelyard.forall(*generators, seed: 1, &)}"
rescue Steelyard::Falsified => e
  puts "", "#{name}: #{e.message}"
end

law("Two maps are one map of the composition", "Array<Integer>", label, score) do |list, f, g|
  list.map(&f).map(&g) == list.map(&(f >> g))
end

law("Composition is associative", "Integer", label, score, step) do |x, f, g, h|
  ((f >> g) >> h).call(x) == (f >> (g >> h)).call(x)
end

law("sort_by puts the keys in order", "Array<Integer>", label) do |list, key|
  list.sort_by(&key).map(&key) == list.map(&key).sort
end

law("sort_by keeps the elements", "Array<Integer>", label) do |list, key|
  list.sort_by(&key).tally == list.tally
end

# These two are false.

law("Composition commutes", "Integer", step, step) do |x, f, g|
  (f >> g).call(x) == (g >> f).call(x)
end

law("map and select commute", "Array<Integer>", step, test) do |list, f, keep|
  list.map(&f).select(&keep) == list.select(&keep).map(&f)
end
