# frozen_string_literal: true

# In this folder, run: RUBYLIB=../../ruby rspec
require "invoice"

RSpec.describe Invoice do
  it "states the hourly rate" do
    rates = instance_double(Rates, cents_per: "9000")

    expect(Invoice.new(rates).rate_line).to eq("Cents per hour: 9000")
  end
end
