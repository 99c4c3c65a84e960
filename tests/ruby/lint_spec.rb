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

  it "warns once of each tag that YARD would pass over, and of no prose or sample" do
    project.write("lib/a.rb" => source = <<~'RUBY')
      # Write tags so:
      #   @return [String]
      class A
        # @param name String the name !
        # @param size The count
        # @return Array<Integer> !
        def bare(name, size) = nil
        # Calls the handler with:
        #   @param [String] message
        def handle(handler) = nil
        # @param: name [String] !
        # @return[String] !
        def punctuated(name) = nil
        # Prose.
        #  @param name [String] !
        # @return count [Integer] !
        def indented(name) = nil
        # @example
        #   @return [String]
        #
        #   @options[:a]
        # @overload nested(a)
        #   @param a [String]
        #     @return [String] !
        def nested(a) = nil
        class_eval <<~CODE, __FILE__, __LINE__ + 1
          # @return [String] !
          def evaluated = nil
        CODE
        TEMPLATE = <<~CODE
          # @return [String]
        CODE
      end
    RUBY
    project.write("lib/a.rb" => source.gsub(/ !$/, ""))
    marked = source.lines.each.with_index(1).filter_map { |line, number| number if line.end_with?("!\n") }
    expect(project.json("lint").report["warnings"].map { _1["line"] }).to match_array(marked)
  end

  it "passes clean tags, and refuses to pass no tags" do
    expect(project.write("lib/a.rb" => "def a = 1\n").steelyard("lint").exit).to eq(2)
    expect(project.write("lib/a.rb" => "# @return [Integer]\ndef a = 1\n").steelyard("lint").exit).to eq(0)
  end
end
