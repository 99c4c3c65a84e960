# frozen_string_literal: true

RSpec.describe "the checker's manual" do
  def snippets(page, language) = File.read(File.join(ROOT, page), encoding: "UTF-8").scan(/^```#{language}\n(.*?)^```/m).flatten

  before { project.write("lib/cart.rb" => "class Cart\n  # @param count [Integer]\n  def add(count) = count\nend\n") }

  it "shows the report that the example gives" do
    project.write("Gemfile" => "", "examples/kennel.rb" => File.read(File.join(ROOT, "examples/kennel.rb")))
    expect(project.steelyard("run", "examples/kennel.rb").err).to include(snippets("README.md", "text").fetch(0))
  end

  it "has Ruby that runs, and gives the values in its comments" do
    rails = "require 'steelyard'; require 'logger'; Rails = Struct.new(:logger, :env).new(Logger.new(nil), Struct.new(:development?).new(true))\n"
    expect(snippets("docs/checking.md", "ruby")).to include(/# =>/).and all(satisfy do |snippet|
      checked = snippet.gsub(/^(.*?) +# => (.*)$/) { "(#{Regexp.last_match(1)}) == (#{Regexp.last_match(2)}) or abort" }
      project.ruby("-e", rails + checked).exit.zero?
    end)
  end

  it "has settings that are accepted" do
    project.write(".steelyard.yml" => snippets("docs/settings.md", "yaml").fetch(0), "engines/a/app/a.rb" => "").steelyard("lint")
    expect(JSON.parse(project.read("tmp/steelyard.json"))).to include("warnings" => [])
  end
end
