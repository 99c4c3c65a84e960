# frozen_string_literal: true

RSpec.describe "steelyard init" do
  before { project.write("lib/shop.rb" => "# @return [String]\ndef title = nil\n") }

  it "sets up RSpec, says what it changed, and changes nothing a second time" do
    project.write("Gemfile" => "gem 'rspec'", ".rspec" => "--color\r\n",
                  "spec/a_spec.rb" => "require './lib/shop'\nRSpec.describe('A') { it('runs') { title } }")
    expect(project.steelyard("init").out).to include("created  .steelyard.yml", "changed  Gemfile", "changed  .rspec")
    expect(project.steelyard("init").out).not_to match(/created|changed/)
    expect(project.read(".rspec")).to eq "--color\r\n--require steelyard/rspec\r\n"
    expect(project.read("Gemfile")).to match(/\Agem 'rspec'\ngem "steelyard", .*\n\z/)
    expect(project.rspec).to have_attributes(exit: 1, err: include("Object#title returned nil"))
  end

  it "sets up Minitest" do
    project.write("test/test_helper.rb" => "require 'minitest/autorun'\nrequire './lib/shop'\n",
                  "test/a_test.rb" => "require_relative 'test_helper'\ndescribe('A') { it('runs') { title } }")
    project.steelyard("init")
    expect(project.ruby("test/a_test.rb")).to have_attributes(exit: 1, err: include("Object#title returned nil"))
  end

  it "points a project without a test framework to exec" do
    expect(project.steelyard("init")).to have_attributes(exit: 0, out: include("steelyard exec"))
  end
end
