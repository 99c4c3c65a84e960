# frozen_string_literal: true

# Run with: bin/steelyard run examples/kennel.rb
class Kennel
  def initialize
    @ages = {}
  end

  # @param name [String]
  # @param age [Integer] in years
  # @return [self]
  def admit(name, age)
    @ages[name] = age
    self
  end

  # @param name [String]
  # @return [Integer]
  def age_of(name) = @ages[name]
end

kennel = Kennel.new.admit("Rex", 3).admit("Bella", "5")
puts "Rex is #{kennel.age_of("Rex")}."
puts "Fido is #{kennel.age_of("Fido") || "not here"}."
