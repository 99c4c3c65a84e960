# frozen_string_literal: true

# Whatever the shop's own table of coupons allows.
module Coupon
  # @param cents [Integer] the price of one
  # @param quantity [Integer]
  # @param code [String] the customer's coupon
  # @return [Integer] the discount in cents
  def self.discount(cents, quantity, code)
    cents * quantity * (Shop.coupon_percent(code) || 0) / 100
  end
end
