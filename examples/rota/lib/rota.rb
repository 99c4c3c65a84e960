# frozen_string_literal: true

# Whose turn it is. Two of its methods have a bug, which `steelyard fuzz` finds in this folder.
class Rota
  # @param team [String] such as "ops/eu"
  def initialize(team)
    raise ArgumentError, "not a team: #{team}" unless team.match?(%r{\A[a-z]+/[a-z]{2}\z})

    @team = team
    @people = []
  end

  # @param name [String]
  # @return [self]
  def add(name) = tap { @people << name }

  # @param week [Integer]
  # @return [String]
  def on_call(week) = @people[week % @people.size]

  # @return [Array<String>] everyone, once
  def people = @people.size > 1 ? @people.uniq! : @people

  # @return [String]
  def region = @team.split("/").last
end
