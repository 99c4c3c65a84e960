# frozen_string_literal: true

require "open3"
require "tmpdir"

Gen = Steelyard::Gen

# Each example runs in an empty project, so that no stored failure reaches another.
RSpec.shared_context "with properties" do
  around { |example| Dir.mktmpdir { |folder| Dir.chdir(folder) { example.run } } }

  def falsify(*generators, seed: 1, cases: 5000, &property)
    Steelyard.forall(*generators, seed:, cases:, &property)
    raise "the property held"
  rescue Steelyard::Falsified => e
    e
  end

  # The different counterexamples that several seeds lead to.
  def smallest(*generators, &) = (1..12).map { falsify(*generators, seed: _1, &).arguments }.uniq

  # The output of a new Ruby that can load Steelyard, or with `plain` cannot.
  def run_ruby(*arguments, plain: false, input: "")
    load_path = plain ? [] : ["-I", File.expand_path("../../../ruby", __dir__)]
    environment = plain ? { "RUBYOPT" => nil, "RUBYLIB" => nil } : {}
    Open3.capture2e(environment, RbConfig.ruby, *load_path, *arguments, stdin_data: input).first
  end

  def evaluate(source) = TOPLEVEL_BINDING.dup.eval(source)
end
