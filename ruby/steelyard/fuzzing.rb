# frozen_string_literal: true

require_relative "native"
require_relative "findings"

# Fuzzes methods from the types in their YARD comments.
module Steelyard
  # Fuzzes in confined forks of this process, which is left as it was.
  # @param targets [Array<String, Module>] such as `"Shop::Cart#add"`; none means every typed public method
  # @param sandbox [Boolean] false lets random calls reach files, programs and the network
  # @param options [Hash] the keys of `.steelyard.yml`, such as `paths:`, `seed:` and `cases:`
  # @return [Report]
  # @raise [Error] if a target does not exist, the project does not load, or nothing could be exercised
  def self.fuzz(*targets, sandbox: true, **options)
    names = targets.flatten.map { _1.is_a?(Module) ? Module.instance_method(:name).bind_call(_1).to_s : _1.to_s }
    Native.fuzz(names, options, sandbox != false)
  end
end
