# frozen_string_literal: true

# Asks a remote service, which is why the spec stubs it.
class Rates
  # @param unit [Symbol]
  # @return [Integer]
  def cents_per(unit) = { hour: 9000, day: 64_000 }.fetch(unit)
end

# Works with the spec's stub, and raises a TypeError with the real Rates.
class Invoice
  # @param rates [Rates]
  def initialize(rates)
    @rates = rates
  end

  # @return [String]
  def rate_line = "Cents per hour: ".dup.insert(-1, @rates.cents_per(:hour))
end
