# frozen_string_literal: true

RSpec.describe "The manual on properties and functions" do
  # A `text` block straight after a `ruby` one shows its output. Counts in it depend on the seed.
  def without_counts(text) = text.gsub(/case \d+, and shrunk in \d+/, "")

  %w[properties functions].each do |page|
    text = File.read(File.join(ROOT, "docs/#{page}.md"), encoding: "UTF-8")
    text.scan(/^```ruby\n(.*?)^```\n(?:\n```text\n(.*?)^```)?/m).each_with_index do |(code, shown), index|
      it "runs snippet #{index + 1} of #{page}.md" do
        project.write("snippet.rb" => "require 'steelyard'\nGen = Steelyard::Gen\n#{code}",
                      "lib/typed.rb" => "# @return [nil]\ndef typed = nil\n")
        result = code.include?("RSpec.") ? project.rspec("snippet.rb") : project.ruby("snippet.rb")
        expect(without_counts(result.out + result.err)).to include(without_counts(shown.to_s).chomp)
        expect(result.exit).to eq(shown&.start_with?("Falsified") ? 1 : 0), result.err
      end
    end
  end

  it "has an example in which four laws hold and two do not" do
    output = project.ruby(File.join(ROOT, "examples/laws.rb")).out
    expect([output.scan("100 cases passed").size, output.scan("Falsified").size]).to eq [4, 2]
  end
end
