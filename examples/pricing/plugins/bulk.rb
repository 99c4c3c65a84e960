# frozen_string_literal: true

# A tenth off ten or more.
module Bulk
  # @param cents [Integer] the price of one
  # @param quantity [Integer]
  # @param _code [String] the customer's coupon
  # @return [Integer] the discount in cents
  def self.discount(cents, quantity, _code)
    quantity >= 10 ? cents * quantity / 10 : 0
  end
end
