# frozen_string_literal: true

require "shellwords"

RSpec.describe "The manual on fuzzing" do
  manual = File.read(File.join(ROOT, "docs/fuzzing.md"), encoding: "UTF-8")
  factory, from_ruby, matcher, *untested = manual.scan(/^```ruby\n(.*?)^```/m).flatten

  before { project.copy("examples/rota") }

  it "prints what it shows for the example, whose spec passes" do
    command, shown = manual.match(/`steelyard ([^`]*)` prints:\n\n```text\n(.*?)^```/m).captures
    without_counts = ->(text) { text.sub(/\d+ calls/, "") }
    expect(without_counts.call(project.steelyard(*command.shellsplit).out)).to eq(without_counts.call(shown))
    expect(project.rspec.out).to include("1 example, 0 failures")
  end

  it "has commands that run one after another" do
    commands = manual.scan(/^```sh\n(.*?)^```/m).join.lines.map { _1.sub(/ +#.*/, "").shellsplit.drop(1) }
    results = commands.map { project.steelyard(*_1) }
    expect(results.map(&:exit)).to all(be_between(0, 1)), results.map(&:err).join
    expect(results.last.out).to include("2 findings", "5 of 5 typed public methods")
    expect(project.rspec("spec/fuzz").out).to include("2 examples, 2 failures")
  end

  it "has a factory that gives the receivers" do
    result = project.write(".steelyard.rb" => factory).json("fuzz", "Rota#on_call", "--cases", "200")
    expect([result.findings, result.report["coverage"]["called"]]).to eq([[], 1])
  end

  it "has a call from Ruby that prints a finding" do
    expect(project.ruby("-rsteelyard", "-e", from_ruby).out).to end_with(".on_call(0)\n")
  end

  it "has a matcher that passes, and no other snippet" do
    project.write("manual_spec.rb" => "require 'steelyard/rspec'\nrequire 'rota'\n#{matcher}")
    expect([project.rspec("manual_spec.rb").out, untested]).to match([/1 example, 0 failures/, []])
  end
end
