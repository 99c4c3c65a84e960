# frozen_string_literal: true

RSpec.describe "steelyard lint" do
  it "lists faulty tags at their lines, and runs nothing" do
    project.write("lib/a.rb" => <<~'RUBY')
      abort "ran"
      class A
        # @param nmae [String]
        # @param size [a number]
        # @returns [String]
        def one(name, size) = nil
        # (see #gone)
        def two = nil
        # @param [String] block
        # @option options [String] :key
        def fine(options) = nil
      end
    RUBY
    result = project.json("lint")
    expect(result.report["warnings"].map { _1.values_at("kind", "line") })
      .to eq([["unreadable_type", 4], ["unknown_parameter", 3], ["misspelt_tag", 5], ["unresolved_reference", 7]])
    expect(project.steelyard("lint")).to have_attributes(exit: 1, out: include("did you mean `name`?", "lib/a.rb:3", "4 warnings"))
  end

  it "passes clean tags, and refuses to pass no tags" do
    expect(project.write("lib/a.rb" => "def a = 1\n").steelyard("lint").exit).to eq(2)
    expect(project.write("lib/a.rb" => "# @return [Integer]\ndef a = 1\n").steelyard("lint").exit).to eq(0)
  end
end
