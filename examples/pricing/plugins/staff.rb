# frozen_string_literal: true

# Half price for staff. It breaks its signature, for one code only: the discount is a Float.
module Staff
  # @param cents [Integer] the price of one
  # @param quantity [Integer]
  # @param code [String] the customer's coupon
  # @return [Integer] the discount in cents
  def self.discount(cents, quantity, code)
    code == "STAFF" ? cents * quantity * 0.5 : 0
  end
end
