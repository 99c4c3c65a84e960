# frozen_string_literal: true

RSpec.describe "a run that saw only part of the program" do
  include Fuzzing

  it "drops no baseline entry and replaces no type, if the program failed" do
    project.write("lib/a.rb" => "# @return [String]\ndef pick(value) = value\n", "s.rb" => "require './lib/a'\neval ARGV[0]\n")
    project.steelyard("run", "--update-baseline", "s.rb", "pick(nil)")
    project.steelyard("run", "--update-baseline", "s.rb", "pick(1); raise")
    expect(project.read(".steelyard-baseline.yml")).to include("NilClass", "Integer")
    expect(project.steelyard("fix").out).to include("[String, Integer]")
  end

  it "drops no baseline entry through the saved report of a suite that failed" do
    project.write("lib/a.rb" => "# @return [String]\ndef pick(value) = value\n", "s.rb" => "require './lib/a'\npick(nil)\n",
                  "spec/a_spec.rb" => "require './lib/a'\nRSpec.describe('a') { it { pick('a') && raise } }\n")
    project.steelyard("run", "--update-baseline", "s.rb")
    project.rspec("-r", "steelyard/rspec")
    expect(project.steelyard("report", "--update-baseline").err).to include("now accepts 1 finding")
  end

  it "keeps the emitted examples of methods that it did not fuzz" do
    project.write("lib/app.rb" => "module App\n#{%w[a b].map { "  # @param n [Integer]\n  def self.#{_1}(n) = 1 / n\n" }.join}end\n")
    [[], [], ["App.a"]].each { project.steelyard("fuzz", "--seed", "1", "--cases", "300", "--emit-spec", "spec", *_1) }
    expect(Dir[project.path("spec/*")].map { File.read(_1).scan(/^  it /).size }).to contain_exactly(2, 1)
  end

  it "lets no fuzzed nil hide another wrong result" do
    result = fuzz("module App; end\n# @param n [Integer]\n# @return [Integer]\ndef App.m(n) = { 5 => nil, 6 => 'x' }.fetch(n, n)\n", cases: 3000)
    expect(result.report["violations"].map { _1["actual"] }).to contain_exactly("NilClass", "String")
  end
end
