# frozen_string_literal: true

RSpec.describe "Fuzzing a Rails application", if: ENV.key?("STEELYARD_TEST_RAILS") do
  include Fuzzing

  before do
    project.copy("tests/ruby/fixtures/shop").write("app/models/line.rb" => <<~RUBY)
      class Line < ActiveRecord::Base
        belongs_to :order
        validates :parts, numericality: { greater_than: 0 }
        # @return [Integer]
        def share = order.cents / parts
        # @return [String]
        def initial = name[0].upcase
        # @return [Boolean]
        def store = save!(validate: false)
      end
    RUBY
    project.write("config/environment.rb" => project.read("config/environment.rb") + <<~RUBY)
      ActiveRecord::Base.connection.create_table(:lines, if_not_exists: true) do |table|
        table.references :order
        table.string :name
        table.integer :parts
      end
    RUBY
  end

  def campaign = project.json("fuzz", "--seed", "1", "--cases", "150")
  def unexercised(result) = gaps(result).select { |_, gap| gap.start_with?("not_exercised") }

  it "builds records from their columns, answers queries, and leaves the database alone" do
    result = campaign
    expect(calls(result)).to match("exception Line#initial" => start_with('Line.new(id: 0, order_id: 0, name: ""'),
                                   "return Order#note" => end_with(".note"))
    expect(doubts(result)).to include("Line#share" => /validations refuse its `parts`/, "Line#store" => /sandbox/)
    expect(unexercised(result).keys).to eq(["Line#store"])
    replay = project.ruby("-r./config/environment", "-e", "p Line.count; #{calls(result)["exception Line#initial"]}")
    expect(replay).to have_attributes(out: "0\n", err: include("NoMethodError"))
  end

  it "builds records when the database cannot be stood in for" do
    project.write(".steelyard.rb" => "def (ActiveRecord::Base.connection).adapter_name = 'Other'")
    result = campaign
    expect(result.findings).to include("exception Line#initial")
    expect(unexercised(result)).to match("Line#store" => /sandbox/, "Priced#costing" => /sandbox/)
  end
end
