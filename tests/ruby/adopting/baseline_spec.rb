# frozen_string_literal: true

RSpec.describe "The baseline" do
  def run(calls, *options)
    project.write("main.rb" => "require './lib/shop'\n#{calls}").json("run", *options, "main.rb")
  end

  let(:source) { "# @param n [Integer]\ndef add(n) = n\n# @return [String]\ndef title = nil\n" }
  let(:file) { ".steelyard-baseline.yml" }
  let!(:accepting) { project.write("lib/shop.rb" => source) && run("add('1'); title", "--update-baseline") }

  it "has one sorted line for each finding, with no line number or value" do
    expect([accepting.exit, project.read(file).lines.drop(1).join]).to eq [0, <<~YAML]
      version: 1
      accepted:
      - {"method":"Object#add","kind":"param","name":"n","actual":"String"}
      - {"method":"Object#title","kind":"return","actual":"NilClass"}
    YAML
  end

  it "survives moved lines, and fails only on new findings" do
    project.write("lib/shop.rb" => "\n\n#{source}")
    expect(run("add('2'); title", "--on-violation", "raise").exit).to eq 0
    result = run("add('2'); add(:b); title")
    expect([result.exit, result.report["violations"].map { _1["actual"] }]).to eq [1, ["Symbol"]]
  end

  it "lists entries that no longer occur, and an update keeps those that the run did not try" do
    run("add(1)")
    expect(project.steelyard("report").out)
      .to match(/no longer occur.*\n  Object#add: .*\n.*did not try.*\n  Object#title/)
    run("add(1)", "--update-baseline")
    expect(project.read(file).scan(/Object#\w+/)).to eq ["Object#title"]
  end

  it "applies under the test frameworks" do
    project.write("spec/a_spec.rb" => "require './lib/shop'\nRSpec.describe('A') { it('adds') { add('1') } }")
    expect(project.rspec("-rsteelyard/rspec")).to have_attributes(exit: 0, err: include("1 accepted by the baseline"))
  end

  it "refuses a broken, unknown or missing file before anything runs" do
    { "<<<<<<< HEAD\n- [" => file, "version: 9\nother: 1" => "version 9" }.each do |text, cause|
      project.write(file => text)
      expect(run("puts 1")).to have_attributes(exit: 2, out: "", err: include(file, cause))
    end
    expect(run("puts 1", "--baseline", "other.yml")).to have_attributes(exit: 2, err: include("other.yml"))
  end
end
