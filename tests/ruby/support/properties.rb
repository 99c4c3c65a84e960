# frozen_string_literal: true

require "set"

Gen = Steelyard::Gen

# Each example runs in an empty project, so that no stored failure reaches another.
RSpec.shared_context "with properties" do
  around { |example| Dir.chdir(project.root) { example.run } }

  def falsify(*generators, seed: 1, cases: 5000, &property)
    Steelyard.forall(*generators, seed:, cases:, &property)
    raise "the property held"
  rescue Steelyard::Falsified => e
    e
  end

  # The different counterexamples that several seeds lead to.
  def smallest(*generators, &) = (1..12).map { falsify(*generators, seed: _1, &).arguments }.uniq

  # All the output of a new Ruby that can load Steelyard, or with `plain` cannot.
  def run_ruby(*arguments, plain: false, input: "")
    command = plain ? [:run, RbConfig.ruby] : [:ruby]
    project.public_send(*command, *arguments, stdin_data: input).then { _1.out + _1.err }
  end

  def evaluate(source) = TOPLEVEL_BINDING.dup.eval(source)
end
