# frozen_string_literal: true

require "steelyard"

Dir[File.join(__dir__, "support", "*.rb")].each { require _1 }

RSpec.configure(&:disable_monkey_patching!)
